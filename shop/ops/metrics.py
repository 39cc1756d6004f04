"""Backlog and lag gauges of the outbox, the scheduler and the call queue."""

from dataclasses import dataclass
from datetime import datetime

from shop.core import clock
from shop.db.connection import Connection, Row
from shop.events.backlog import read_backlog_totals
from shop.events.schedule import is_worker_running, list_failing_periodic_jobs


@dataclass(frozen=True)
class OperationalMetrics:
    worker_running: bool
    outbox_waiting: int
    outbox_failed: int
    outbox_lag_seconds: float
    periodic_jobs_failing: int
    calls_due: int
    call_wait_seconds: float


class _DueCalls(Row):
    due_count: int
    oldest_due_at: datetime | None


async def read_operational_metrics(db: Connection) -> OperationalMetrics:
    now = clock.get_now()
    outbox = await read_backlog_totals(db, now)
    calls = await db.fetch_one(
        _DueCalls,
        t"""SELECT count(*) AS due_count, min(due_at) AS oldest_due_at FROM call_tasks
            WHERE closed_at IS NULL AND due_at <= {now}""",
    )

    def get_age_seconds(since: datetime | None) -> float:
        return (now - (since or now)).total_seconds()

    return OperationalMetrics(
        await is_worker_running(db),
        outbox.pending_count,
        outbox.failed_count,
        get_age_seconds(outbox.oldest_due_at),
        len(await list_failing_periodic_jobs(db)),
        calls.due_count,
        get_age_seconds(calls.oldest_due_at),
    )
