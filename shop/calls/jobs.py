"""Background jobs: synchronize call tasks with their orders, and delete expired phone leases."""

from datetime import timedelta

from shop.calls.leases import delete_expired_leases
from shop.calls.tasks import sync_call_tasks
from shop.context import AppContext
from shop.db.connection import Transaction
from shop.events.rows import JobRow
from shop.jobs import JobDefinition, PeriodicJob, TransactionalJob


async def sync_changed_orders(context: AppContext, db: Transaction, jobs: list[JobRow]) -> None:
    await sync_call_tasks(db, [job.payload["order_id"] for job in jobs])


async def purge_expired_leases(context: AppContext) -> None:
    async with context.pool.acquire() as db:
        await delete_expired_leases(db)


JOBS: list[JobDefinition] = [
    TransactionalJob("calls.sync", sync_changed_orders),
    PeriodicJob("calls.purge_claims", purge_expired_leases, interval=timedelta(minutes=10)),
]
