"""The web application: the chat endpoint, the shoppers' pages, the console and the API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar import Litestar
from litestar.datastructures import State
from litestar.di import Provide
from litestar.exceptions import MethodNotAllowedException, NotFoundException

from admin.server.http.forwarding import ForwardingMiddleware
from admin.server.http.headers import add_security_headers
from admin.server.http.request_log import RequestLog, RequestObserver, add_request_observers, log_unexpected_error
from admin.server.not_found import handle_unmatched_route
from admin.server.routes import add_mcp_dispatch, build_routes
from mcp_channel.protocol.endpoint import McpEndpoint
from shop.context import AppContext, open_context
from shop.core.config import Config
from shop.core.tasks import run_supervised
from shop.limits.rate_limiter import RateLimiter
from shop.ops.readiness import ReadinessProbe
from shop.search.service import SearchService

STATEMENT_TIMEOUT_SECONDS = 10
PRIORITY_STATEMENT_TIMEOUT_SECONDS = (
    6  # just over the lock timeout, so that PostgreSQL aborts a blocked statement first
)
MAX_BODY_BYTES = 1024 * 1024  # upload routes override this


def create_app(config: Config) -> Litestar:
    routes = build_routes()
    request_log = RequestLog()
    observers: list[RequestObserver] = [request_log.record]
    if config.metrics_token:
        from admin.server.metrics import Metrics  # imported late: `serve` must first set PROMETHEUS_MULTIPROC_DIR

        metrics = Metrics(config.metrics_token)
        routes.append(metrics.build_route())
        observers.append(metrics.record)

    app = Litestar(
        routes,
        state=State({"config": config}),
        lifespan=[_run_lifespan],
        on_shutdown=[request_log.flush],
        dependencies={"context": Provide(_get_context), "search_service": Provide(_get_search_service)},
        openapi_config=None,
        logging_config=None,
        exception_handlers={
            NotFoundException: handle_unmatched_route,
            MethodNotAllowedException: handle_unmatched_route,
        },
        after_exception=[log_unexpected_error],
        request_max_body_size=MAX_BODY_BYTES,
    )
    # Wraps the router, because Litestar middleware does not run for a request that matches no route.
    handler = add_request_observers(add_security_headers(add_mcp_dispatch(app.asgi_handler, app.state)), observers)
    app.asgi_handler = ForwardingMiddleware(handler, config.trusted_proxies)
    return app


@asynccontextmanager
async def _run_lifespan(app: Litestar) -> AsyncIterator[None]:
    async with open_context(
        app.state.config,
        statement_timeout=STATEMENT_TIMEOUT_SECONDS,
        priority_statement_timeout=PRIORITY_STATEMENT_TIMEOUT_SECONDS,
    ) as context:
        search_service = SearchService(context)
        rate_limiter = RateLimiter(context.config.redis_url)
        endpoint = McpEndpoint(context, search_service, rate_limiter)
        app.state.update(
            context=context,
            search_service=search_service,
            mcp=endpoint,
            rate_limiter=rate_limiter,
            readiness=ReadinessProbe(),
        )
        async with (
            context.change_feed.run_in_background(),
            endpoint.run_in_background(),
            search_service.run_background_tasks(),
            run_supervised(rate_limiter.run_sync_loop),
        ):
            yield


async def _get_context(state: State) -> AppContext:
    context: AppContext = state.context
    return context


async def _get_search_service(state: State) -> SearchService:
    search_service: SearchService = state.search_service
    return search_service
