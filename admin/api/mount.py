"""Mounts the API as a separate application, so that routing errors are also problem+json."""

from functools import cache
from typing import Any

from litestar import Litestar, asgi
from litestar.types import Receive, Scope, Send

from admin.api import BASE_PATH


@asgi(BASE_PATH, is_mount=True, copy_scope=False)
async def forward_to_api(scope: Scope, receive: Receive, send: Send) -> None:
    server_state = scope["litestar_app"].state
    state = {"context": server_state.context, "rate_limiter": server_state.rate_limiter}
    api_scope: Any = {**scope, "path": BASE_PATH + scope["path"], "path_template": BASE_PATH, "state": state}
    try:
        await _get_application()(api_scope, receive, send)
    finally:
        scope["path_template"] = api_scope["path_template"]  # for the request log


@cache
def _get_application() -> Litestar:
    """Built on first use: it imports the importer, and most shops have no API key."""
    from admin.api.app import create_api

    return create_api()
