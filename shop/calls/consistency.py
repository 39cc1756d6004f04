"""Consistency checks: each order has exactly the open call task that its state requires."""

from shop.calls.tasks import REQUIRED_TASK_KIND_SQL
from shop.db.consistency import ConsistencyCheck

# An order with a pending `calls.sync` job is only temporarily inconsistent.
_HAS_NO_PENDING_SYNC_SQL = t"""orders.id NOT IN (
    SELECT (payload->>'order_id')::integer FROM outbox WHERE handler = 'calls.sync' AND failed_at IS NULL)"""
_ORDERS_AND_TASKS_SQL = t"orders LEFT JOIN call_tasks task ON order_id = orders.id AND closed_at IS NULL"

CHECKS = [
    ConsistencyCheck(
        "calls",
        t"""SELECT orders.id FROM {_ORDERS_AND_TASKS_SQL:sql}
            WHERE task.id IS NULL AND {REQUIRED_TASK_KIND_SQL:sql} IS NOT NULL AND {_HAS_NO_PENDING_SYNC_SQL:sql}""",
        "Order {id} waits for a call, but has no call task and no job that will make one.",
    ),
    ConsistencyCheck(
        "calls",
        t"""SELECT orders.id, status FROM {_ORDERS_AND_TASKS_SQL:sql} WHERE task.id IS NOT NULL
                AND kind IS DISTINCT FROM {REQUIRED_TASK_KIND_SQL:sql} AND {_HAS_NO_PENDING_SYNC_SQL:sql}""",
        "Order {id} is {status}, but still has an open call task.",
    ),
]
