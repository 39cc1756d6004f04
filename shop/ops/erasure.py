"""Export and erasure of one customer's personal data. Erasure preserves the totals."""

from collections.abc import Sequence
from datetime import datetime
from string.templatelib import Template
from typing import Any

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.customers.locking import lock_phone
from shop.db.connection import Connection, Row, Transaction
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.orders.rows import OrderRow
from shop.orders.statuses import OPEN_STATUSES
from shop.orders.transitions import build_order_update

_PERSONAL_COLUMNS = ("customer_name", "name_key", "phone", "second_phone", "district", "address", "landmark", "note")


class _CustomerBlock(Row):
    blocked_at: datetime | None
    block_reason: str


async def export_customer(db: Connection, actor: Actor, phone: str) -> dict[str, Any]:
    """Return everything stored about `phone`, for encoding as JSON."""
    orders = await db.fetch_column(
        dict,
        t"""SELECT to_jsonb(orders) - ARRAY['version', 'name_key', 'operator_id'] || jsonb_build_object(
               'items', ARRAY(SELECT jsonb_build_object('sku', sku, 'names', names, 'options', options,
                                  'price', price, 'quantity', quantity, 'delivered', delivered, 'returned', returned)
                              FROM order_lines WHERE order_id = orders.id ORDER BY id),
               'staff_notes', ARRAY(SELECT jsonb_build_object('at', at, 'text', text)
                                    FROM order_notes WHERE order_id = orders.id ORDER BY id),
               'payments', ARRAY(SELECT jsonb_build_object('at', at, 'kind', kind, 'amount', amount, 'note', note)
                                 FROM shipments JOIN cash_entries entry ON shipment_id = shipments.id
                                 WHERE order_id = orders.id AND kind <> 'fee' ORDER BY entry.id),
               'history', ARRAY(SELECT jsonb_build_object('at', at, 'event', code, 'by', actor_kind) || data
                                FROM events WHERE order_id = orders.id ORDER BY id))
           FROM orders WHERE phone = {phone} ORDER BY placed_at""",
    )
    block = await db.fetch_optional(
        _CustomerBlock, t"SELECT blocked_at, block_reason FROM customers WHERE phone = {phone}"
    )
    quotes = await db.fetch_column(
        dict, t"SELECT summary FROM checkouts WHERE order_id IS NULL AND summary->'recipient'->>'phone' = {phone}"
    )
    other_order_ids = await db.fetch_column(int, t"SELECT id FROM orders WHERE {_build_second_phone_sql(phone):sql}")
    await db.execute_atomically(*build_event_statements("customer.exported", actor, orders=len(orders)))
    return {
        "phone": phone,
        "exported_at": clock.get_now(),
        **({"blocked_at": block.blocked_at, "block_reason": block.block_reason} if block else {}),
        "orders": orders,
        "unconfirmed_checkouts": quotes,
        "second_phone_on_orders": other_order_ids,
    }


async def erase_customer(db: Transaction, actor: Actor, phone: str) -> int:
    """Anonymize the orders of `phone` and return their count. This also removes a block on `phone`."""
    await lock_phone(db, phone)
    orders = await db.fetch_all(
        OrderRow,
        t"""SELECT * FROM orders WHERE phone = {phone} OR {_build_second_phone_sql(phone):sql}
            ORDER BY id FOR NO KEY UPDATE""",
    )
    own_orders = [order for order in orders if order.phone == phone]
    if open_order_ids := [order.id for order in own_orders if order.status in OPEN_STATUSES]:
        message = LazyText("Order {number} is still open. Cancel or finish it first.", number=open_order_ids[0])
        raise DomainError("conflict", message)
    for order in orders:
        if order.phone != phone:
            events = build_event_statements("order.edited", actor, order_id=order.id, fields=["second_phone"])
            await db.execute_atomically(build_order_update(order, second_phone=""), *events)
    await anonymize_orders(db, actor, own_orders)
    await _delete_phone_records(db, phone)
    await db.execute_atomically(*build_event_statements("customer.erased", actor, orders=len(own_orders)))
    return len(own_orders)


async def anonymize_orders(db: Transaction, actor: Actor, orders: Sequence[OrderRow]) -> None:
    """Clear the personal data of `orders`, which must be closed and locked. Items, amounts, region and times remain."""
    for order in orders:
        update = build_order_update(
            order, anonymised_at=clock.get_now(), caller_key=None, **dict.fromkeys(_PERSONAL_COLUMNS, "")
        )
        await db.execute_atomically(update, *build_event_statements("order.anonymised", actor, order_id=order.id))
    order_ids = [order.id for order in orders]
    await db.execute(t"DELETE FROM order_notes WHERE order_id = ANY({order_ids})")
    await db.execute(t"UPDATE packings SET contents = '' WHERE order_id = ANY({order_ids})")
    await db.execute(t"UPDATE stock_movements SET note = '' WHERE order_id = ANY({order_ids}) AND note <> ''")
    await db.execute(
        t"""UPDATE cash_entries SET note = '' WHERE note <> ''
            AND shipment_id = ANY(ARRAY(SELECT id FROM shipments WHERE order_id = ANY({order_ids})))"""
    )


async def _delete_phone_records(db: Transaction, phone: str) -> None:
    await db.execute(t"DELETE FROM checkouts WHERE order_id IS NULL AND summary->'recipient'->>'phone' = {phone}")
    await db.execute(t"DELETE FROM test_orders WHERE summary->'recipient'->>'phone' = {phone}")
    await db.execute(t"DELETE FROM call_claims WHERE phone = {phone}")
    await db.execute(t"DELETE FROM tallies WHERE key = 'refusals:phone:' || {phone}")
    await db.execute(t"DELETE FROM tally_marks WHERE key = 'refusals:phone:' || {phone}")
    await db.execute(t"DELETE FROM customers WHERE phone = {phone}")


def _build_second_phone_sql(phone: str) -> Template:
    """Match other customers' orders with `phone` as their second phone. The first two terms select the index."""
    return t"""second_phone <> '' AND right(second_phone, 4) = right({phone}, 4) AND second_phone = {phone}
        AND phone <> {phone}"""
