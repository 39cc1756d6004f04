"""The console's exception handler. It makes no database query."""

from typing import Any
from urllib.parse import urlencode

from litestar import Request, Response
from litestar.exceptions import HTTPException

from admin.console.guard import CsrfError
from admin.console.request import CONSOLE_PATH, ConsoleRequest, get_http_status
from shop.core.errors import AppError
from shop.i18n import LazyText

_BAD_REQUEST_PAGE = (
    LazyText("That did not work"),
    LazyText("The request could not be read. Go back and try again."),
)
_PAGES = {
    403: (LazyText("This page is not for your role"), LazyText("Ask the owner if you need it.")),
    404: (LazyText("There is no such page"), LazyText("The address is mistyped, or what it showed is gone.")),
    413: (LazyText("That did not work"), LazyText("What you sent is too large.")),
    500: (
        LazyText("Something went wrong"),
        LazyText("The fault is ours, and it has been logged. Try again."),
    ),
    503: (
        LazyText("The shop is not answering"),
        LazyText("The shop cannot answer right now. Try again in a minute."),
    ),
}
_CSRF_MESSAGE = LazyText("This form is out of date, so nothing was changed. Go back, reload the page and try again.")


def render_error_page(http_request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    request = ConsoleRequest.from_connection(http_request)
    if isinstance(error, AppError):
        return _render_app_error(request, error)
    status = error.status_code if isinstance(error, HTTPException) else 500
    if isinstance(error, CsrfError):
        return _render_message(request, status, _BAD_REQUEST_PAGE[0], _CSRF_MESSAGE)
    if status == 401 and not request.is_background:
        next_url = request.build_url() if http_request.method == "GET" else request.referrer_path
        return request.redirect(
            "/admin/sign-in" + ("" if next_url == CONSOLE_PATH else f"?{urlencode({'next': next_url})}")
        )
    if status == 405 and http_request.method == "GET":
        # A rejected form is rendered at its action's URL, which a reload or Back then requests with GET.
        return request.redirect(request.sanitize_console_url(request.path.rpartition("/")[0]))
    if status == 403 and request.path == CONSOLE_PATH:
        return request.redirect(request.landing_path)
    return _render_message(request, status, *_PAGES.get(404 if status == 405 else status, _BAD_REQUEST_PAGE))


def _render_app_error(request: ConsoleRequest, error: AppError) -> Response[Any]:
    status = get_http_status(error.code)
    is_form_post = request.http.method == "POST" and "referer" in request.http.headers
    if is_form_post and status != 503 and not request.is_background:
        # After a conflict the form is not refilled, which would invite a resubmission.
        return request.redirect_back(error.message, "warn" if error.code == "conflict" else "bad")
    return _render_message(request, status, _PAGES.get(status, _BAD_REQUEST_PAGE)[0], error.message)


def _render_message(request: ConsoleRequest, status: int, title: LazyText, message: LazyText) -> Response[Any]:
    return request.render("error.html", status=status, title=title, message=message, code=status)
