"""arq queues between the relay and the workers. Valkey holds nothing that the outbox cannot enqueue again."""

import asyncio
import logging
import sys
from contextlib import suppress
from time import monotonic
from typing import Any

import msgspec
from arq import ArqRedis, Worker, func
from arq.constants import in_progress_key_prefix
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from shop.context import AppContext
from shop.core.tasks import cancel_tasks
from workers.executor import run_batches, run_external_job
from workers.registry import EXTERNAL_JOBS

MAIN_QUEUE = "main"
VALKEY_ERRORS = (RedisError, OSError)
_RECONNECT_SECONDS = 1
_IN_PROGRESS_TTL_SECONDS = 4
_RENEW_SECONDS = 1

log = logging.getLogger(__name__)


class _RenewingWorker(Worker):
    """Renews short in-progress keys. arq's own outlive a killed worker by the whole job timeout.

    If a key expires under a live job, the duplicate that another worker starts fails to take the job's lock.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.in_progress_timeout_s = _IN_PROGRESS_TTL_SECONDS
        self._renewed_at = monotonic()

    async def start_jobs(self, job_ids: list[bytes]) -> None:
        # arq tracks its tasks by job id, so a second start would overwrite the first.
        await super().start_jobs([job_id for job_id in job_ids if job_id.decode() not in self.tasks])

    async def heart_beat(self) -> None:
        await super().heart_beat()
        if monotonic() - self._renewed_at >= _RENEW_SECONDS:
            self._renewed_at = monotonic()
            for job_id in self.tasks:
                await self.pool.expire(in_progress_key_prefix + job_id, _IN_PROGRESS_TTL_SECONDS)


def connect_valkey(redis_url: str) -> ArqRedis:
    pool = ConnectionPool.from_url(redis_url, socket_timeout=2, socket_connect_timeout=1)
    # JSON, since arq's default, pickle, would let whoever can write to Valkey run code here.
    return ArqRedis(pool, job_serializer=msgspec.json.encode, job_deserializer=msgspec.json.decode)


async def enqueue_batches(valkey: ArqRedis, batches: dict[str, list[int]]) -> None:
    await valkey.enqueue_job("run", batches, _queue_name=_get_queue_key(MAIN_QUEUE))


async def enqueue_external_job(valkey: ArqRedis, handler: str, job_id: int, attempts: int) -> None:
    """Enqueue one attempt. arq rejects a job id that is already queued, so a backlog is not duplicated."""
    queue = _get_queue_key(EXTERNAL_JOBS[handler].queue)
    await valkey.enqueue_job("run", handler, job_id, attempts, _queue_name=queue, _job_id=f"{job_id}:{attempts}")


async def run_queue_worker(context: AppContext, valkey: ArqRedis, queue: str) -> None:
    is_main = queue == MAIN_QUEUE
    timeouts = [handler.timeout.total_seconds() for handler in EXTERNAL_JOBS.values() if handler.queue == queue]

    async def run_job(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        await (run_batches(context, *args) if is_main else run_external_job(context, *args))

    while True:
        worker = _RenewingWorker(
            [func(run_job, name="run")],
            queue_name=_get_queue_key(queue),
            redis_pool=valkey,
            job_serializer=valkey.job_serializer,
            job_deserializer=valkey.job_deserializer,
            handle_signals=False,
            max_jobs=4,
            job_timeout=max(timeouts, default=60) + 10,
            keep_result=0,
            max_tries=sys.maxsize,  # an interrupted job keeps its queue position; the outbox counts attempts
            poll_delay=0.025 if is_main else 0.25,
            log_results=False,
        )
        try:
            await worker.main()
        except VALKEY_ERRORS:
            log.warning("The %s queue cannot reach Valkey", queue)
            await asyncio.gather(_wait_until_reachable(valkey), *worker.tasks.values(), return_exceptions=True)
        finally:
            await cancel_tasks(list(worker.tasks.values()))


async def _wait_until_reachable(valkey: ArqRedis) -> None:
    while True:
        await asyncio.sleep(_RECONNECT_SECONDS)
        with suppress(*VALKEY_ERRORS):
            await valkey.ping()
            return


def _get_queue_key(queue: str) -> str:
    return f"naqd:queue:{queue}"
