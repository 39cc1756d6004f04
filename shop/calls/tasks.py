"""Call tasks, derived from order state: "confirm" for a received order, "redeliver" after a failed delivery."""

from collections.abc import Sequence

from shop.calls.rows import CallTaskRow
from shop.core import clock
from shop.db.connection import Connection, Transaction

# A dispatched order needs a "redeliver" task if the latest of all these events is an opening one.
_OPENING_EVENTS = ("delivery.failed", "call.undone")
_CLOSING_EVENTS = ("order.dispatched", "delivery.postponed", "call.redeliver", "call.declined")

# The kind of open task that a row of `orders` requires, or NULL.
REQUIRED_TASK_KIND_SQL = t"""CASE WHEN orders.status = 'received' THEN 'confirm'
    WHEN orders.status = 'with_courier' AND (
        SELECT code IN {_OPENING_EVENTS:literal} FROM events
        WHERE order_id = orders.id AND code IN {_OPENING_EVENTS + _CLOSING_EVENTS:literal}
        ORDER BY id DESC LIMIT 1) THEN 'redeliver' END"""
# False for an obsolete task: its order's status has changed, but the `calls.sync` job has not closed it yet.
IS_TASK_REQUIRED_SQL = t"orders.status = CASE task.kind WHEN 'confirm' THEN 'received' ELSE 'with_courier' END"


async def sync_call_tasks(db: Transaction, order_ids: Sequence[int]) -> None:
    """Lock the orders in id order, close their obsolete tasks and open the required ones. Idempotent."""
    await db.execute(t"SELECT FROM orders WHERE id = ANY({order_ids}) ORDER BY id FOR NO KEY UPDATE")
    now = clock.get_now()
    await db.execute(
        t"""UPDATE call_tasks task SET closed_at = {now} FROM orders
            WHERE orders.id = order_id AND order_id = ANY({order_ids}) AND orders.id = ANY({order_ids})
                AND closed_at IS NULL AND kind IS DISTINCT FROM {REQUIRED_TASK_KIND_SQL:sql}"""
    )
    await db.execute(
        t"""INSERT INTO call_tasks (order_id, kind, created_at, due_at)
            SELECT id, kind, CASE kind WHEN 'confirm' THEN status_at ELSE {now} END, {now}
            FROM orders, LATERAL (SELECT {REQUIRED_TASK_KIND_SQL:sql} AS kind) required
            WHERE id = ANY({order_ids}) AND kind IS NOT NULL ON CONFLICT DO NOTHING"""
    )


async def find_open_task(db: Connection, order_id: int) -> CallTaskRow | None:
    return await db.fetch_optional(
        CallTaskRow,
        t"""SELECT task.* FROM call_tasks task JOIN orders ON orders.id = order_id
            WHERE order_id = {order_id} AND closed_at IS NULL AND {IS_TASK_REQUIRED_SQL:sql}""",
    )


async def list_open_tasks_by_phone(db: Connection, phone: str) -> list[CallTaskRow]:
    return await db.fetch_all(
        CallTaskRow,
        t"""SELECT task.* FROM orders JOIN call_tasks task ON orders.id = order_id
            WHERE phone = {phone} AND closed_at IS NULL AND {IS_TASK_REQUIRED_SQL:sql} ORDER BY created_at, task.id""",
    )
