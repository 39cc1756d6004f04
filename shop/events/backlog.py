"""Monitoring and manual retry of the outbox."""

from datetime import datetime

from shop.core import clock
from shop.core.actor import Actor
from shop.db.connection import Connection, Row, Transaction
from shop.db.session_locks import HELD_LOCK_KEYS_SQL, build_lock_key_sql
from shop.events.outbox import retry_job
from shop.events.record import build_event_statements
from shop.events.rows import JobRow

# No worker holds the job's session lock, which `outbox.build_lock_name` names.
_IS_UNLOCKED_SQL = t"{build_lock_key_sql(t"'job ' || outbox.id"):sql} NOT IN ({HELD_LOCK_KEYS_SQL:sql})"


class HandlerBacklog(Row):
    handler: str
    waiting_count: int
    retrying_count: int
    failed_count: int
    oldest_created_at: datetime


class BacklogTotals(Row):
    pending_count: int
    failed_count: int
    oldest_due_at: datetime | None  # of the jobs that are due and not running


async def summarize_backlog(db: Connection) -> list[HandlerBacklog]:
    return await db.fetch_all(
        HandlerBacklog,
        t"""SELECT handler, count(*) FILTER (WHERE attempts = 0) AS waiting_count,
                count(*) FILTER (WHERE attempts > 0 AND failed_at IS NULL) AS retrying_count,
                count(failed_at) AS failed_count, min(created_at) AS oldest_created_at
            FROM outbox GROUP BY handler ORDER BY handler""",
    )


async def read_backlog_totals(db: Connection, now: datetime) -> BacklogTotals:
    return await db.fetch_one(
        BacklogTotals,
        t"""SELECT count(*) FILTER (WHERE failed_at IS NULL) AS pending_count, count(failed_at) AS failed_count,
                min(coalesce(waiting_since, due_at)) FILTER (
                    WHERE failed_at IS NULL AND coalesce(waiting_since, due_at) <= {now} AND {_IS_UNLOCKED_SQL:sql}
                ) AS oldest_due_at
            FROM outbox""",
    )


async def list_failing_jobs(db: Connection, after_id: int | None, limit: int) -> list[JobRow]:
    return await db.fetch_all(
        JobRow, t"SELECT * FROM outbox WHERE attempts > 0 AND id > {after_id or 0} ORDER BY id LIMIT {limit}"
    )


async def count_failed_jobs(db: Connection) -> int:
    return await db.fetch_value(
        int, t"SELECT count(*) FROM (SELECT FROM outbox WHERE failed_at IS NOT NULL LIMIT 100) jobs"
    )


async def count_persistent_failures(db: Connection, failed_since: datetime, excluded_handler: str) -> int:
    """Count the jobs that failed for good after `failed_since`, or have been retrying for over 90 s (4 attempts)."""
    return await db.fetch_value(
        int,
        t"""SELECT count(*) FROM outbox WHERE (failed_at IS NOT NULL OR attempts >= 4)
            AND coalesce(failed_at, {clock.get_now()}) > {failed_since} AND handler <> {excluded_handler}""",
    )


async def retry_jobs(db: Transaction, actor: Actor, job_ids: list[int] | None = None) -> int:
    """Reset the failing jobs in `job_ids` (None: all), except running or postponed ones. Return their count."""
    retried_ids = await db.fetch_column(
        int,
        t"""SELECT id FROM outbox WHERE attempts > 0 AND ({job_ids}::bigint[] IS NULL OR id = ANY({job_ids}))
                AND (running_until IS NULL OR running_until <= {clock.get_now()})
                AND {_IS_UNLOCKED_SQL:sql} FOR UPDATE SKIP LOCKED""",
    )
    for job_id in retried_ids:
        await retry_job(db, job_id)
    if retried_ids:
        await db.execute_atomically(*build_event_statements("jobs.retried", actor, count=len(retried_ids)))
    return len(retried_ids)
