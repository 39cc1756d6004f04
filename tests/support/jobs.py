"""Runs outbox jobs inline."""

from shop.events import outbox
from workers.executor import run_batches, run_external_job
from workers.registry import EXTERNAL_JOBS
from workers.relay import claim_due_batches


async def run_jobs(context):
    """Do all the outbox work that is due, as the worker would, but now and without arq."""
    while True:
        await run_batches(context, batches := await claim_due_batches(context))
        async with context.pool.acquire() as db:
            external_jobs = await outbox.claim_due_jobs(db, list(EXTERNAL_JOBS), 100)
        for job in external_jobs:
            await run_external_job(context, job.handler, job.id, job.attempts)
        if not batches and not external_jobs:
            return
