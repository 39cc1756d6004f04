"""Periodic maintenance of test orders, checkouts and quotas."""

from datetime import timedelta

from shop.context import AppContext
from shop.jobs import JobDefinition, PeriodicJob
from shop.limits.quotas import delete_expired_quotas
from shop.orders.checkout.store import purge_expired_checkouts
from shop.orders.reviewer_orders import advance_test_orders, prune_test_orders


async def maintain_test_orders(context: AppContext) -> None:
    async with context.pool.acquire() as db:
        await prune_test_orders(db)
        await advance_test_orders(db)


async def purge_expired_rows(context: AppContext) -> None:
    async with context.pool.acquire() as db:
        await purge_expired_checkouts(db)
        await delete_expired_quotas(db)


JOBS: list[JobDefinition] = [
    PeriodicJob("orders.tend_test_orders", maintain_test_orders, interval=timedelta(seconds=10)),
    PeriodicJob("orders.purge", purge_expired_rows, interval=timedelta(minutes=1)),
]
