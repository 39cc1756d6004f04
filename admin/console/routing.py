"""Route decorators. Paths are relative to /admin, and every route declares its permission."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, Literal, get_type_hints

from litestar import Request, Response, get, post
from litestar.handlers import HTTPRouteHandler

from admin.console.request import ConsoleRequest
from shop.staff.roles import Permission

Access = Permission | Literal["public"]
ConsoleResponse = Response[Any]
_Decorator = Callable[[Callable[..., Any]], HTTPRouteHandler]


def declare_page(path: str | list[str], permission: Access, **options: Any) -> _Decorator:
    """Declare a GET route. Its handler must not change state."""
    return lambda handler: get(path, opt={"permission": permission}, **options)(_wrap_handler(handler))


def declare_action(path: str | list[str], permission: Access, **options: Any) -> _Decorator:
    """Declare a POST route. Its CSRF token is checked before the handler runs."""
    return lambda handler: post(path, opt={"permission": permission}, status_code=200, **options)(
        _wrap_handler(handler)
    )


def _wrap_handler[R](handler: Callable[..., Awaitable[R]]) -> Callable[..., Awaitable[R]]:
    """Litestar fills the `request` parameter with its own class; handlers take a ConsoleRequest."""

    @wraps(handler)
    async def call_handler(request: Request[Any, Any, Any], **parameters: object) -> R:
        return await handler(ConsoleRequest.from_connection(request), **parameters)

    call_handler.__annotations__ = get_type_hints(handler, include_extras=True) | {"request": Request}
    return call_handler
