"""The outbox loses no job and isolates failing ones."""

import asyncio
from datetime import timedelta

import pytest

from shop.core import clock
from shop.core.tasks import run_background_tasks
from shop.db.statements import build_insert
from shop.events import outbox
from shop.events.schedule import is_worker_running
from shop.jobs import ExternalJob, JobFailedError, PeriodicJob, RetryLaterError, TransactionalJob
from shop.ops.consistency import run_consistency_checks
from tests.support.factories import add_order, add_product
from tests.support.jobs import run_jobs
from tests.support.sql import query_row, query_rows, query_value
from tests.support.waiting import wait_until
from workers import registry, scheduler
from workers.executor import run_batches
from workers.main import run_worker
from workers.relay import claim_due_batches

OPEN_TASK_COUNT_SQL = "SELECT count(*) FROM call_tasks WHERE closed_at IS NULL"


@pytest.fixture
def register_job(monkeypatch):
    def register_job(definition):
        handlers = registry.TRANSACTIONAL_JOBS if isinstance(definition, TransactionalJob) else registry.EXTERNAL_JOBS
        monkeypatch.setitem(handlers, definition.name, definition)

    return register_job


async def test_the_worker_turns_an_order_into_a_call_task(context, db, worker):
    await add_product(context)
    await add_order(context)
    await wait_until(lambda: query_value(db, OPEN_TASK_COUNT_SQL))
    await wait_until(lambda: query_value(db, "SELECT count(*) = 0 FROM outbox"))
    await wait_until(lambda: is_worker_running(db))
    assert await run_consistency_checks(context.pool) == []


async def test_call_tasks_are_made_while_valkey_is_down(context, db, config, tmp_path):
    await add_product(context)
    await add_order(context)
    async with run_background_tasks(run_worker(config.model_copy(update={"redis_url": f"unix://{tmp_path}/none"}))):
        assert await wait_until(lambda: query_value(db, OPEN_TASK_COUNT_SQL)) == 1


async def test_lost_job_is_reclaimed_and_duplicates_create_one_task(context, db, move_clock):
    await add_product(context)
    await add_order(context)
    with clock.freeze_time(clock.get_now()):
        lost_batches = await claim_due_batches(context)
        assert await claim_due_batches(context) == {}
    move_clock(outbox.VISIBILITY_TIMEOUT)
    assert await claim_due_batches(context) == lost_batches
    await asyncio.gather(run_batches(context, lost_batches), run_batches(context, lost_batches))
    assert await query_value(db, "SELECT count(*) FROM call_tasks") == 1


async def test_failing_job_is_retried_alone_up_to_max_attempts_and_blocks_no_other(
    context, db, register_job, move_clock
):
    async def record_batch(context, db, jobs):
        for job in jobs:
            await db.execute_atomically(build_insert("shop_secrets", name=f"done {12 // job.payload['n']}", value=""))

    register_job(TransactionalJob("note", record_batch, max_attempts=2))
    await db.execute_atomically(*(outbox.build_job_statement("note", n=n) for n in [1, 0, 2]))
    for _ in range(3):
        await run_jobs(context)
        move_clock(timedelta(hours=1))
    assert await query_value(db, "SELECT count(*) FROM shop_secrets WHERE name LIKE 'done%'") == 2
    (failing_job,) = await query_rows(db, "SELECT * FROM outbox")
    assert (failing_job.attempts, failing_job.last_error, bool(failing_job.failed_at)) == (2, "ZeroDivisionError", True)


async def test_retry_delays_are_jittered(db):
    with clock.freeze_time(now := clock.get_now()):
        await db.execute_atomically(*(outbox.build_job_statement("send") for _ in range(20)))
        for job in await query_rows(db, "UPDATE outbox SET attempts = 10 RETURNING id"):
            await outbox.record_job_failure(db, job.id, "Down", max_attempts=90)
    delays = {job.due_at - now for job in await query_rows(db, "SELECT due_at FROM outbox")}
    assert len(delays) > 10
    assert timedelta(minutes=48) <= min(delays) < max(delays) <= timedelta(hours=1)


async def test_external_job_can_be_postponed_fail_and_be_retried_manually(context, db, register_job, move_clock):
    errors = [RetryLaterError(clock.get_now() + timedelta(hours=1)), JobFailedError("Refused", is_final=True)]

    async def run_job(context, job):
        if errors:
            raise errors.pop(0)

    register_job(ExternalJob("send", run_job, "sms"))
    await db.execute_atomically(outbox.build_job_statement("send"))
    await run_jobs(context)
    assert (len(errors), await query_value(db, "SELECT attempts FROM outbox")) == (1, 0)
    move_clock(timedelta(hours=2))
    await run_jobs(context)
    job = await query_row(db, "SELECT * FROM outbox WHERE failed_at IS NOT NULL")
    assert job.last_error == "Refused"
    await outbox.retry_job(db, job.id)
    await run_jobs(context)
    assert await query_value(db, "SELECT count(*) FROM outbox") == 0


async def test_a_provider_that_hangs_delays_no_call_task(context, db, config, register_job):
    hanging = []

    async def block_forever(context, job):
        hanging.append(job.id)
        await asyncio.Event().wait()

    register_job(ExternalJob("hang", block_forever, "sms"))
    await add_product(context)
    await db.execute_atomically(*(outbox.build_job_statement("hang") for _ in range(30)))
    async with run_background_tasks(run_worker(config)):
        await wait_until(lambda: len(hanging) >= 4)
        await add_order(context)
        assert await wait_until(lambda: query_value(db, OPEN_TASK_COUNT_SQL)) == 1


async def test_several_workers_run_a_periodic_job_once_in_each_period(context):
    runs = []

    async def record_run(context):
        runs.append(clock.get_now())

    nightly = PeriodicJob("nightly", record_run, interval=timedelta(days=1), offset=timedelta(hours=3))
    three_in_the_morning = clock.combine_local_datetime(clock.get_today()) + timedelta(hours=3)
    for hours in [0, 1, 23, 24]:
        with clock.freeze_time(three_in_the_morning + timedelta(hours=hours)):
            period = scheduler.get_period_start(nightly, clock.get_now())
            await asyncio.gather(*(scheduler.run_if_due(context, nightly, period) for _ in range(3)))
    assert runs == [three_in_the_morning, three_in_the_morning + timedelta(days=1)]
