"""Packing stores a hash of the packing slip's contents, so that dispatch detects a later edit of the order."""

from collections.abc import Mapping
from datetime import datetime

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError
from shop.db.connection import Connection, Transaction
from shop.db.statements import Statement
from shop.delivery.batches import BatchResult, apply_to_orders
from shop.delivery.parcels import list_line_rows
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.inventory.missed import mark_missing
from shop.orders.editing.reopening import unconfirm_order
from shop.orders.rows import OrderRow
from shop.orders.transitions import build_status_conflict_error, lock_order

# The hash of the order aliased `o`. It is stored in `packings.contents`, so the expression must not change.
CONTENTS_HASH_SQL = t"""encode(sha256(convert_to(ROW(
    o.customer_name, o.phone, o.second_phone, o.region, o.district, o.address, o.landmark, o.total_to_pay,
    ARRAY(SELECT (variant_id, quantity, price) FROM order_lines WHERE order_id = o.id ORDER BY variant_id)
)::text, 'UTF8')), 'hex')"""


async def pack_orders(db: Transaction, actor: Actor, expected_versions: Mapping[int, int | None]) -> BatchResult:
    async def pack_order(order_id: int) -> None:
        await lock_confirmed_order(db, order_id, expected_versions[order_id])
        if await db.execute(t"""INSERT INTO packings AS packing (order_id, packed_at, contents)
                SELECT id, {clock.get_now()}, {CONTENTS_HASH_SQL:sql} FROM orders o WHERE id = {order_id}
                ON CONFLICT (order_id) DO UPDATE SET packed_at = excluded.packed_at, contents = excluded.contents
                WHERE packing.contents <> excluded.contents"""):
            await db.execute_atomically(*build_event_statements("packing.packed", actor, order_id=order_id))

    return await apply_to_orders(db, expected_versions, pack_order)


async def unpack_order(db: Transaction, actor: Actor, order_id: int) -> None:
    await lock_order(db, order_id)
    if await db.execute(t"DELETE FROM packings WHERE order_id = {order_id}"):
        await db.execute_atomically(*build_event_statements("packing.unpacked", actor, order_id=order_id))


async def lock_confirmed_order(db: Transaction, order_id: int, expected_version: int | None = None) -> OrderRow:
    order = await lock_order(db, order_id)
    if order.status != "confirmed":
        raise build_status_conflict_error(order)
    if expected_version not in (None, order.version):
        raise DomainError("conflict", LazyText("Order {number} was changed just now. Check it again.", number=order_id))
    return order


async def prepare_packing_removal(db: Transaction, order_id: int) -> Statement:
    """Raise if the order was edited after packing. The caller must hold the order's row lock."""
    if await db.has_rows(t"""SELECT FROM packings JOIN orders o ON o.id = order_id
            WHERE o.id = {order_id} AND contents <> {CONTENTS_HASH_SQL:sql}"""):
        message = LazyText("Order {number} was edited after packing. Repack it and print a new slip.", number=order_id)
        raise DomainError("conflict", message)
    return Statement(t"DELETE FROM packings WHERE order_id = {order_id}")


async def get_packing_time(db: Connection, order_id: int) -> datetime | None:
    return await db.fetch_optional_value(datetime, t"SELECT packed_at FROM packings WHERE order_id = {order_id}")


# Reporting an item that cannot be found during packing.


async def report_missing_item(db: Transaction, actor: Actor, order_id: int, sku: str) -> None:
    """Unconfirm the order, which keeps its reservation, and take the variant off sale."""
    order = await lock_confirmed_order(db, order_id)
    line = next((line for line in await list_line_rows(db, order_id) if line.sku == sku), None)
    if line is None:
        raise InvalidArgumentError(LazyText("Choose the item that is missing."), "sku")
    await unconfirm_order(db, actor, order, reason="missing_item", sku=sku)
    await mark_missing(db, actor, line.variant_id, order_id)
