"""Counts the AI channel's rejections by day and error code."""

import asyncio
from collections import Counter
from contextlib import suppress
from datetime import date

from shop.core import clock
from shop.core.errors import ServiceUnavailableError
from shop.db.connection import Connection
from shop.db.pool import ConnectionPool

FLUSH_INTERVAL_SECONDS = 1


class RejectionCounter:
    """Buffers counts in memory, so that the write rate does not grow with the rejection rate."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._pending_counts: Counter[tuple[date, str]] = Counter()

    def record_rejection(self, code: str) -> None:
        self._pending_counts[clock.get_today(), code] += 1

    async def run_flush_loop(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_INTERVAL_SECONDS)
            with suppress(ServiceUnavailableError):
                await self._flush_counts()

    async def _flush_counts(self) -> None:
        for (day, code), count in list(self._pending_counts.items()):
            async with self._pool.acquire() as db:
                await db.execute(
                    t"""INSERT INTO refusal_counts AS stored (day, code, count) VALUES ({day}, {code}, {count})
                        ON CONFLICT (day, code) DO UPDATE SET count = stored.count + {count}"""
                )
            self._pending_counts -= Counter({(day, code): count})


async def count_rejections_since(db: Connection, day: date) -> dict[str, int]:
    query = t"SELECT code, sum(count)::bigint FROM refusal_counts WHERE day >= {day} GROUP BY code ORDER BY 2 DESC"
    return await db.fetch_dict(str, int, query)
