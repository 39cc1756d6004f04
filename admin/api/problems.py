"""Error responses as problem+json (RFC 9457), and their OpenAPI descriptions."""

import logging
from collections import defaultdict
from http import HTTPStatus
from typing import Annotated, Any

import msgspec
from litestar import Request, Response
from litestar.exceptions import HTTPException, SerializationException, ValidationException
from litestar.openapi import ResponseSpec
from msgspec import Meta, Struct

from admin.api.request import get_requested_language
from admin.api.validation import UNREADABLE_REQUEST, convert_validation_exception
from shop.core.errors import AppError, DomainError
from shop.i18n import LazyText
from shop.limits.rate_limiter import TooManyRequestsError

PROBLEM_MEDIA_TYPE = "application/problem+json"
PATH_ERROR_CODES = ("invalid_argument", "not_found")
BODY_ERROR_CODES = ("invalid_argument", "malformed", "too_large")
_COMMON_ERROR_CODES = ("unauthorized", "forbidden", "rate_limited", "unavailable")
STATUS_BY_ERROR_CODE = {
    "malformed": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "order_not_found": 404,
    "method_not_allowed": 405,
    **dict.fromkeys(("conflict", "duplicate_order", "out_of_stock", "price_changed", "blocked"), 409),
    "too_large": 413,
    "rate_limited": 429,
    "internal": 500,
    "unavailable": 503,
}
# These internal codes only select a status; the public contract has one code for every invalid request.
_PUBLIC_CODES = {"malformed": "invalid_argument", "too_large": "invalid_argument"}
_FRAMEWORK_ERRORS = {
    400: ("malformed", UNREADABLE_REQUEST),
    404: ("not_found", LazyText("There is no such address. See /api/v1/docs.")),
    405: ("method_not_allowed", LazyText("This address does not take this method.")),
    413: ("too_large", LazyText("The body is larger than 1 MB.")),
}
_INTERNAL_ERROR = "internal", LazyText("The server failed. Its log has the details.")

log = logging.getLogger(__name__)


class Problem(Struct, omit_defaults=True):
    """A failure. Programs go by `code`; `detail` is for people, and says what to do next."""

    title: str
    status: int
    code: str
    detail: str
    field: Annotated[str | None, Meta(description="What was wrong, as in `items[0].quantity`.")] = None
    facts: Annotated[dict[str, Any], Meta(description="Such as `sku` and `available`.")] = {}


def describe_problems(*codes: str, is_get: bool = False) -> dict[int, ResponseSpec]:
    """Return a handler's `responses` for `codes` and for the error codes common to all handlers."""
    labels_by_status = defaultdict[int, list[str]](list)
    for code in dict.fromkeys((*_COMMON_ERROR_CODES, *codes)):
        labels_by_status[_get_http_status(code, is_get=is_get)].append(f"`{_PUBLIC_CODES.get(code, code)}`")
    return {
        status: ResponseSpec(
            Problem, generate_examples=False, description=", ".join(labels), media_type=PROBLEM_MEDIA_TYPE
        )
        for status, labels in labels_by_status.items()
    }


def build_problem_response(request: Request[Any, Any, Any], exception: Exception) -> Response[bytes]:
    headers = {"cache-control": "no-store"}
    match exception:
        case AppError():
            error = exception
        case ValidationException():
            error = convert_validation_exception(request, exception)
        case SerializationException():
            error = DomainError(*_FRAMEWORK_ERRORS[400])
        case HTTPException() if exception.status_code in _FRAMEWORK_ERRORS:
            error = DomainError(*_FRAMEWORK_ERRORS[exception.status_code])
            headers |= exception.headers or {}
        case _:
            log.error("Unhandled exception in an API request", exc_info=exception)
            error = DomainError(*_INTERNAL_ERROR)
    status = _get_http_status(error.code, is_get=request.method == "GET")
    if status == HTTPStatus.UNAUTHORIZED:
        headers["www-authenticate"] = "Bearer"
    if status == HTTPStatus.SERVICE_UNAVAILABLE or isinstance(error, TooManyRequestsError):
        headers["retry-after"] = "60"
    code = _PUBLIC_CODES.get(error.code, error.code)
    detail = error.message.translate(get_requested_language(request) or "en")
    problem = Problem(HTTPStatus(status).phrase, status, code, detail, error.field, error.details)
    return Response(msgspec.json.encode(problem), status_code=status, media_type=PROBLEM_MEDIA_TYPE, headers=headers)


def _get_http_status(code: str, *, is_get: bool) -> int:
    """An unknown product is 404 if the path names it, and 422 if the body does."""
    return 404 if is_get and code == "product_not_found" else STATUS_BY_ERROR_CODE.get(code, 422)
