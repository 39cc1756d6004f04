"""pytest options that inject delays to expose race conditions in tests."""

import asyncio
import random
from functools import wraps

import pytest
from playwright.async_api import Keyboard, Locator, Page
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

from shop.db.change_feed import ChangeFeed
from shop.db.connection import Connection

# Class: (methods to delay before and after each call, probability, maximum delay in seconds).
LATENCY_TARGETS = {
    Connection: (["_send"], 0.02, 0.05),
    RequestResponseCycle: (["run_asgi", "send"], 0.1, 0.3),
    Page: (["goto", "evaluate"], 0.2, 0.5),
    Locator: (["click", "fill", "press"], 0.2, 0.5),
    Keyboard: (["press", "type"], 0.2, 0.5),
}


def pytest_addoption(parser):
    parser.addoption("--delay-notifications", type=float, metavar="SECONDS", help="delay change feed notifications")
    parser.addoption(
        "--inject-latency", type=int, metavar="SEED", help="delay queries, responses and browser input at random"
    )


@pytest.fixture(autouse=True)
def delay_notifications(request, monkeypatch):
    if seconds := request.config.getoption("--delay-notifications"):
        build_listener = ChangeFeed._build_listener

        def build_delayed_listener(feed, subscriber):
            listener = build_listener(feed, subscriber)
            return lambda *notification: asyncio.get_running_loop().call_later(seconds, listener, *notification)

        monkeypatch.setattr(ChangeFeed, "_build_listener", build_delayed_listener)


@pytest.fixture(autouse=True)
def inject_latency(request, monkeypatch):
    if (seed := request.config.getoption("--inject-latency")) is not None:
        rng = random.Random(f"{seed} {request.node.nodeid}")
        for owner, (names, probability, max_seconds) in LATENCY_TARGETS.items():
            for name in names:
                monkeypatch.setattr(
                    owner, name, _wrap_with_latency(getattr(owner, name), rng, probability, max_seconds)
                )


def _wrap_with_latency(method, rng, probability, max_seconds):
    async def sleep_randomly():
        if rng.random() < probability:
            await asyncio.sleep(rng.uniform(0, max_seconds))

    @wraps(method)
    async def call_with_latency(*arguments, **options):
        await sleep_randomly()
        result = await method(*arguments, **options)
        await sleep_randomly()
        return result

    return call_with_latency
