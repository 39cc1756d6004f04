"""Runs periodic jobs. A worker that starts in the middle of a period runs that period's job."""

import asyncio
from contextlib import suppress
from datetime import date, datetime, timedelta

from shop.context import AppContext
from shop.core import clock
from shop.core.errors import ServiceUnavailableError
from shop.events import schedule
from shop.jobs import PeriodicJob
from workers.failures import report_failure

_EPOCH = clock.combine_local_datetime(date(2024, 1, 1))
_MAX_POLL_SECONDS = 5
_MAX_RETRY_DELAY = timedelta(hours=1)


async def _do_nothing(_context: AppContext) -> None:
    """The recorded run is the heartbeat."""


HEARTBEAT = PeriodicJob(schedule.WORKER_HEARTBEAT, _do_nothing, interval=timedelta(seconds=10))


def get_period_start(job: PeriodicJob, timestamp: datetime) -> datetime:
    return timestamp - (timestamp - _EPOCH - job.offset) % job.interval


async def run_schedule_loop(context: AppContext, job: PeriodicJob) -> None:
    completed_period = None
    while True:
        if (period := get_period_start(job, clock.get_now())) != completed_period:
            with suppress(ServiceUnavailableError):
                if await run_if_due(context, job, period):
                    completed_period = period
        await asyncio.sleep(min(job.interval.total_seconds() / 10, _MAX_POLL_SECONDS))


async def run_if_due(context: AppContext, job: PeriodicJob, period: datetime) -> bool:
    """Run `job` unless it is done, running or backing off. Return whether `period` is known to be done."""
    async with context.pool.session_locks.try_lock(f"periodic {job.name}") as is_locked:
        if not is_locked:
            return False
        started_at = clock.get_now()
        async with context.pool.acquire() as db:
            state = await schedule.read_run_state(db, job.name)
            if state and state.began_at and state.began_at >= period:
                return True
            if state and state.retry_at and state.retry_at > started_at:
                return False
            attempts = state.attempts + 1 if state else 1
            delay = min(timedelta(seconds=2 ** min(attempts, 12)), job.interval, _MAX_RETRY_DELAY)
            # Recorded before the run, so that a job which kills its worker also backs off.
            await schedule.record_attempt(db, job.name, attempts, started_at + delay, "")
        try:
            await job.run(context)
        except Exception as error:
            reason = report_failure(f"The periodic job {job.name}", error)
            async with context.pool.acquire() as db:
                await schedule.record_attempt(db, job.name, attempts, clock.get_now() + delay, reason)
            return False
        async with context.pool.acquire() as db:
            await schedule.record_success(db, job.name, started_at)
        return True
