"""The liveness and readiness endpoints."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from litestar import Response, Router, route
from litestar.datastructures import State
from litestar.di import NamedDependency

from shop.context import AppContext
from shop.core.errors import ServiceUnavailableError
from shop.db.connection import Connection
from shop.ops.readiness import ReadinessProbe

QUERY_TIMEOUT_SECONDS = 2


async def query_with_timeout[T](context: AppContext, query: Callable[[Connection], Awaitable[T]]) -> T | None:
    """Return None if PostgreSQL is unavailable, or does not respond within QUERY_TIMEOUT_SECONDS."""

    async def run_query() -> T | None:
        with suppress(ServiceUnavailableError):
            async with context.pool.acquire() as db:
                return await query(db)
        return None

    # The task is not cancelled: cancelling a query waits for the unresponsive server.
    done, _ = await asyncio.wait([asyncio.create_task(run_query())], timeout=QUERY_TIMEOUT_SECONDS)
    return done.pop().result() if done else None


@route("/healthz", http_method=["GET", "HEAD"])
async def show_liveness() -> dict[str, str]:
    return {"status": "alive"}


@route("/readyz", http_method=["GET", "HEAD"])
async def show_readiness(context: NamedDependency[AppContext], state: State) -> Response[dict[str, str]]:
    """Only PostgreSQL is checked, because orders are accepted while Valkey or the worker is down."""
    probe: ReadinessProbe = state.readiness
    if cause := await probe.find_outage(context, QUERY_TIMEOUT_SECONDS):
        return Response({"status": "unavailable", "reason": cause.value}, status_code=503)
    return Response({"status": "ready"})


def create_health_router() -> Router:
    return Router("/", route_handlers=[show_liveness, show_readiness], response_headers={"cache-control": "no-store"})
