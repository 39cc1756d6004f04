"""Nightly backups, of which the newest `backup.keep_nightly` are retained."""

import asyncio
from datetime import timedelta
from pathlib import Path

from shop.context import AppContext
from shop.core import clock
from shop.core.disk import MEGABYTE
from shop.core.private_files import TEMPORARY_SUFFIX, create_private_directory
from shop.events import outbox
from shop.events.rows import JobRow
from shop.i18n import LazyText
from shop.jobs import ExternalJob, JobFailedError
from shop.ops.backup.create import create_backup
from shop.ops.backup.disk_reserve import DiskReserveError, get_reserve_bytes
from shop.ops.backup.introspection import find_tables_with_data
from shop.ops.backup.status import BACKUP_HANDLER, record_success

NIGHTLY_FILE_PATTERN = "naqd-nightly-*.zip"


async def enqueue_backup(context: AppContext) -> None:
    """Ensure that one backup job is pending. The outbox retries a failed or interrupted backup."""
    if not context.settings.backup.keep_nightly:
        return
    async with context.pool.acquire() as db:
        job = await db.fetch_optional(JobRow, t"SELECT * FROM outbox WHERE handler = {BACKUP_HANDLER} ORDER BY id DESC")
        if job is None:
            await db.execute_atomically(outbox.build_job_statement(BACKUP_HANDLER))
        elif job.failed_at:
            await outbox.retry_job(db, job.id)


async def run_backup_job(context: AppContext, _job: JobRow) -> None:
    directory = context.config.backup_dir or context.config.data_dir / "backups"
    if not (keep_count := context.settings.backup.keep_nightly):
        return
    async with context.pool.acquire() as db:
        is_empty = not await find_tables_with_data(db)
    try:
        # An empty shop beside existing backups is awaiting a restore, and must not rotate them out.
        if is_empty and any(directory.glob(NIGHTLY_FILE_PATTERN)):
            return
        await _rotate_backups(context, directory, keep_count)
    except OSError as error:
        raise JobFailedError(_describe_error(error, directory).translate(context.settings.shop.language)) from error
    async with context.pool.begin() as db:
        await record_success(db)


async def _rotate_backups(context: AppContext, directory: Path, keep_count: int) -> None:
    """Older backups are deleted only after the new one is complete and on disk."""
    create_private_directory(directory)
    await asyncio.to_thread(_delete_temporary_files, directory)
    file = directory / NIGHTLY_FILE_PATTERN.replace("*", f"{clock.to_local_time(clock.get_now()):%Y-%m-%d-%H%M}")
    await create_backup(context.config, file, reserve_bytes=get_reserve_bytes(directory))
    await asyncio.to_thread(_delete_old_backups, file, keep_count)


def _describe_error(error: OSError, directory: Path) -> LazyText:
    if isinstance(error, DiskReserveError):
        return LazyText(
            "A backup in {directory} would leave less than {megabytes} MB free. "
            "Free some space, or set NAQD_BACKUP_DIR to another disk.",
            directory=str(directory),
            megabytes=error.reserve_bytes // MEGABYTE,
        )
    return LazyText(
        "Cannot write a backup into {directory} ({reason}).", directory=str(directory), reason=error.strerror
    )


def _delete_temporary_files(directory: Path) -> None:
    for file in list(directory.glob(f".{NIGHTLY_FILE_PATTERN}.*{TEMPORARY_SUFFIX}")):
        file.unlink(missing_ok=True)


def _delete_old_backups(new_file: Path, keep_count: int) -> None:
    """`new_file` is always kept, even if a wrong clock gave other files later names."""
    other_files = sorted(set(new_file.parent.glob(NIGHTLY_FILE_PATTERN)) - {new_file}, reverse=True)
    for file in other_files[keep_count - 1 :]:
        file.unlink(missing_ok=True)


BACKUP_JOB = ExternalJob(BACKUP_HANDLER, run_backup_job, queue="files", timeout=timedelta(hours=1), max_attempts=8)
