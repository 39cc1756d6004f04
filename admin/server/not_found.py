"""Renders the response to an unmatched route in the format of the channel that the path belongs to."""

from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException
from litestar.exceptions.responses import create_exception_response

from admin.console.errors import render_error_page
from admin.console.request import CONSOLE_PATH
from mcp_channel.pages.rendering import render_page, select_page_language
from shop.i18n import LazyText


def handle_unmatched_route(request: Request[Any, Any, Any], error: HTTPException) -> Response[Any]:
    if f"{request.scope['path']}/".startswith(f"{CONSOLE_PATH}/"):
        return render_error_page(request, error)
    if "text/html" in request.headers.get("accept", ""):
        context = request.app.state.context
        message = LazyText("The address is mistyped, or what it showed is gone.")
        return render_page(context, "message.html", select_page_language(request, context), status=404, message=message)
    return create_exception_response(request, error)
