"""Runs outbox jobs and records their outcomes."""

import asyncio
from contextlib import suppress

from shop.context import AppContext
from shop.core.errors import ServiceUnavailableError
from shop.events import outbox
from shop.jobs import ExternalJob, JobFailedError, RetryLaterError
from workers.failures import report_failure
from workers.registry import EXTERNAL_JOBS, TRANSACTIONAL_JOBS

# After this many interrupted runs in a row the attempt counts as failed: the job may be what kills the worker.
MAX_INTERRUPTIONS = 5


async def run_batches(context: AppContext, batches: dict[str, list[int]]) -> None:
    for handler_name, job_ids in batches.items():
        with suppress(ServiceUnavailableError):  # the rows remain, and the relay claims them again
            await _run_batch(context, handler_name, job_ids)


async def run_external_job(context: AppContext, handler_name: str, job_id: int, attempts: int) -> None:
    with suppress(ServiceUnavailableError):
        async with context.pool.session_locks.try_lock(outbox.build_lock_name(job_id)) as is_locked:
            if is_locked:
                await _run_locked_job(context, EXTERNAL_JOBS[handler_name], job_id, attempts)


async def _run_locked_job(context: AppContext, handler: ExternalJob, job_id: int, attempts: int) -> None:
    async with context.pool.acquire() as db:
        job = await outbox.start_run(db, job_id, attempts)
    if job is None:
        return
    try:
        if job.unfinished_runs > MAX_INTERRUPTIONS:
            raise JobFailedError(f"Interrupted {MAX_INTERRUPTIONS} times in a row")
        async with asyncio.timeout(handler.timeout.total_seconds()):
            await handler.run(context, job)
    except Exception as error:
        await _record_error(context, handler.name, job_id, error, handler.max_attempts)
    else:
        async with context.pool.acquire() as db:
            await outbox.finish_job(db, job_id)


async def _run_batch(context: AppContext, handler_name: str, job_ids: list[int]) -> None:
    handler = TRANSACTIONAL_JOBS[handler_name]
    try:
        async with context.priority_pool.begin() as db:
            if jobs := await outbox.consume_jobs(db, job_ids):
                await handler.run(context, db, jobs)
    except ServiceUnavailableError:
        raise
    except Exception as error:
        if len(job_ids) == 1:
            await _record_error(context, handler_name, job_ids[0], error, handler.max_attempts)
            return
        for job_id in job_ids:  # isolate the failing job from the rest of the batch
            await _run_batch(context, handler_name, [job_id])


async def _record_error(context: AppContext, handler: str, job_id: int, error: Exception, max_attempts: int) -> None:
    async with context.pool.acquire() as db:
        if isinstance(error, RetryLaterError):
            await outbox.postpone_job(db, job_id, error.until)
            return
        reason = report_failure(f"Job {job_id} ({handler})", error)
        is_final = isinstance(error, JobFailedError) and error.is_final
        await outbox.record_job_failure(db, job_id, reason, max_attempts=0 if is_final else max_attempts)
