"""Records the outcome of a call, and applies it to the orders and their call tasks."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from shop.calls.leases import release_phone_leases
from shop.calls.queue import claim_call
from shop.calls.rows import CallTaskRow
from shop.calls.tasks import sync_call_tasks
from shop.calls.undo import capture_task_snapshot, save_undo_record
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, InvalidArgumentError
from shop.db.connection import Transaction
from shop.db.statements import build_update
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.orders.delivery_reasons import REFUSAL_REASONS
from shop.orders.editing.merging import merge_orders
from shop.orders.lines import lock_stock_of_orders
from shop.orders.rows import OrderRow
from shop.orders.statuses import STAFF_CANCEL_REASONS
from shop.orders.transitions import (
    build_order_update,
    build_status_conflict_error,
    cancel_order,
    confirm_order,
    lock_order,
)
from shop.settings.model import Settings

CallOutcomeKind = Literal["confirmed", "cancelled", "no_answer", "busy", "callback", "redeliver", "declined"]

MAX_CALLBACK_DELAY = timedelta(days=14)
FIRST_BUSY_RETRY_DELAY = timedelta(minutes=10)  # short, since a busy line means that the shopper is near the phone

# The outcomes that close a task, and the kind of task that each one is valid for.
_TASK_KIND_BY_FINAL_OUTCOME = {
    "confirmed": "confirm",
    "cancelled": "confirm",
    "redeliver": "redeliver",
    "declined": "redeliver",
}


@dataclass(frozen=True, slots=True)
class CallOutcome:
    kind: CallOutcomeKind
    reason: str = ""  # required for "cancelled" and "declined"
    at: datetime | None = None  # the time of a "callback"
    is_own_callback: bool = False  # reserves the callback for the operator who schedules it


async def record_call_outcome(
    db: Transaction,
    settings: Settings,
    actor: Actor,
    order_id: int,
    outcome: CallOutcome,
    expected_attempts: int | None = None,
) -> None:
    """Apply a final outcome to `order_id` alone, and any other outcome to all open tasks of its phone.

    `expected_attempts` rejects a duplicate submission, which would count one unanswered call twice.
    """
    order, phone_tasks = await claim_call(db, actor, order_id)
    order_task = next(task for task in phone_tasks if task.order_id == order.id)
    if _TASK_KIND_BY_FINAL_OUTCOME.get(outcome.kind, order_task.kind) != order_task.kind:
        raise build_status_conflict_error(order)
    if expected_attempts not in (None, order_task.attempts):
        raise ConcurrentUpdateError
    affected_tasks = [order_task] if outcome.kind in _TASK_KIND_BY_FINAL_OUTCOME else phone_tasks
    order_ids = [task.order_id for task in affected_tasks]
    snapshots = [await capture_task_snapshot(db, task) for task in affected_tasks]

    if outcome.kind in ("no_answer", "busy") and any(_is_last_attempt(task, settings) for task in affected_tasks):
        await lock_stock_of_orders(db, order_ids)  # all at once, to keep the lock order across cancellations
    for task in affected_tasks:
        await _apply_outcome(db, settings, actor, task, outcome)
    await sync_call_tasks(db, order_ids)
    # Otherwise the lease is retained, so that the phone's other orders are handled in the same call.
    if affected_tasks == phone_tasks:
        await release_phone_leases(db, actor, order.phone)
    await save_undo_record(db, actor, order.id, outcome.kind, snapshots)


async def merge_orders_during_call(
    db: Transaction, settings: Settings, actor: Actor, order_id: int, source_versions: Mapping[int, int | None]
) -> None:
    """Merge into `order_id` the orders in `source_versions`, which maps order ids to their expected versions."""
    source_ids = list(source_versions)
    # A source order may have been closed meanwhile, and would then not be locked with the phone's open orders.
    order, tasks = await claim_call(db, actor, order_id, extra_order_ids=source_ids)
    snapshots = [await capture_task_snapshot(db, task) for task in tasks if task.order_id in (order.id, *source_ids)]
    merge = await merge_orders(db, settings, actor, order.id, source_versions)
    await sync_call_tasks(db, source_ids)
    await save_undo_record(db, actor, order.id, "merged", snapshots, merge)


def get_max_call_attempts(settings: Settings) -> int:
    return len(settings.calls.retry_minutes) + 1


async def _apply_outcome(
    db: Transaction, settings: Settings, actor: Actor, task: CallTaskRow, outcome: CallOutcome
) -> None:
    order = await lock_order(db, task.order_id)
    if task.kind == "confirm" and not order.first_call_at:
        order = await _record_first_call(db, settings, order)
    match outcome.kind:
        case "confirmed":
            await confirm_order(db, actor, order)
        case "cancelled":
            if outcome.reason not in STAFF_CANCEL_REASONS:
                raise InvalidArgumentError(LazyText("Choose a reason for cancelling."), "reason")
            await cancel_order(db, settings, actor, order, outcome.reason)
        case "no_answer" | "busy":
            await _record_unanswered_call(db, settings, actor, order, task, outcome.kind)
        case "callback":
            await _schedule_callback(db, settings, actor, task, outcome)
        case "redeliver":
            if order.delivery_day is None or order.delivery_day < clock.get_today():
                raise InvalidArgumentError(LazyText("Choose the delivery day."), "delivery_day")
            await db.execute_atomically(
                *build_event_statements("call.redeliver", actor, order_id=order.id, day=order.delivery_day)
            )
        case "declined":
            if outcome.reason not in REFUSAL_REASONS:
                raise InvalidArgumentError(LazyText("Choose a reason for cancelling."), "reason")
            await db.execute_atomically(
                *build_event_statements("call.declined", actor, order_id=order.id, reason=outcome.reason)
            )


async def _record_first_call(db: Transaction, settings: Settings, order: OrderRow) -> OrderRow:
    """Store when the locked `order` was first called, and return the updated row."""
    wait_minutes = settings.calls.count_calling_minutes(order.placed_at, clock.get_now())
    await db.execute_atomically(build_order_update(order, first_call_at=clock.get_now(), call_wait=wait_minutes))
    return await lock_order(db, order.id)


def _is_last_attempt(task: CallTaskRow, settings: Settings) -> bool:
    """Never true for a "redeliver" task: a dispatched order is not cancelled without the shopper's answer."""
    return task.kind == "confirm" and task.attempts + 1 >= get_max_call_attempts(settings)


async def _record_unanswered_call(
    db: Transaction, settings: Settings, actor: Actor, order: OrderRow, task: CallTaskRow, kind: CallOutcomeKind
) -> None:
    """Schedule a retry within calling hours, or cancel `order` after the last attempt."""
    retry_minutes, attempt, is_last = settings.calls.retry_minutes, task.attempts + 1, _is_last_attempt(task, settings)
    delay = FIRST_BUSY_RETRY_DELAY
    if retry_minutes:
        delay = timedelta(minutes=retry_minutes[min(attempt, len(retry_minutes)) - 1])
    if kind == "busy" and attempt == 1:
        delay = min(delay, FIRST_BUSY_RETRY_DELAY)
    due_at = settings.calls.get_next_calling_time(clock.get_now() + delay)
    await db.execute_atomically(
        build_update("call_tasks", task.id, attempts=attempt, due_at=due_at, promised_at=None, promised_by=None),
        *build_event_statements(f"call.{kind}", actor, order_id=order.id, attempt=attempt, last=is_last),
    )
    if is_last:
        await cancel_order(db, settings, actor, order, "no_answer")


async def _schedule_callback(
    db: Transaction, settings: Settings, actor: Actor, task: CallTaskRow, outcome: CallOutcome
) -> None:
    due_at, now = outcome.at, clock.get_now()
    if due_at is None or not now < due_at <= now + MAX_CALLBACK_DELAY:
        message = LazyText("Choose a time to call back, within the next {days} days.", days=MAX_CALLBACK_DELAY.days)
        raise InvalidArgumentError(message, "callback_at")
    if (calls_resume_at := settings.calls.get_next_calling_time(due_at)) != due_at:
        day, time = clock.format_date(calls_resume_at), f"{clock.to_local_time(calls_resume_at):%H:%M}"
        message = LazyText("Nobody calls at that time. Calls begin again on {day} at {time}.", day=day, time=time)
        raise InvalidArgumentError(message, "callback_at")
    operator_id = actor.id if outcome.is_own_callback else None
    await db.execute_atomically(
        build_update("call_tasks", task.id, attempts=0, due_at=due_at, promised_at=due_at, promised_by=operator_id),
        *build_event_statements(
            "call.callback", actor, order_id=task.order_id, until=due_at, own=outcome.is_own_callback
        ),
    )
