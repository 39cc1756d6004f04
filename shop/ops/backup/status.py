"""The state of the nightly backups. It is in the database, since the files may be on the worker's host."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from shop.core import clock
from shop.db.connection import Connection, Row, Transaction
from shop.events.schedule import claim_scheduled_run, delete_run_state

BACKUP_HANDLER = "backup.make"
OVERDUE_AFTER = timedelta(hours=26)  # the daily period, plus time for a slow backup
_SUCCESS_RUN_NAME = "backup.succeeded"


@dataclass(frozen=True, slots=True)
class BackupStatus:
    succeeded_at: datetime | None
    error: str | None  # of the latest attempt, if it failed
    is_overdue: bool


class _BackupHistory(Row):
    succeeded_at: datetime | None
    first_event_at: datetime | None
    error: str | None


async def get_backup_status(db: Connection) -> BackupStatus:
    history = await db.fetch_one(
        _BackupHistory,
        t"""SELECT (SELECT began_at FROM scheduled_runs WHERE name = {_SUCCESS_RUN_NAME}) AS succeeded_at,
                (SELECT at FROM events ORDER BY id LIMIT 1) AS first_event_at,
                (SELECT last_error FROM outbox WHERE handler = {BACKUP_HANDLER} AND last_error <> ''
                 ORDER BY id DESC LIMIT 1) AS error""",
    )
    unprotected_since = history.succeeded_at or history.first_event_at or clock.get_now()
    return BackupStatus(history.succeeded_at, history.error, clock.get_now() - unprotected_since > OVERDUE_AFTER)


async def record_success(db: Transaction) -> None:
    await claim_scheduled_run(db, _SUCCESS_RUN_NAME, unless_since=clock.get_now())
    await db.execute(t"DELETE FROM outbox WHERE handler = {BACKUP_HANDLER} AND failed_at IS NOT NULL")


async def clear_last_success(db: Connection) -> None:
    """For a restored shop, whose earlier backups may have been lost with their disk."""
    await delete_run_state(db, _SUCCESS_RUN_NAME)
