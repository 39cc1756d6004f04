"""Polling helpers for conditions that become true asynchronously."""

import asyncio
import inspect

from tests.support.sql import query_value

WAIT_TIMEOUT_SECONDS = 60  # only a failing test waits this long
POLL_INTERVAL_SECONDS = 0.02


async def wait_for_value(probe, predicate, seconds=WAIT_TIMEOUT_SECONDS):
    """Poll `probe` (sync or async) and return its first value that satisfies `predicate`.

    After `seconds`, raise TimeoutError with the last value."""
    last_result = "the probe never returned"
    try:
        async with asyncio.timeout(seconds) as timeout:
            while True:
                value = probe()
                if inspect.isawaitable(value):
                    value = await value
                if predicate(value):
                    return value
                last_result = f"last value: {value!r}"
                await asyncio.sleep(POLL_INTERVAL_SECONDS)
    except TimeoutError as error:
        if not timeout.expired():
            raise
        raise TimeoutError(f"Condition not met within {seconds} s; {last_result}") from error


async def wait_until(probe, seconds=WAIT_TIMEOUT_SECONDS):
    """Poll `probe` (sync or async) and return its first truthy value."""
    return await wait_for_value(probe, bool, seconds)


async def wait_for_lock_waiter(db):
    await wait_for_lock_waiters(db, 1)


async def wait_for_lock_waiters(db, session_count):
    sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    await wait_for_value(lambda: query_value(db, sql), lambda waiter_count: waiter_count >= session_count)
