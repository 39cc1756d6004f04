"""Undo of an operator's last call outcome or merge. The Structs' field names are stored in `last_calls.step`."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from shop.calls.leases import acquire_phone_lease, release_phone_leases
from shop.calls.rows import CallTaskRow
from shop.calls.tasks import sync_call_tasks
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.db.connection import Connection, Transaction
from shop.db.statements import build_update
from shop.events.record import build_event_statements
from shop.i18n import Language, LazyText
from shop.inventory.missed import suspend_missing_flag
from shop.orders.editing.merging import MergeRecord, unmerge_orders
from shop.orders.editing.reopening import restore_cancelled_order, unconfirm_order
from shop.orders.lines import lock_stock_of_orders
from shop.orders.transitions import build_order_update, lock_order, lock_phone_and_order
from shop.settings.model import Settings

# Notifications to the shopper about an outcome must be delayed by at least this long.
UNDO_WINDOW = timedelta(minutes=2)

_RESTORED_TASK_COLUMNS = ("due_at", "attempts", "promised_at", "promised_by")


class CallTaskSnapshot(Struct, frozen=True):
    order_id: int
    first_call_at: datetime | None  # of the order; the fields below are the task's
    task_id: int
    due_at: datetime
    attempts: int
    promised_at: datetime | None
    promised_by: int | None


class UndoRecord(Struct, frozen=True):
    order_id: int
    outcome: str  # a CallOutcomeKind, or "merged"
    before: list[CallTaskSnapshot]  # the affected tasks, before the outcome
    last_events: dict[int, int]  # order id: its latest event id after the outcome, to detect later changes
    merge: MergeRecord | None = None


async def capture_task_snapshot(db: Connection, task: CallTaskRow) -> CallTaskSnapshot:
    first_call_at = await db.fetch_optional_value(
        datetime, t"SELECT first_call_at FROM orders WHERE id = {task.order_id}"
    )
    columns = {name: getattr(task, name) for name in _RESTORED_TASK_COLUMNS}
    return CallTaskSnapshot(task.order_id, first_call_at, task.id, **columns)


async def save_undo_record(
    db: Transaction,
    actor: Actor,
    order_id: int,
    outcome: str,
    snapshots: list[CallTaskSnapshot],
    merge: MergeRecord | None = None,
) -> None:
    """Replace `actor`'s undo record. Call it after the outcome's last event, with the orders still locked."""
    last_event_ids = await _read_last_event_ids(db, [snapshot.order_id for snapshot in snapshots])
    record, now = UndoRecord(order_id, outcome, snapshots, last_event_ids, merge), clock.get_now()
    await db.execute(
        t"""INSERT INTO last_calls (staff_id, at, step) VALUES ({actor.id}, {now}, {record})
            ON CONFLICT (staff_id) DO UPDATE SET at = {now}, step = {record}"""
    )


async def find_undo_record(db: Connection, actor: Actor) -> UndoRecord | None:
    """Return `actor`'s record within UNDO_WINDOW. "declined" has no undo: it recalls the parcel immediately."""
    record_json = await db.fetch_optional_value(
        dict,
        t"""SELECT step FROM last_calls
            WHERE staff_id = {actor.id} AND at > {clock.get_now() - UNDO_WINDOW} AND step->>'outcome' <> 'declined'""",
    )
    return msgspec.convert(record_json, UndoRecord, str_keys=True) if record_json else None


async def undo_last_call(
    db: Transaction, settings: Settings, actor: Actor, order_id: int, language: Language = "en"
) -> None:
    """Restore the orders and tasks of `actor`'s last outcome, and lease them the phone. Edits and notes remain."""
    record = await find_undo_record(db, actor)
    if record is None or record.order_id != order_id:
        raise DomainError("conflict", LazyText("It is too late to undo this. Change the order from its own page."))
    order_ids = [snapshot.order_id for snapshot in record.before]
    merged_order_ids = record.merge.source_order_ids if record.merge else []
    order = await lock_phone_and_order(db, order_id, extra_order_ids=[*order_ids, *merged_order_ids])
    if await _read_last_event_ids(db, order_ids) != record.last_events:
        raise DomainError("conflict", LazyText("The order has changed since, so this cannot be undone."))
    await release_phone_leases(db, actor)
    await acquire_phone_lease(db, actor, order.phone)
    async with suspend_missing_flag(db, await lock_stock_of_orders(db, order_ids)):
        if record.merge:
            await unmerge_orders(db, settings, actor, order, record.merge, language)
        for snapshot in record.before:
            await _restore_snapshot(db, settings, actor, record.outcome, snapshot, language)
    if record.merge:
        await sync_call_tasks(db, merged_order_ids)
    await db.execute(t"DELETE FROM last_calls WHERE staff_id = {actor.id}")


async def _restore_snapshot(
    db: Transaction, settings: Settings, actor: Actor, outcome: str, snapshot: CallTaskSnapshot, language: Language
) -> None:
    order = await lock_order(db, snapshot.order_id)
    await db.execute_atomically(*build_event_statements("call.undone", actor, order_id=order.id, outcome=outcome))
    if order.status == "confirmed":
        await unconfirm_order(db, actor, order, reason="undone")
    elif order.status == "cancelled":
        await restore_cancelled_order(db, settings, actor, order, language)
    if order.first_call_at and not snapshot.first_call_at:
        order = await lock_order(db, order.id)
        await db.execute_atomically(build_order_update(order, first_call_at=None, call_wait=None))
    columns = {name: getattr(snapshot, name) for name in _RESTORED_TASK_COLUMNS}
    await db.execute_atomically(build_update("call_tasks", snapshot.task_id, closed_at=None, **columns))


async def _read_last_event_ids(db: Connection, order_ids: Sequence[int]) -> dict[int, int]:
    """Map each order id to its latest event id. Every change to an order or its task records such an event."""
    return await db.fetch_dict(
        int,
        int,
        t"""SELECT order_id, max(id) FROM events
            WHERE order_id = ANY({order_ids}) AND split_part(code, '.', 1) IN ('order', 'call', 'delivery')
            GROUP BY order_id""",
    )
