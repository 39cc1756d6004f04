"""A fixed-window request rate limiter. Each process counts in memory and synchronizes through Valkey.

A request never waits for Valkey. While Valkey is down, each process enforces the limit on its own counts.
"""

import asyncio
from collections import Counter
from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

from shop.core import clock
from shop.core.errors import DomainError
from shop.i18n import LazyText

SYNC_INTERVAL_SECONDS = 0.25


class TooManyRequestsError(DomainError):
    def __init__(self) -> None:
        super().__init__("rate_limited", LazyText("Too many requests. Wait a minute."))


class RateLimiter:
    def __init__(self, redis_url: str) -> None:
        self._redis_url = redis_url
        self._minute = 0
        self._counts: Counter[str] = Counter()
        self._unsynced_counts: Counter[str] = Counter()

    def try_acquire(self, key: str, limit_per_minute: int) -> bool:
        minute = int(clock.get_now().timestamp()) // 60
        if minute != self._minute:
            self._minute, self._counts, self._unsynced_counts = minute, Counter(), Counter()
        if self._counts[key] >= limit_per_minute:
            return False
        self._counts[key] += 1
        self._unsynced_counts[key] += 1
        return True

    async def run_sync_loop(self) -> None:
        async with Redis.from_url(self._redis_url, socket_timeout=1, socket_connect_timeout=1) as valkey:
            while True:
                await asyncio.sleep(SYNC_INTERVAL_SECONDS)
                with suppress(RedisError, OSError):
                    await self._sync_counts(valkey)

    async def _sync_counts(self, valkey: Redis) -> None:
        counts, increments, self._unsynced_counts = self._counts, self._unsynced_counts, Counter()
        if not increments:
            return
        hash_key = f"naqd:requests:{self._minute}"
        pipeline = valkey.pipeline(transaction=False)
        for key, count in increments.items():
            pipeline.hincrby(hash_key, key, count)
        pipeline.expire(hash_key, 120)
        totals = await pipeline.execute()
        for key, total in zip(increments, totals, strict=False):
            counts[key] = max(counts[key], total + self._unsynced_counts[key])
