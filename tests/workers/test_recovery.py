"""An interrupted job runs again, a live one never runs twice at once, and a failed period is retried."""

import asyncio
from datetime import timedelta

import pytest
from arq.constants import in_progress_key_prefix
from redis.asyncio import Redis

from shop.context import open_context
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.errors import OutageCause, ServiceUnavailableError
from shop.core.tasks import run_background_tasks
from shop.events import outbox, schedule
from shop.events.backlog import retry_jobs
from shop.jobs import ExternalJob, PeriodicJob, RetryLaterError
from shop.ops.metrics import read_operational_metrics
from tests.support.jobs import run_jobs
from tests.support.sql import execute_sql, query_row, query_value
from tests.support.waiting import wait_until
from workers import registry
from workers.executor import MAX_INTERRUPTIONS, run_external_job
from workers.main import run_worker
from workers.scheduler import get_period_start, run_if_due

DAY = timedelta(days=1)


class BlockingJob:
    def __init__(self):
        self.start_count = 0
        self.release = asyncio.Event()

    async def run(self, _context, _job=None):
        self.start_count += 1
        await self.release.wait()

    async def wait_for_starts(self, expected_count):
        await wait_until(lambda: self.start_count == expected_count)


@pytest.fixture
async def other_context(config):
    """The context of a second worker process."""
    async with open_context(config) as context:
        yield context


@pytest.fixture
async def job(db, monkeypatch):
    job = BlockingJob()
    handler = ExternalJob("block", job.run, "files", timeout=timedelta(hours=1))
    monkeypatch.setitem(registry.EXTERNAL_JOBS, "block", handler)
    await db.execute_atomically(outbox.build_job_statement("block"))
    job.id = await query_value(db, "SELECT id FROM outbox")
    return job


async def run_periodic(context, run):
    periodic = PeriodicJob("nightly", run, interval=DAY)
    return await run_if_due(context, periodic, get_period_start(periodic, clock.get_now()))


async def test_a_live_job_is_not_started_twice_however_long_it_runs(context, other_context, db, job, move_clock):
    async with run_background_tasks(run_external_job(context, "block", job.id, 0)) as (task,):
        await job.wait_for_starts(1)
        move_clock(DAY)
        await asyncio.wait_for(asyncio.gather(run_jobs(context), run_jobs(other_context)), 60)
        assert (await read_operational_metrics(db)).outbox_lag_seconds == 0
        job.release.set()
        await task
    assert (job.start_count, await query_value(db, "SELECT count(*) FROM outbox")) == (1, 0)


async def test_a_running_job_is_not_reset_by_a_manual_retry(context, db, job):
    await execute_sql(db, "UPDATE outbox SET attempts = 1")
    async with run_background_tasks(run_external_job(context, "block", job.id, 1)):
        await job.wait_for_starts(1)
        assert await retry_jobs(db, SYSTEM) == 0
    assert await retry_jobs(db, SYSTEM) == 1


async def test_a_job_that_loses_its_lock_is_cancelled_and_runs_again(context, db, job):
    async with run_background_tasks(run_external_job(context, "block", job.id, 0)) as (task,):
        await job.wait_for_starts(1)
        await execute_sql(
            db,
            """SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
               WHERE locktype = 'advisory' AND datname = current_database()""",
        )
        await wait_until(task.done)
        task.result()
    assert await query_value(db, "SELECT attempts FROM outbox") == 0
    job.release.set()
    await run_jobs(context)
    assert (job.start_count, await query_value(db, "SELECT count(*) FROM outbox")) == (2, 0)


async def test_a_stopped_workers_job_is_taken_over_and_its_queue_key_is_short_lived(config, job):
    async with run_background_tasks(run_worker(config)), Redis.from_url(config.redis_url) as valkey:
        await job.wait_for_starts(1)
        assert await valkey.ttl(f"{in_progress_key_prefix}{job.id}:0") <= 5
    async with run_background_tasks(run_worker(config)):
        await job.wait_for_starts(2)


async def test_a_job_that_is_always_interrupted_backs_off(context, db, job):
    for start_count in range(1, MAX_INTERRUPTIONS + 1):
        async with run_background_tasks(run_external_job(context, "block", job.id, 0)):
            await job.wait_for_starts(start_count)
    await run_external_job(context, "block", job.id, 0)
    row = await query_row(db, "SELECT * FROM outbox")
    assert (row.attempts, row.last_error, row.unfinished_runs) == (1, "Interrupted 5 times in a row", 0)


async def test_lag_grows_while_claims_are_lost_and_excludes_planned_delays(context, db, job, monkeypatch):
    due_at = await query_value(db, "SELECT due_at FROM outbox")
    for seconds in (0, 60, 120):
        with clock.freeze_time(due_at + timedelta(seconds=seconds)):
            assert await outbox.claim_due_jobs(db, ["block"], 1)
            assert (await read_operational_metrics(db)).outbox_lag_seconds == seconds

    async def postpone_job(_context, _job):
        raise RetryLaterError(due_at + DAY)

    monkeypatch.setitem(registry.EXTERNAL_JOBS, "block", ExternalJob("block", postpone_job, "files"))
    await run_external_job(context, "block", job.id, 0)
    assert (await read_operational_metrics(db)).outbox_lag_seconds == 0
    with clock.freeze_time(due_at + DAY + timedelta(seconds=7)):
        assert (await read_operational_metrics(db)).outbox_lag_seconds == 7


async def test_a_failed_period_is_retried_with_backoff_until_it_succeeds_once(context, other_context):
    errors, run_seconds, start = (
        [ServiceUnavailableError(), RuntimeError(), ServiceUnavailableError()],
        [],
        clock.get_now(),
    )

    async def run_and_fail(_context):
        run_seconds.append((clock.get_now() - start).total_seconds())
        if errors:
            raise errors.pop()

    for seconds in range(20):
        with clock.freeze_time(start + timedelta(seconds=seconds)):
            await asyncio.gather(run_periodic(context, run_and_fail), run_periodic(other_context, run_and_fail))
    assert run_seconds == [0, 2, 6, 14]


async def test_an_interrupted_period_is_retried_but_a_running_one_is_not(context, other_context, move_clock):
    job = BlockingJob()
    async with run_background_tasks(run_periodic(context, job.run)):
        await job.wait_for_starts(1)
        move_clock(timedelta(hours=1))
        assert not await run_periodic(other_context, job.run)
    job.release.set()
    assert await run_periodic(other_context, job.run)
    assert await run_periodic(context, job.run)
    assert job.start_count == 2


async def test_a_periodic_job_that_keeps_failing_is_shown_with_its_cause(context, db, console, move_clock):
    async def run_and_fail(_context):
        raise ServiceUnavailableError(OutageCause.DATABASE_DISK_FULL)

    for _ in range(schedule.MIN_FAILING_ATTEMPTS):
        await run_periodic(context, run_and_fail)
        move_clock(timedelta(minutes=5))
    assert (await read_operational_metrics(db)).periodic_jobs_failing == 1
    assert "disk is full" in (await (await console()).get("/admin/integrations/jobs")).text
