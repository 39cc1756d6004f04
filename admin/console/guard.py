"""The guard of every console route: session, permission and, for writes, the CSRF token."""

from collections.abc import Sequence
from typing import Any

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from admin.console.forms import FormData
from admin.console.request import ConsoleRequest
from admin.console.section import Section
from shop.db.connection import Connection
from shop.staff.sessions import authenticate_session


class CsrfError(PermissionDeniedException):
    pass


async def authorize_request(
    sections: Sequence[Section[ConsoleRequest]],
    connection: ASGIConnection[Any, Any, Any, Any],
    handler: BaseRouteHandler,
) -> None:
    request, permission = ConsoleRequest.from_connection(connection), handler.opt["permission"]
    request.sections = sections
    is_write = request.http.method not in {"GET", "HEAD", "OPTIONS"}
    if request.token:
        async with request.context.pool.acquire() as db:
            request.current_member = await authenticate_session(db, request.token)
            if request.current_member and not is_write and not request.is_background:
                await load_navigation_state(db, request)
    if permission != "public":
        if request.current_member is None:
            raise NotAuthorizedException
        if not request.has_permission(permission):
            raise PermissionDeniedException
    if is_write:  # the body is read only after authorization, so anonymous clients cannot upload
        request.form = FormData((await request.http.form()).multi_items())
        if not request.has_valid_csrf_token():
            raise CsrfError


async def load_navigation_state(db: Connection, request: ConsoleRequest) -> None:
    """Set `request.counts` and `request.banners`."""
    request.counts = {entry.path: await entry.count(db, request) for entry in request.nav if entry.count}
    banners = [await build_banner(db, request) for section in request.sections for build_banner in section.banners]
    request.banners = [banner for banner in banners if banner]
