"""Handovers: dispatching orders, reassigning shipments, and tracking numbers."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError
from shop.core.text import sanitize_text
from shop.db.connection import Connection, Transaction
from shop.db.statements import Statement, build_insert, build_update
from shop.delivery.batches import BatchResult, apply_to_orders
from shop.delivery.couriers import read_courier
from shop.delivery.packing import lock_confirmed_order, prepare_packing_removal
from shop.delivery.parcels import Parcel, list_line_rows, lock_batch, lock_parcel
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.inventory.movements import build_movement_statements
from shop.inventory.shortages import read_shortages
from shop.orders.rows import OrderLineRow, OrderRow
from shop.orders.transitions import build_order_update, build_transition_statements

MAX_TRACKING_NUMBER_LENGTH = 60


@dataclass
class HandoverResult(BatchResult):
    handover_id: int | None = None  # None if every order was rejected


async def dispatch_orders(
    db: Transaction, actor: Actor, courier_id: int, expected_versions: Mapping[int, int | None]
) -> HandoverResult:
    """Create shipments and deduct their stock. `expected_versions` maps order id to version (None: any)."""

    async def dispatch_order(order_id: int, handover_id: int) -> None:
        order = await lock_confirmed_order(db, order_id, expected_versions[order_id])
        statements = [
            await prepare_packing_removal(db, order_id),
            *build_transition_statements(actor, order, "with_courier", {"courier_id": courier_id}),
            _build_shipment_insert(order, courier_id, handover_id),
            Statement(t"UPDATE order_lines SET dispatched = quantity WHERE order_id = {order_id}"),
        ]
        lines = await list_line_rows(db, order_id)
        await _require_on_hand(db, lines)
        for line in lines:
            stock_change = -line.quantity
            statements += build_movement_statements(
                actor, line.variant_id, "dispatched", on_hand=stock_change, reserved=stock_change, order_id=order_id
            )
        await db.execute_atomically(*statements)

    return await _create_handover(db, courier_id, expected_versions, dispatch_order)


async def reassign_shipments(
    db: Transaction, actor: Actor, courier_id: int, order_ids: Iterable[int]
) -> HandoverResult:
    """Close each shipment in transit as `moved` and create a new one for `courier_id`."""

    async def reassign_shipment(order_id: int, handover_id: int) -> None:
        parcel = await lock_parcel(db, order_id)
        parcel.require_state("out")
        if parcel.courier.id == courier_id:
            raise DomainError("conflict", LazyText("This courier already has order {number}.", number=order_id))
        await db.execute_atomically(
            build_update("shipments", parcel.shipment.id, state="moved", closed_at=clock.get_now())
        )
        await db.execute_atomically(
            build_order_update(parcel.order),
            _build_shipment_insert(parcel.order, courier_id, handover_id),
            *build_event_statements("delivery.moved", actor, order_id=order_id, courier_id=courier_id),
        )

    return await _create_handover(db, courier_id, order_ids, reassign_shipment)


async def set_tracking_number(db: Transaction, actor: Actor, parcel: Parcel, raw_number: str) -> None:
    """An empty `raw_number` clears the tracking number."""
    number = normalize_tracking_number(
        sanitize_text(raw_number, max_length=MAX_TRACKING_NUMBER_LENGTH, field="tracking_number")
    )
    if number == parcel.shipment.tracking_number:
        return
    conflicting_order_id = (
        await db.fetch_optional_value(
            int,
            t"""SELECT order_id FROM shipments
            WHERE tracking_number = {number} AND tracking_number <> '' AND courier_id = {parcel.courier.id}
                AND state = 'out'""",
        )
        if number
        else None
    )
    if conflicting_order_id:
        message = LazyText(
            "Tracking number {tracking} belongs to order {number}.", tracking=number, number=conflicting_order_id
        )
        raise InvalidArgumentError(message, "tracking_number")
    await db.execute_atomically(
        build_order_update(parcel.order),
        build_update("shipments", parcel.shipment.id, tracking_number=number),
        *build_event_statements("delivery.tracking_set", actor, order_id=parcel.order.id),
    )


def normalize_tracking_number(raw_number: str) -> str:
    return "".join(raw_number.split()).upper()


async def _require_on_hand(db: Connection, lines: list[OrderLineRow]) -> None:
    """Under a shortage, on-hand units are allocated in dispatch order."""
    shortages = await read_shortages(db, (line.variant_id for line in lines))
    for line in lines:
        if (level := shortages.get(line.variant_id)) and level.on_hand < line.quantity:
            message = LazyText(
                "Order {number} needs {quantity} of {sku}, with {on_hand} on hand. "
                "Correct the count, or press “Item missing”.",
                number=line.order_id,
                quantity=line.quantity,
                sku=line.sku,
                on_hand=level.on_hand,
            )
            raise DomainError("out_of_stock", message)


async def _create_handover(
    db: Transaction, courier_id: int, order_ids: Iterable[int], assign_order: Callable[[int, int], Awaitable[None]]
) -> HandoverResult:
    locked_ids = await lock_batch(db, order_ids, courier_id=courier_id)
    courier = await read_courier(db, courier_id)
    if courier.archived_at:
        raise InvalidArgumentError(
            LazyText("{name} is archived. Choose another courier.", name=courier.name), "courier_id"
        )
    query = t"INSERT INTO handovers (courier_id, at) VALUES ({courier_id}, {clock.get_now()}) RETURNING id"
    handover_id = await db.fetch_value(int, query)
    result = await apply_to_orders(db, locked_ids, lambda order_id: assign_order(order_id, handover_id))
    if not result.done:
        await db.execute(t"DELETE FROM handovers WHERE id = {handover_id}")
    return HandoverResult(result.done, result.rejected, handover_id if result.done else None)


def _build_shipment_insert(order: OrderRow, courier_id: int, handover_id: int) -> Statement:
    return build_insert(
        "shipments",
        order_id=order.id,
        courier_id=courier_id,
        handover_id=handover_id,
        state="out",
        cash_due=order.total_to_pay,
        dispatched_at=clock.get_now(),
    )
