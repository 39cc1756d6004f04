"""The periodic job that cancels orders left unconfirmed. It reads call leases, so it cannot be in `shop.orders`."""

from datetime import datetime, timedelta
from string.templatelib import Template

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.jobs import JobDefinition, PeriodicJob
from shop.orders.transitions import cancel_order, lock_order


async def cancel_unconfirmed_orders(context: AppContext) -> None:
    calls = context.settings.calls
    cutoff = calls.get_working_days_cutoff(clock.get_now(), calls.unconfirmed_days)
    async with context.pool.acquire() as db:
        for order_id in await db.fetch_column(int, _build_expired_orders_sql(cutoff)):
            async with db.begin() as transaction:
                order = await lock_order(transaction, order_id)
                if await transaction.has_rows(t"{_build_expired_orders_sql(cutoff):sql} AND id = {order_id}"):
                    await cancel_order(transaction, context.settings, SYSTEM, order, "expired")


def _build_expired_orders_sql(cutoff: datetime) -> Template:
    """A scheduled callback restarts the timeout, and an order does not expire while its phone is leased for a call."""
    return t"""SELECT id FROM orders WHERE status = 'received' AND status_at <= {cutoff}
        AND NOT EXISTS (SELECT FROM events WHERE order_id = orders.id AND code = 'call.callback'
                        AND (data->>'until')::timestamptz > {cutoff})
        AND NOT EXISTS (SELECT FROM call_claims WHERE phone = orders.phone AND until > {clock.get_now()})"""


JOBS: list[JobDefinition] = [
    PeriodicJob("orders.cancel_unconfirmed", cancel_unconfirmed_orders, interval=timedelta(minutes=5))
]
