"""Core fixtures: an isolated database, app and clock for each test, on real servers."""

import asyncio
import re
import socket
from ipaddress import ip_network

import pytest
import time_machine
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from redis.asyncio import Redis

from migrations.apply import migrate_database
from shop.context import open_context
from shop.core.tasks import run_background_tasks
from tests.support.calls import TEST_START_TIME
from tests.support.databases import clone_database
from tests.support.factories import configure_shop
from tests.support.serving import serve_app
from tests.support.waiting import WAIT_TIMEOUT_SECONDS, wait_until

pytest_plugins = [
    "tests.support.servers",
    "tests.support.browser",
    "tests.support.chat",
    "tests.support.console",
    "tests.support.fault_injection",
]

LOOPBACK = (ip_network("127.0.0.1"),)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
async def migrated_database(servers):
    async with clone_database(servers, "template0") as url:
        await asyncio.to_thread(migrate_database, url)
        yield re.search(r"test_[0-9a-f]{12}", url)[0]


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # asyncio does not set TCP_NODELAY on a socket that it did not open, which adds 40 ms to each response.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


@pytest.fixture
async def config(servers, migrated_database, listener, tmp_path):
    """Config of an empty, migrated database. Loopback is a trusted proxy, so tests can set X-Forwarded-For."""
    async with Redis.from_url(servers.redis_url) as valkey:
        await valkey.flushall()
    async with clone_database(servers, migrated_database) as database_url:
        yield servers.model_copy(
            update={
                "data_dir": tmp_path,
                "database_url": database_url,
                "public_url": f"http://127.0.0.1:{listener.getsockname()[1]}",
                "trusted_proxies": LOOPBACK,
            }
        )


@pytest.fixture
async def context(config):
    async with open_context(config) as context:
        yield context


@pytest.fixture
async def db(context):
    """A connection outside any transaction."""
    async with context.pool.acquire() as db:
        yield db


@pytest.fixture(scope="session")
def built_app(servers):
    """The app, shared because building routes is slow. Its state is recreated at each lifespan start."""
    from admin.server.app import create_app

    return create_app(servers.model_copy(update={"trusted_proxies": LOOPBACK}))


@pytest.fixture
def app(built_app, config):
    built_app.state.config = config
    return built_app


@pytest.fixture
async def server(app, config, context, listener):
    """Serve the app over HTTP in this process and yield its base URL."""
    async with serve_app(app, listener, proxy_headers=False, lifespan="on"):
        yield config.public_url


@pytest.fixture
def configure_server(context, app, server):
    """Like `configure_shop`, but also wait until the server has reloaded its settings."""

    async def configure_server(**changes):
        await configure_shop(context, **changes)
        await wait_until(lambda: app.state.context.settings.to_flat_dict() == context.settings.to_flat_dict())

    return configure_server


@pytest.fixture
async def worker(config):
    """The real worker, with arq and the schedule. For single steps, use tests.support.jobs.run_jobs."""
    from workers.main import run_worker

    async with run_background_tasks(run_worker(config)) as (task,):
        yield
        assert not task.done(), task.exception()


@pytest.fixture(autouse=True)
def extend_timeouts(monkeypatch):
    """Raise timeouts so that CPU contention is not reported as an outage."""
    for target in (
        "shop.db.pool.CONNECT_TIMEOUT_SECONDS",
        "shop.db.pool.ACQUIRE_TIMEOUT_SECONDS",
        "shop.db.change_feed.MAX_LAG_SECONDS",
        "admin.server.health.QUERY_TIMEOUT_SECONDS",
    ):
        monkeypatch.setattr(target, WAIT_TIMEOUT_SECONDS)


@pytest.fixture(autouse=True)
def move_clock():
    """Start each test, and its subprocesses, at TEST_START_TIME.

    `move_clock(timedelta or datetime)` moves this process's clock, which keeps running."""
    with time_machine.travel(TEST_START_TIME) as traveller:
        yield (
            lambda destination: (
                traveller.move_to(destination) if hasattr(destination, "year") else traveller.shift(destination)
            )
        )
