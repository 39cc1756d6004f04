"""An ASGI app, served over HTTP in the test's own process, and a client for it."""

import asyncio
from contextlib import asynccontextmanager, nullcontext

import httpx
import uvicorn

from tests.support.waiting import WAIT_TIMEOUT_SECONDS, wait_until


def create_http_client(base_url="", **options):
    """Create a client without TLS verification, because loading CA certificates is slow."""
    return httpx.AsyncClient(base_url=base_url, timeout=WAIT_TIMEOUT_SECONDS, verify=False, **options)


@asynccontextmanager
async def serve_app(app, listener, **options):
    # The default 5 s keep-alive timeout races with httpx's 5 s connection reuse limit.
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_keep_alive=3600, **options))
    server.capture_signals = nullcontext  # signals belong to pytest
    server_task = asyncio.create_task(server.serve([listener]))
    await wait_until(lambda: server.started or server_task.done())
    assert server.started
    yield
    server.should_exit = True
    await server_task
