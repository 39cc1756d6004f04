"""Periodic jobs of the search package."""

from datetime import timedelta

from shop.context import AppContext
from shop.jobs import JobDefinition, PeriodicJob
from shop.search.zero_results import delete_expired_queries


async def prune_zero_result_queries(context: AppContext) -> None:
    async with context.pool.acquire() as db:
        await delete_expired_queries(db)


JOBS: list[JobDefinition] = [
    PeriodicJob("search.prune_misses", prune_zero_result_queries, timedelta(days=1), timedelta(hours=4))
]
