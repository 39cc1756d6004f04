"""The main function of a worker process."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

import uvloop

from shop.core.config import Config
from workers.main import run_worker


def run_worker_process(config: Config, report_ready: Callable[[], None]) -> None:
    async def run_until_sigterm() -> None:
        # A cancelled job rolls back, and its outbox row is claimed again.
        worker_task = asyncio.create_task(run_worker(config))
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, worker_task.cancel)
        report_ready()
        with suppress(asyncio.CancelledError):
            await worker_task

    uvloop.run(run_until_sigterm())
