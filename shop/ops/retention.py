"""Anonymizes closed orders after the configured retention period."""

from datetime import UTC, datetime, timedelta

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.db.connection import Connection
from shop.events.record import build_event_statements
from shop.ops.erasure import anonymize_orders
from shop.orders.rows import OrderRow
from shop.orders.statuses import OPEN_STATUSES

BATCH_SIZE = 200


async def anonymize_expired_orders(context: AppContext) -> None:
    days = context.settings.privacy.retention_days
    if not days:
        return
    cutoff, order_count = clock.get_now() - timedelta(days=days), 0
    last_placed_at, last_id = datetime(1970, 1, 1, tzinfo=UTC), 0
    async with context.pool.acquire() as db:
        while True:
            async with db.begin() as transaction:
                # A locked order is left for the next daily run.
                orders = await transaction.fetch_all(
                    OrderRow,
                    t"""SELECT * FROM orders WHERE (placed_at, id) > ({last_placed_at}, {last_id})
                            AND placed_at < {cutoff} AND status_at < {cutoff}
                            AND status NOT IN {OPEN_STATUSES:literal} AND anonymised_at IS NULL
                        ORDER BY placed_at, id LIMIT {BATCH_SIZE:literal} FOR NO KEY UPDATE SKIP LOCKED""",
                )
                await anonymize_orders(transaction, SYSTEM, orders)
            order_count += len(orders)
            if len(orders) < BATCH_SIZE:
                break
            last_placed_at, last_id = orders[-1].placed_at, orders[-1].id
        await _delete_unused_customers(db)
        if order_count:
            await db.execute_atomically(*build_event_statements("orders.anonymised", SYSTEM, orders=order_count))


async def _delete_unused_customers(db: Connection) -> None:
    """Delete the customers who have no order and are not blocked."""
    await db.execute(
        t"""DELETE FROM customers WHERE phone = ANY(ARRAY(
               SELECT phone FROM customers WHERE blocked_at IS NULL
               AND NOT EXISTS (SELECT FROM orders WHERE orders.phone = customers.phone) FOR UPDATE SKIP LOCKED))"""
    )
