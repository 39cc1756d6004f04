"""State transitions of an outbox row: enqueued, claimed, started, then finished, postponed or failed."""

from datetime import datetime, timedelta
from random import uniform

from shop.core import clock
from shop.db.connection import Connection, Row, Transaction
from shop.db.statements import Statement, build_insert
from shop.events.rows import JobRow

# A claimed job whose row still exists after this time is presumed lost, and becomes due again.
VISIBILITY_TIMEOUT = timedelta(seconds=5)


class ClaimedJob(Row):
    id: int
    handler: str
    attempts: int


def build_lock_name(job_id: int) -> str:
    """Name the session lock that a worker holds while it runs an external job. backlog.py has it in SQL."""
    return f"job {job_id}"


def build_job_statement(handler: str, /, *, due_at: datetime | None = None, **payload: object) -> Statement:
    now = clock.get_now()
    return build_insert("outbox", handler=handler, payload=payload, created_at=now, due_at=due_at or now)


async def claim_due_jobs(db: Connection, handlers: list[str], limit: int) -> list[ClaimedJob]:
    """Claim the `limit` longest-due jobs of `handlers` for VISIBILITY_TIMEOUT, and return them in id order."""
    now = clock.get_now()
    return await db.fetch_all(
        ClaimedJob,
        t"""WITH claimed AS (
                UPDATE outbox SET due_at = {now + VISIBILITY_TIMEOUT}, waiting_since = coalesce(waiting_since, due_at)
                WHERE id = ANY(ARRAY(
                    SELECT id FROM outbox WHERE due_at <= {now} AND failed_at IS NULL AND handler = ANY({handlers})
                    ORDER BY due_at LIMIT {limit} FOR UPDATE SKIP LOCKED))
                RETURNING id, handler, attempts)
            SELECT * FROM claimed ORDER BY id""",
    )


async def consume_jobs(db: Transaction, job_ids: list[int]) -> list[JobRow]:
    """Delete the jobs in their handler's transaction, skipping those that another worker has locked or finished."""
    # `failed_at IS NULL` would let the planner choose a full scan of the partial index outbox_due.
    jobs = await db.fetch_all(
        JobRow,
        t"""DELETE FROM outbox WHERE id = ANY(ARRAY(
                SELECT id FROM outbox WHERE id = ANY({job_ids}) AND num_nonnulls(failed_at) = 0 FOR UPDATE SKIP LOCKED))
            RETURNING *""",
    )
    return sorted(jobs, key=lambda job: job.id)


async def start_run(db: Connection, job_id: int, attempts: int) -> JobRow | None:
    """Count a start of the job, whose session lock the caller holds. Return None for a stale queue message."""
    now = clock.get_now()
    return await db.fetch_optional(
        JobRow,
        t"""UPDATE outbox SET unfinished_runs = unfinished_runs + 1
            WHERE id = {job_id} AND attempts = {attempts} AND failed_at IS NULL
                AND coalesce(running_until, {now}) <= {now}
            RETURNING *""",
    )


async def finish_job(db: Connection, job_id: int) -> None:
    await db.execute(t"DELETE FROM outbox WHERE id = {job_id}")


async def postpone_job(db: Connection, job_id: int, until: datetime) -> None:
    """Reschedule the job without counting an attempt."""
    await db.execute(
        t"""UPDATE outbox SET due_at = {until}, running_until = {until}, waiting_since = NULL, unfinished_runs = 0
            WHERE id = {job_id}"""
    )


async def record_job_failure(db: Connection, job_id: int, error: str, *, max_attempts: int) -> None:
    """Back off for attempts⁴ seconds (at most an hour), or mark the job as failed at `max_attempts`."""
    now = clock.get_now()
    jitter = uniform(0.8, 1)  # spreads the retries of jobs that failed together
    await db.execute(
        t"""UPDATE outbox SET attempts = attempts + 1, last_error = {error}, running_until = NULL,
                waiting_since = NULL, unfinished_runs = 0,
                due_at = {now}::timestamptz + make_interval(secs => least((attempts + 1) ^ 4, 3600) * {jitter}),
                failed_at = CASE WHEN attempts + 1 >= {max_attempts} THEN {now} END
            WHERE id = {job_id}"""
    )


async def retry_job(db: Connection, job_id: int) -> None:
    await db.execute(
        t"""UPDATE outbox
            SET failed_at = NULL, attempts = 0, running_until = NULL, waiting_since = NULL, due_at = {clock.get_now()}
            WHERE id = {job_id} AND attempts > 0"""
    )
