"""Locks an order with its shipment, courier and lines. Lock order: orders, couriers, stock levels, each by id."""

from collections.abc import Iterable
from dataclasses import dataclass

from shop.core.errors import DomainError, InvalidArgumentError
from shop.db.connection import Connection, Transaction
from shop.delivery.couriers import lock_courier
from shop.delivery.rows import CourierRow, ShipmentRow
from shop.delivery.states import STATE_NAMES
from shop.i18n import LazyText
from shop.orders.lines import lock_stock_of_orders
from shop.orders.rows import OrderLineRow, OrderRow
from shop.orders.transitions import lock_order

MAX_BATCH_SIZE = 500


@dataclass(frozen=True, slots=True)
class Parcel:
    order: OrderRow
    shipment: ShipmentRow
    courier: CourierRow
    lines: list[OrderLineRow]  # sorted by variant id, the lock order of stock levels

    def require_state(self, *states: str) -> None:
        if self.shipment.state not in states:
            message = LazyText(
                "Order {number} is now “{status}”, so this cannot be done.",
                number=self.order.id,
                status=STATE_NAMES[self.shipment.state],
            )
            raise DomainError("conflict", message, status=self.order.status)


async def lock_parcel(
    db: Transaction, order_id: int, expected_version: int | None = None, *, carried_by: int | None = None
) -> Parcel:
    """Return a snapshot that is valid for one change; call again before the next.

    With `carried_by`, another courier's parcel raises the same error as an unknown `order_id`.
    """
    current_sql = t"FROM shipments WHERE order_id = {order_id} AND state <> 'moved'"
    if carried_by is not None and not await db.has_rows(t"SELECT {current_sql:sql} AND courier_id = {carried_by}"):
        raise _build_wrong_courier_error(order_id)
    order = await lock_order(db, order_id, expected_version)
    courier_id = await db.fetch_optional_value(int, t"SELECT courier_id {current_sql:sql}")
    if courier_id is None:
        raise DomainError("conflict", LazyText("Order {number} has not been dispatched.", number=order_id))
    if carried_by not in (None, courier_id):  # reassigned before the order was locked
        raise _build_wrong_courier_error(order_id)
    courier = await lock_courier(db, courier_id)
    shipment = await db.fetch_one(ShipmentRow, t"SELECT * {current_sql:sql}")
    return Parcel(order, shipment, courier, await list_line_rows(db, order_id))


async def lock_batch(db: Transaction, order_ids: Iterable[int], *, courier_id: int | None = None) -> list[int]:
    """Acquire in lock order every row lock that changing these orders may need, and return the sorted ids."""
    sorted_ids = sorted(set(order_ids))
    if not sorted_ids:
        raise InvalidArgumentError(LazyText("Select at least one order."))
    if len(sorted_ids) > MAX_BATCH_SIZE:
        raise InvalidArgumentError(LazyText("Select at most {count} orders at a time.", count=MAX_BATCH_SIZE))
    await db.execute(t"SELECT FROM orders WHERE id = ANY({sorted_ids}) ORDER BY id FOR NO KEY UPDATE")
    await db.execute(t"""SELECT FROM couriers
            WHERE id = {courier_id} OR id IN (SELECT courier_id FROM shipments WHERE order_id = ANY({sorted_ids}))
            ORDER BY id FOR NO KEY UPDATE""")
    await lock_stock_of_orders(db, sorted_ids)
    return sorted_ids


async def list_line_rows(db: Connection, order_id: int) -> list[OrderLineRow]:
    return await db.fetch_all(
        OrderLineRow, t"SELECT * FROM order_lines WHERE order_id = {order_id} ORDER BY variant_id"
    )


def _build_wrong_courier_error(order_id: int) -> DomainError:
    return DomainError(
        "order_not_found", LazyText("Order {number} is not among this courier's parcels.", number=order_id)
    )
