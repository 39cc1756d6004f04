"""Relays due outbox rows to arq. This also recovers lost jobs, whose rows become due again."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from arq import ArqRedis

from shop.context import AppContext
from shop.core.errors import ServiceUnavailableError
from shop.events import outbox
from workers.executor import run_batches
from workers.queues import VALKEY_ERRORS, enqueue_batches, enqueue_external_job
from workers.registry import EXTERNAL_JOBS, TRANSACTIONAL_JOBS

BATCH_SIZE = 500
POLL_INTERVAL_SECONDS = 0.5


async def claim_due_batches(context: AppContext) -> dict[str, list[int]]:
    async with context.priority_pool.acquire() as db:
        jobs = await outbox.claim_due_jobs(db, list(TRANSACTIONAL_JOBS), BATCH_SIZE)
    batches: dict[str, list[int]] = {}
    for job in jobs:
        batches.setdefault(job.handler, []).append(job.id)
    return batches


async def relay_transactional_jobs(context: AppContext, valkey: ArqRedis) -> None:
    while batches := await claim_due_batches(context):
        try:
            await enqueue_batches(valkey, batches)
        except VALKEY_ERRORS:
            await run_batches(context, batches)  # call tasks need not wait for Valkey
        if sum(map(len, batches.values())) < BATCH_SIZE:
            return


async def relay_external_jobs(context: AppContext, valkey: ArqRedis) -> None:
    for queue in {handler.queue for handler in EXTERNAL_JOBS.values()}:
        names = [name for name, handler in EXTERNAL_JOBS.items() if handler.queue == queue]
        async with context.priority_pool.acquire() as db:
            jobs = await outbox.claim_due_jobs(db, names, BATCH_SIZE // 5)
        for job in jobs:
            await enqueue_external_job(valkey, job.handler, job.id, job.attempts)


async def run_poll_loop(poll: Callable[[], Awaitable[None]]) -> None:
    while True:
        with suppress(ServiceUnavailableError, *VALKEY_ERRORS):
            await poll()
        await asyncio.sleep(POLL_INTERVAL_SECONDS)
