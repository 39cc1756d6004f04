"""The call queue: due callbacks first, then the oldest task. Claiming a call acquires the lease on its phone."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from shop.calls.leases import acquire_phone_lease, release_phone_leases, try_acquire_phone_lease
from shop.calls.rows import CallTaskRow
from shop.calls.tasks import IS_TASK_REQUIRED_SQL, list_open_tasks_by_phone, sync_call_tasks
from shop.core import clock
from shop.core.actor import Actor
from shop.db.connection import Connection, Row, Transaction
from shop.orders.rows import OrderRow
from shop.orders.transitions import build_status_conflict_error, lock_phone_and_order

# A callback reserved for one operator is offered to all once it is overdue by this much.
CALLBACK_EXCLUSIVITY_PERIOD = timedelta(minutes=10)
MAX_COUNTED_TASKS = 10_000
_MAX_DAILY_EVENTS_PER_OPERATOR = 3000

_QUEUE_ORDER_SQL = t"ORDER BY promised_at, created_at, task.id"
# LATERAL forces an index scan of the tasks in queue order, whatever the planner's row estimates.
_TASKS_WITH_ORDERS_SQL = t"""call_tasks task, LATERAL (
    SELECT * FROM orders WHERE id = task.order_id AND {IS_TASK_REQUIRED_SQL:sql} LIMIT 1) orders"""


class QueueCounts(Row):
    """Aggregates over the first MAX_COUNTED_TASKS open tasks."""

    due_count: int
    due_callback_count: int  # included in `due_count`
    future_count: int
    uncalled_since: datetime | None  # `created_at` of the oldest task that awaits its first call

    @property
    def is_truncated(self) -> bool:
        return self.due_count + self.future_count == MAX_COUNTED_TASKS


class QueuedCallRow(CallTaskRow):
    customer_name: str
    region: str
    channel: str
    confirmed_via: str
    total_to_pay: int
    lease_holder_name: str | None
    callback_operator_name: str | None


class _CandidateRow(Row):
    order_id: int
    phone: str


async def claim_next_call(db: Connection, actor: Actor) -> int | None:
    """Lease the next phone to `actor` and return its order's id, or None if no call is due.

    A phone that `actor` has already leased comes first. Call it outside a transaction.
    """
    now = clock.get_now()
    for phone in await db.fetch_column(
        str, t"SELECT phone FROM call_claims WHERE staff_id = {actor.id} AND until > {now} ORDER BY until DESC"
    ):
        if (tasks := await list_open_tasks_by_phone(db, phone)) and await try_acquire_phone_lease(db, actor, phone):
            return tasks[0].order_id
        await release_phone_leases(db, actor, phone)

    while candidate := await db.fetch_optional(
        _CandidateRow,
        t"""SELECT order_id, phone FROM {_TASKS_WITH_ORDERS_SQL:sql} WHERE closed_at IS NULL AND due_at <= {now}
                AND (promised_by IS NULL OR promised_by = {actor.id} OR due_at <= {now - CALLBACK_EXCLUSIVITY_PERIOD})
                AND NOT EXISTS (SELECT FROM call_claims lease WHERE lease.phone = orders.phone AND until > {now})
            {_QUEUE_ORDER_SQL:sql} LIMIT 1""",
    ):
        if await try_acquire_phone_lease(db, actor, candidate.phone):
            # Another operator may have claimed and finished this call between the query and the lease.
            tasks = await list_open_tasks_by_phone(db, candidate.phone)
            if any(task.order_id == candidate.order_id and task.due_at <= now for task in tasks):
                return candidate.order_id
            await release_phone_leases(db, actor, candidate.phone)
    return None


async def claim_call(
    db: Transaction, actor: Actor, order_id: int, *, take_over: bool = False, extra_order_ids: Sequence[int] = ()
) -> tuple[OrderRow, list[CallTaskRow]]:
    """Lease the phone of `order_id`, whatever its queue position. Return the locked order and the phone's open tasks.

    `extra_order_ids` are locked together with the order, so that all row locks are taken in id order.
    """
    order = await lock_phone_and_order(db, order_id, extra_order_ids=extra_order_ids)
    await sync_call_tasks(db, [order.id])
    tasks = await list_open_tasks_by_phone(db, order.phone)
    if all(task.order_id != order.id for task in tasks):
        raise build_status_conflict_error(order)
    await acquire_phone_lease(db, actor, order.phone, take_over=take_over)
    return order, tasks


async def get_queue_counts(db: Connection) -> QueueCounts:
    now = clock.get_now()
    return await db.fetch_one(
        QueueCounts,
        t"""SELECT count(*) FILTER (WHERE due_at <= {now}) AS due_count,
                count(promised_at) FILTER (WHERE due_at <= {now}) AS due_callback_count,
                count(*) FILTER (WHERE due_at > {now}) AS future_count,
                min(created_at) FILTER (WHERE kind = 'confirm' AND attempts = 0 AND promised_at IS NULL)
                    AS uncalled_since
            FROM (SELECT * FROM call_tasks task WHERE closed_at IS NULL
                  {_QUEUE_ORDER_SQL:sql} LIMIT {MAX_COUNTED_TASKS:literal}) tasks""",
    )


async def list_queued_calls(db: Connection, *, is_due: bool, limit: int) -> list[QueuedCallRow]:
    """Return the due calls in queue order or, if `is_due` is false, the future calls by `due_at`."""
    now = clock.get_now()
    selection = t"due_at <= {now} {_QUEUE_ORDER_SQL:sql}" if is_due else t"due_at > {now} ORDER BY due_at, task.id"
    return await db.fetch_all(
        QueuedCallRow,
        t"""SELECT task.*, customer_name, region, channel, confirmed_via, total_to_pay,
                (SELECT name FROM staff, call_claims lease
                 WHERE lease.phone = orders.phone AND until > {now} AND staff.id = staff_id) AS lease_holder_name,
                (SELECT name FROM staff WHERE id = promised_by) AS callback_operator_name
            FROM {_TASKS_WITH_ORDERS_SQL:sql} WHERE closed_at IS NULL AND {selection:sql} LIMIT {limit}""",
    )


async def count_confirmed_today(db: Connection, actor: Actor) -> int:
    """Count the orders that `actor` confirmed today, excluding reverted confirmations."""
    midnight = clock.combine_local_datetime(clock.get_today())
    return await db.fetch_value(
        int,
        t"""SELECT count(DISTINCT order_id)
            FROM (SELECT * FROM events WHERE actor_kind = 'staff' AND actor_id = {actor.id}
                  ORDER BY id DESC LIMIT {_MAX_DAILY_EVENTS_PER_OPERATOR:literal}) recent_events
            WHERE at >= {midnight} AND code = 'order.confirmed'
                AND (SELECT operator_id = {actor.id} AND confirmed_at >= {midnight} FROM orders WHERE id = order_id)""",
    )
