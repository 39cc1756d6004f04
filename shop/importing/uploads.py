"""Console imports: the web process stores the file, and the worker previews and applies it."""

import asyncio
import shutil
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from secrets import token_hex
from typing import IO

import msgspec

from shop.catalog.suspicious_prices import PriceReview, require_price_acceptance
from shop.context import AppContext
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, NotFoundError
from shop.core.private_files import create_private_directory, write_private_file
from shop.core.tasks import run_supervised
from shop.db.connection import Connection, Row, Transaction
from shop.db.statements import Statement, build_insert, build_update
from shop.events.outbox import build_job_statement
from shop.i18n import LANGUAGES
from shop.importing.importer import ImportOptions, import_file
from shop.importing.report import ImportIssue, ImportReport, sort_issues
from shop.importing.rows import UploadRow

RUN_UPLOAD_JOB = "importing.run"
_PREVIEW_LIFETIME = timedelta(days=1)
_RETENTION_PERIOD = timedelta(days=90)
_MAX_STORED_ITEM_COUNT = 500
_ACTIVE_STATES = ("checking", "applying")


class RecentUpload(Row):
    id: str
    file_name: str
    state: str
    created_at: datetime


async def receive_upload(
    context: AppContext, actor: Actor, file_name: str, file: IO[bytes], options: ImportOptions
) -> str:
    upload_id = token_hex(12)
    await asyncio.to_thread(_save_file, file, _get_upload_path(context, upload_id))
    async with context.pool.acquire() as db:
        await db.execute_atomically(
            build_insert(
                "uploads",
                id=upload_id,
                file_name=file_name,
                state="checking",
                choices=options,
                staff_id=actor.id,
                created_at=clock.get_now(),
            ),
            build_job_statement(RUN_UPLOAD_JOB, upload_id=upload_id),
        )
    return upload_id


async def get_upload(db: Connection, upload_id: str) -> UploadRow:
    upload = await db.fetch_optional(UploadRow, t"SELECT * FROM uploads WHERE id = {upload_id}")
    if upload is None:
        raise NotFoundError
    return upload


async def list_recent_uploads(db: Connection) -> list[RecentUpload]:
    query = t"SELECT id, file_name, state, created_at FROM uploads ORDER BY created_at DESC LIMIT 10"
    return await db.fetch_all(RecentUpload, query)


def get_import_options(upload: UploadRow) -> ImportOptions:
    return msgspec.convert(upload.choices, ImportOptions)


async def restart_preview(db: Connection, upload_id: str, options: ImportOptions) -> None:
    query = t"""UPDATE uploads SET state = 'checking', progress = 0, choices = {options}
                WHERE id = {upload_id} AND state IN ('ready', 'refused')"""
    guard = Statement(query, error_if_no_rows=ConcurrentUpdateError())
    await db.execute_atomically(guard, build_job_statement(RUN_UPLOAD_JOB, upload_id=upload_id))


def get_price_review(upload: UploadRow) -> PriceReview | None:
    review: PriceReview | None = msgspec.convert(upload.report.get("price_review"), PriceReview | None)
    return review


async def apply_upload(db: Transaction, actor: Actor, upload_id: str, accepted_price_digest: str = "") -> None:
    """Enqueue the import once. The worker compares the digest again, with the prices stored at that time."""
    query = t"SELECT * FROM uploads WHERE id = {upload_id} AND state = 'ready' FOR UPDATE"
    if (upload := await db.fetch_optional(UploadRow, query)) is None:
        return
    review = get_price_review(upload)
    if accepted_price_digest and review is None:
        raise ConcurrentUpdateError
    require_price_acceptance(review, accepted_price_digest)
    options = replace(get_import_options(upload), accepted_price_digest=accepted_price_digest)
    await db.execute_atomically(
        build_update("uploads", upload_id, state="applying", progress=0, staff_id=actor.id, choices=options),
        build_job_statement(RUN_UPLOAD_JOB, upload_id=upload_id),
    )


async def run_upload(context: AppContext, upload_id: str) -> None:
    async with context.pool.acquire() as db:
        upload = await get_upload(db, upload_id)
    if upload.state not in _ACTIVE_STATES:
        return
    path, progress = _get_upload_path(context, upload_id), _ProgressRecorder(context, upload_id)
    options = replace(get_import_options(upload), dry_run=upload.state == "checking")

    def build_result_statement(report: ImportReport) -> Statement:
        state = "refused" if report.errors else "ready" if options.dry_run else "done"
        if report.needs_only_price_acceptance:
            state = "ready"
        return build_update("uploads", upload_id, state=state, report=_serialize_report(report))

    data, actor = await asyncio.to_thread(path.read_bytes), Actor("staff", upload.staff_id)
    async with run_supervised(progress.run_save_loop):
        report = await import_file(context, actor, data, options, progress.set_fraction, build_result_statement)
    if not (options.dry_run or report.errors):
        path.unlink(missing_ok=True)


async def mark_upload_failed(context: AppContext, upload_id: str) -> None:
    async with context.pool.acquire() as db:
        await db.execute(
            t"UPDATE uploads SET state = 'failed' WHERE id = {upload_id} AND state = ANY({_ACTIVE_STATES})"
        )


async def prune_uploads(context: AppContext) -> None:
    now = clock.get_now()
    async with context.pool.acquire() as db:
        expired_ids = await db.fetch_column(
            str,
            t"""UPDATE uploads SET state = 'expired'
                WHERE state NOT IN ('done', 'expired') AND created_at < {now - _PREVIEW_LIFETIME} RETURNING id""",
        )
        await db.execute(t"DELETE FROM uploads WHERE created_at < {now - _RETENTION_PERIOD}")
    for upload_id in expired_ids:
        _get_upload_path(context, upload_id).unlink(missing_ok=True)


class _ProgressRecorder:
    """Saves progress on a separate connection, because the import's writes are invisible until it commits."""

    def __init__(self, context: AppContext, upload_id: str) -> None:
        self._context, self._upload_id, self._percent = context, upload_id, 0

    def set_fraction(self, fraction: float) -> None:
        self._percent = int(fraction * 100)

    async def run_save_loop(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            async with self._context.pool.acquire() as db:
                await db.execute(
                    t"""UPDATE uploads SET progress = {self._percent}
                        WHERE id = (SELECT id FROM uploads WHERE id = {self._upload_id} FOR UPDATE SKIP LOCKED)"""
                )


def _serialize_report(report: ImportReport) -> dict[str, object]:
    def serialize_issues(issues: list[ImportIssue]) -> dict[str, object]:
        first_issues = sort_issues(issues)[:_MAX_STORED_ITEM_COUNT]
        items = [
            {"row": issue.row} | {code: issue.format_message(code) for code in LANGUAGES} for issue in first_issues
        ]
        return {"count": len(issues), "first": items}

    return {
        **vars(report),
        "untracked": {"count": len(report.untracked), "first": report.untracked[:_MAX_STORED_ITEM_COUNT]},
        "errors": serialize_issues([issue for issue in report.errors if not issue.is_question]),
        "warnings": serialize_issues(report.warnings),
    }


def _get_upload_path(context: AppContext, upload_id: str) -> Path:
    return context.config.media_dir / "uploads" / upload_id  # web and worker processes always share media_dir


def _save_file(file: IO[bytes], path: Path) -> None:
    create_private_directory(path.parent)
    with write_private_file(path) as destination:
        shutil.copyfileobj(file, destination)
