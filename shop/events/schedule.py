"""The state of periodic jobs and recurring alerts, kept in PostgreSQL so that workers share it."""

from datetime import datetime, timedelta

from shop.core import clock
from shop.db.connection import Connection
from shop.events.rows import ScheduledRunRow

WORKER_HEARTBEAT = "worker.heartbeat"
HEARTBEAT_TIMEOUT = timedelta(seconds=45)
MIN_FAILING_ATTEMPTS = 7  # about two minutes of retries


async def claim_scheduled_run(db: Connection, name: str, unless_since: datetime) -> bool:
    """Record a run of `name` and return True, unless one began at or after `unless_since`."""
    now = clock.get_now()
    row_count = await db.execute(
        t"""INSERT INTO scheduled_runs AS run (name, began_at) VALUES ({name}, {now}) ON CONFLICT (name)
            DO UPDATE SET began_at = {now} WHERE run.began_at IS NULL OR run.began_at < {unless_since}"""
    )
    return row_count == 1


async def read_run_state(db: Connection, name: str) -> ScheduledRunRow | None:
    return await db.fetch_optional(ScheduledRunRow, t"SELECT * FROM scheduled_runs WHERE name = {name}")


async def delete_run_state(db: Connection, name: str) -> None:
    await db.execute(t"DELETE FROM scheduled_runs WHERE name = {name}")


async def record_attempt(db: Connection, name: str, attempts: int, retry_at: datetime, error: str) -> None:
    """An empty `error` keeps the previous one."""
    await db.execute(
        t"""INSERT INTO scheduled_runs AS run (name, attempts, retry_at, last_error)
            VALUES ({name}, {attempts}, {retry_at}, {error})
            ON CONFLICT (name) DO UPDATE SET attempts = {attempts}, retry_at = {retry_at},
                last_error = coalesce(nullif({error}, ''), run.last_error)"""
    )


async def record_success(db: Connection, name: str, started_at: datetime) -> None:
    await db.execute(
        t"""UPDATE scheduled_runs SET began_at = {started_at}, attempts = 0, retry_at = NULL, last_error = ''
            WHERE name = {name}"""
    )


async def list_failing_periodic_jobs(db: Connection) -> list[ScheduledRunRow]:
    return await db.fetch_all(
        ScheduledRunRow, t"SELECT * FROM scheduled_runs WHERE attempts >= {MIN_FAILING_ATTEMPTS} ORDER BY name"
    )


async def is_worker_running(db: Connection) -> bool:
    since = clock.get_now() - HEARTBEAT_TIMEOUT
    return await db.has_rows(t"SELECT FROM scheduled_runs WHERE name = {WORKER_HEARTBEAT} AND began_at > {since}")
