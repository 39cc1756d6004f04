"""Bursts: several unconfirmed orders from one IP address, which an operator may cancel together as fake."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from shop.calls.leases import release_phone_leases
from shop.calls.tasks import list_open_tasks_by_phone, sync_call_tasks
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Connection, Row
from shop.i18n import LazyText
from shop.orders.clients import SHARED_KEY_PREFIX
from shop.orders.rows import OrderRow
from shop.orders.transitions import cancel_order, lock_order, read_order
from shop.settings.model import Settings

MAX_LISTED_ORDERS = 100
MIN_ORDERS_FOR_ONE_PHONE = 3  # two orders with the same phone are an ordinary shopper

# Detects a concurrent change. `orders.version` does not suit, since an unanswered first call also increments it.
_LAST_ORDER_EVENT_ID_SQL = t"(SELECT max(id) FROM events WHERE order_id = orders.id AND code LIKE 'order.%')"


class BurstOrderRow(Row):
    id: int
    customer_name: str
    phone: str
    items_total: int
    placed_at: datetime
    burst_order_count: int
    burst_items_total: int
    last_event_id: int | None
    has_delivery: bool  # the phone has a delivered order
    colleague_name: str | None  # another operator, who holds the phone's lease


@dataclass(frozen=True, slots=True)
class Burst:
    orders: list[BurstOrderRow]  # at most MAX_LISTED_ORDERS, the requested order first
    order_count: int
    items_total: int


async def find_burst(db: Connection, actor: Actor, order: OrderRow) -> Burst | None:
    """Return the burst that the unconfirmed `order` belongs to, if any."""
    if order.status != "received" or not _has_individual_caller_key(order):
        return None
    orders = await db.fetch_all(
        BurstOrderRow,
        t"""SELECT orders.*, {_LAST_ORDER_EVENT_ID_SQL:sql} AS last_event_id,
                EXISTS (SELECT FROM orders earlier WHERE phone = orders.phone AND status = 'delivered') AS has_delivery,
                (SELECT name FROM call_claims JOIN staff ON staff.id = staff_id
                 WHERE phone = orders.phone AND until > {clock.get_now()} AND staff_id <> {actor.id}) AS colleague_name
            FROM (SELECT id, customer_name, phone, items_total, placed_at,
                      count(*) OVER () AS burst_order_count, sum(items_total) OVER ()::bigint AS burst_items_total
                  FROM orders WHERE caller_key = {order.caller_key} AND status = 'received'
                  ORDER BY id <> {order.id}, placed_at, id LIMIT {MAX_LISTED_ORDERS:literal}) orders
            ORDER BY id <> {order.id}, placed_at, id""",
    )
    if len(orders) < MIN_ORDERS_FOR_ONE_PHONE and len({row.phone for row in orders}) < 2:
        return None
    return Burst(orders, orders[0].burst_order_count, orders[0].burst_items_total)


async def cancel_burst(
    db: Connection, settings: Settings, actor: Actor, order_id: int, expected_event_ids: Mapping[int, int]
) -> list[int]:
    """Cancel as fake the orders in `expected_event_ids`, which maps order ids to their `last_event_id`.

    Return the ids of the skipped orders: changed since, or not from the IP address of `order_id`. Idempotent.
    Call it outside a transaction: each order has its own, so that stock and quota rows are locked only briefly.
    """
    if not expected_event_ids:
        raise InvalidArgumentError(LazyText("Select at least one order."))
    reference_order, skipped_ids = await read_order(db, order_id), []
    for member_id, expected_event_id in expected_event_ids.items():
        async with db.begin() as transaction:
            order = await lock_order(transaction, member_id)
            if order.cancel_reason == "fake":
                continue
            last_event_id = await transaction.fetch_optional_value(
                int, t"SELECT {_LAST_ORDER_EVENT_ID_SQL:sql} FROM orders WHERE id = {order.id}"
            )
            is_member = _has_individual_caller_key(order) and order.caller_key == reference_order.caller_key
            if not is_member or order.status != "received" or last_event_id != expected_event_id:
                skipped_ids.append(order.id)
                continue
            await cancel_order(transaction, settings, actor, order, "fake")
            await sync_call_tasks(transaction, [order.id])
    if not await list_open_tasks_by_phone(db, reference_order.phone):
        await release_phone_leases(db, actor, reference_order.phone)
    return skipped_ids


def _has_individual_caller_key(order: OrderRow) -> bool:
    """False if a trusted client placed `order`, or an AI host whose shoppers all share one `caller_key`."""
    return order.caller_key is not None and not order.caller_key.startswith(SHARED_KEY_PREFIX)
