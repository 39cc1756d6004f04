"""The routes of all channels."""

from collections.abc import Awaitable

from litestar.datastructures import State
from litestar.types import ASGIApp, ControllerRouterHandler, Receive, Scope, Send

from admin.api.mount import forward_to_api
from admin.console.app import create_console_router
from admin.server.health import create_health_router
from admin.server.media import serve_media
from mcp_channel.pages.routes import create_pages_router


def build_routes() -> list[ControllerRouterHandler]:
    return [create_pages_router(), create_console_router(), forward_to_api, serve_media, create_health_router()]


def add_mcp_dispatch(router: ASGIApp, state: State) -> ASGIApp:
    """Dispatch `/mcp` before the router: it is most of the traffic and uses no Litestar feature."""

    def dispatch_request(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["path"] not in ("/mcp", "/mcp/"):
            return router(scope, receive, send)
        scope["path_template"] = "/mcp"
        response: Awaitable[None] = state["mcp"](scope, receive, send)
        return response

    return dispatch_request
