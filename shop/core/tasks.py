"""Background tasks scoped to an `async with` block."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from time import monotonic
from typing import Any

MIN_RESTART_SECONDS = 0.5
MAX_RESTART_SECONDS = 30

log = logging.getLogger(__name__)


def run_supervised(*loops: Callable[[], Awaitable[object]]) -> AbstractAsyncContextManager[object]:
    """Run each loop for the duration of the block. One that raises is logged and restarted with backoff."""
    return run_background_tasks(*map(_restart_on_error, loops))


@asynccontextmanager
async def run_background_tasks(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Run each coroutine once, logging its failure. An endless loop belongs in `run_supervised`."""
    tasks = [asyncio.create_task(job) for job in jobs]
    for task in tasks:
        task.add_done_callback(_log_failure)
    try:
        yield tasks
    finally:
        await cancel_tasks(tasks)


async def cancel_tasks(tasks: list[asyncio.Task[Any]]) -> None:
    # Cancelled until they stop: a library's timeout can swallow one cancellation.
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=1)


async def _restart_on_error(loop: Callable[[], Awaitable[object]]) -> None:
    name = getattr(loop, "func", loop).__qualname__  # `func` unwraps a partial
    delay = MIN_RESTART_SECONDS
    while True:
        started_at = monotonic()
        try:
            await loop()
            return
        except Exception:
            if monotonic() - started_at > MAX_RESTART_SECONDS:
                delay = MIN_RESTART_SECONDS
            log.exception("The background loop %s failed; restarting it in %s s", name, delay)
        await asyncio.sleep(delay)
        delay = min(delay * 2, MAX_RESTART_SECONDS)


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("A background task failed", exc_info=error)
