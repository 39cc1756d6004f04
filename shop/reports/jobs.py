"""Applies order changes periodically, so that a report request has few left to apply."""

from datetime import timedelta

from shop.context import AppContext
from shop.jobs import JobDefinition, PeriodicJob
from shop.reports.aggregation import update_aggregates


async def apply_order_changes(context: AppContext) -> None:
    async with context.pool.acquire() as db:
        await update_aggregates(db)


JOBS: list[JobDefinition] = [PeriodicJob("reports.count", apply_order_changes, interval=timedelta(seconds=10))]
