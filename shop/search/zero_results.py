"""Records shoppers' queries that returned no results, for the console's report."""

import asyncio
import re
from collections import Counter
from contextlib import suppress
from datetime import timedelta

from shop.core import clock
from shop.core.errors import ServiceUnavailableError
from shop.core.text import normalize_text, sanitize_text
from shop.db.connection import Connection
from shop.db.pool import ConnectionPool
from shop.search.rows import ZeroResultQueryRow

FLUSH_INTERVAL_SECONDS = 1
MAX_PENDING_QUERY_COUNT = 200
MAX_STORED_QUERY_COUNT = 2000
RETENTION_PERIOD = timedelta(days=90)
MAX_PHRASE_LENGTH = 80

# Seven nearby digits may be a phone or card number; an @ may be an email address or a username.
_PERSONAL_DATA = re.compile(r"\d(?:[\W_]{0,3}\d){6}|@")


class ZeroResultRecorder:
    """Buffers counts in memory, so that a search never waits for the database."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._pending: Counter[str] = Counter()

    def record(self, query: str) -> None:
        has_capacity = query in self._pending or len(self._pending) < MAX_PENDING_QUERY_COUNT
        if has_capacity and len(query) <= MAX_PHRASE_LENGTH:
            self._pending[query] += 1

    async def run_flush_loop(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_INTERVAL_SECONDS)
            with suppress(ServiceUnavailableError):
                await self.flush()

    async def flush(self) -> None:
        pending, self._pending = self._pending, Counter()
        counts: Counter[str] = Counter()
        queries = {}
        for raw_query, count in pending.items():
            query = sanitize_text(raw_query, max_length=MAX_PHRASE_LENGTH)
            if (key := normalize_text(query)) and not _PERSONAL_DATA.search(f"{query} | {key}"):
                counts[key] += count
                queries[key] = query
        if keys := sorted(counts):  # a consistent row lock order prevents deadlocks between processes
            async with self._pool.acquire() as db:
                await _upsert_counts(db, keys, [queries[key] for key in keys], [counts[key] for key in keys])


async def _upsert_counts(db: Connection, keys: list[str], queries: list[str], counts: list[int]) -> None:
    await db.execute(
        t"""INSERT INTO search_misses AS stored (key, query, times, last_at)
            SELECT *, {clock.get_now()} FROM unnest({keys}::text[], {queries}::text[], {counts}::integer[])
            ON CONFLICT (key) DO UPDATE
            SET times = least(stored.times + excluded.times, 1000000000), last_at = excluded.last_at"""
    )
    await db.execute(
        t"""DELETE FROM search_misses WHERE key IN (
                SELECT key FROM search_misses ORDER BY times DESC, last_at DESC OFFSET {MAX_STORED_QUERY_COUNT})"""
    )


async def list_zero_result_queries(db: Connection, limit: int) -> list[ZeroResultQueryRow]:
    return await db.fetch_all(
        ZeroResultQueryRow, t"SELECT * FROM search_misses ORDER BY times DESC, last_at DESC, key LIMIT {limit}"
    )


async def delete_zero_result_query(db: Connection, query: str) -> None:
    await db.execute(t"DELETE FROM search_misses WHERE key = {normalize_text(query)}")


async def delete_expired_queries(db: Connection) -> None:
    await db.execute(t"DELETE FROM search_misses WHERE last_at < {clock.get_now() - RETENTION_PERIOD}")
