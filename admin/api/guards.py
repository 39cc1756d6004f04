"""Litestar guards. They run before the parameters and the body are validated."""

from typing import Any

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from litestar.params import QueryParameter

from admin.api.validation import UNKNOWN_FIELD, build_field_error
from shop.api_access.keys import authenticate_api_key
from shop.context import AppContext
from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.i18n import LazyText
from shop.limits.rate_limiter import TooManyRequestsError
from shop.orders.clients import HOST_REQUEST_FACTOR, identify_client

SECURITY_SCHEME = "key"

type HttpConnection = ASGIConnection[Any, Any, Any, Any]


def require_scope(scope: str) -> list[dict[str, list[str]]]:
    """Return a handler's `security`, which OpenAPI publishes and `authorize_request` enforces."""
    return [{SECURITY_SCHEME: [scope]}]


async def authorize_request(connection: HttpConnection, _: BaseRouteHandler) -> None:
    if connection.scope.get("method") == "OPTIONS":  # Litestar's generated handler, which only lists the methods
        return
    (scope,) = connection.route_handler.security[0][SECURITY_SCHEME]
    context: AppContext = connection.state.context
    client = identify_client(context, connection.client.host if connection.client else "")
    _check_rate_limit(connection, f"address:{client.address_hash or client.network_hash}")  # also counts invalid keys
    scheme, _separator, token = connection.headers.get("authorization", "").partition(" ")
    key = None
    if scheme.lower() == "bearer":
        async with context.priority_pool.acquire() as db:
            key = await authenticate_api_key(db, token.strip())
    if key is None:
        raise DomainError("unauthorized", LazyText("Send a working API key as “Authorization: Bearer KEY”."))
    if scope not in key.scopes:
        raise DomainError("forbidden", LazyText("This key lacks the scope {scope}.", scope=scope))
    _check_rate_limit(connection, f"key:{key.id}")
    connection.scope["user"] = Actor("api", key.id)


async def reject_unknown_query_parameters(connection: HttpConnection, handler: BaseRouteHandler) -> None:
    parameters = handler.parsed_fn_signature.parameters
    for name in connection.query_params:
        if name not in parameters or not isinstance(parameters[name].kwarg_definition, QueryParameter):
            raise build_field_error(name, UNKNOWN_FIELD)


def _check_rate_limit(connection: HttpConnection, subject: str) -> None:
    """A website sends requests for many shoppers, so it gets the rate limit of an AI host."""
    max_per_minute = connection.state.context.settings.limits.requests_per_ip_per_minute * HOST_REQUEST_FACTOR
    if not connection.state.rate_limiter.try_acquire(f"api:{subject}", max_per_minute):
        raise TooManyRequestsError
