"""Downloads imported pictures and videos into the media store."""

import asyncio
from datetime import datetime, timedelta

from shop.context import AppContext
from shop.core import clock
from shop.core.errors import DomainError
from shop.db.connection import Connection, Row
from shop.db.statements import Statement
from shop.events.outbox import build_job_statement
from shop.http.download import TransientDownloadError, download_file
from shop.i18n import LANGUAGES
from shop.media.store import MAX_PICTURE_MEGABYTES, MAX_VIDEO_MEGABYTES, MediaStore

FETCH_MEDIA = "catalog.fetch_media"
MAX_CONCURRENT_DOWNLOADS = 6
FETCH_BATCH_SIZE = 24
FETCH_BATCH_TIMEOUT = timedelta(minutes=3)
RETRY_DELAYS = (timedelta(minutes=1), timedelta(minutes=15))

_HAS_FAILED_SQL = t"key IS NULL AND fetch_at IS NULL"


class UnfetchedCounts(Row):
    pending_count: int
    failed_count: int  # with no retry scheduled


class FailedFetchRow(Row):
    id: int
    product_id: int
    names: dict[str, str]
    source_url: str
    failure: dict[str, str]


class _ClaimedMediaRow(Row):
    id: int
    kind: str
    source_url: str
    attempts: int


def build_fetch_job_statement() -> Statement:
    return build_job_statement(FETCH_MEDIA)


async def fetch_media_batch(context: AppContext) -> datetime | None:
    """Fetch one batch of due media, cover pictures first. Return when the next is due, or None if none is pending."""
    now = clock.get_now()
    async with context.pool.acquire() as db:
        items = await db.fetch_all(
            _ClaimedMediaRow,
            t"""UPDATE product_media SET fetch_at = {now + FETCH_BATCH_TIMEOUT} WHERE id = ANY(ARRAY(
                    SELECT id FROM product_media WHERE key IS NULL AND fetch_at <= {now}
                    ORDER BY position, id LIMIT {FETCH_BATCH_SIZE:literal} FOR UPDATE SKIP LOCKED))
                RETURNING id, kind, source_url, attempts""",
        )
    semaphore, encoding_lock = asyncio.Semaphore(MAX_CONCURRENT_DOWNLOADS), asyncio.Lock()

    async def fetch_with_semaphore(item: _ClaimedMediaRow) -> None:
        async with semaphore:
            await _fetch_item(context, item, encoding_lock)

    async with asyncio.TaskGroup() as group:
        for item in items:
            group.create_task(fetch_with_semaphore(item))
    if len(items) == FETCH_BATCH_SIZE:
        return now
    async with context.pool.acquire() as db:
        return await db.fetch_optional_value(datetime, t"SELECT min(fetch_at) FROM product_media WHERE key IS NULL")


async def count_unfetched_media(db: Connection) -> UnfetchedCounts:
    return await db.fetch_one(
        UnfetchedCounts,
        t"""SELECT count(fetch_at) AS pending_count, count(*) - count(fetch_at) AS failed_count
            FROM product_media WHERE key IS NULL""",
    )


async def list_failed_fetches(db: Connection, after_id: int, limit: int) -> list[FailedFetchRow]:
    return await db.fetch_all(
        FailedFetchRow,
        t"""SELECT m.id, product_id, names, source_url, failure
            FROM product_media m JOIN products p ON p.id = product_id
            WHERE {_HAS_FAILED_SQL:sql} AND m.id > {after_id} ORDER BY m.id LIMIT {limit}""",
    )


async def retry_failed_fetches(db: Connection) -> None:
    await db.execute_atomically(
        Statement(t"UPDATE product_media SET fetch_at = {clock.get_now()}, attempts = 0 WHERE {_HAS_FAILED_SQL:sql}"),
        build_fetch_job_statement(),
    )


async def delete_failed_fetches(db: Connection) -> None:
    await db.execute(t"DELETE FROM product_media WHERE {_HAS_FAILED_SQL:sql}")


async def _fetch_item(context: AppContext, item: _ClaimedMediaRow, encoding_lock: asyncio.Lock) -> None:
    store, is_video = MediaStore(context.config.media_dir), item.kind == "video"
    key, retry_at, failure = None, None, {}
    try:
        data = await download_file(item.source_url, MAX_VIDEO_MEGABYTES if is_video else MAX_PICTURE_MEGABYTES)
        async with encoding_lock:  # a decoded picture can occupy 200 MB
            key = await asyncio.to_thread(store.add_video if is_video else store.add_picture, data)
    except DomainError as error:
        failure = {language: error.message.translate(language) for language in LANGUAGES}
        if isinstance(error, TransientDownloadError) and item.attempts < len(RETRY_DELAYS):
            retry_at = clock.get_now() + RETRY_DELAYS[item.attempts]
    async with context.pool.acquire() as db:
        await db.execute(
            t"""UPDATE product_media SET key = {key}, fetch_at = {retry_at}, failure = {failure},
                    attempts = attempts + 1
                WHERE id = {item.id}"""
        )
