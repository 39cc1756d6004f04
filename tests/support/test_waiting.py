import asyncio

import pytest

from tests.support.waiting import wait_for_value, wait_until


async def test_a_timeout_reports_the_last_value():
    with pytest.raises(TimeoutError, match=r"last value: \['queued'\]"):
        await wait_for_value(lambda: ["queued"], lambda states: "done" in states, seconds=0)


async def test_a_timeout_reports_a_probe_that_never_returned():
    with pytest.raises(TimeoutError, match="never returned"):
        await wait_until(asyncio.Event().wait, seconds=0)


async def test_a_timeout_raised_by_the_probe_propagates_unchanged():
    def raise_timeout():
        raise TimeoutError("from the probe")

    with pytest.raises(TimeoutError, match=r"^from the probe$"):
        await wait_until(raise_timeout)
