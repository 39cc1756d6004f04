"""The console, assembled from its sections."""

from functools import partial
from typing import get_args

from litestar import Router
from litestar.exceptions import ImproperlyConfiguredException
from litestar.handlers import HTTPRouteHandler

from admin.console.account.section import SECTION as ACCOUNT
from admin.console.ai.section import SECTION as AI
from admin.console.assets import serve_static_file
from admin.console.audit.section import SECTION as AUDIT
from admin.console.calls.section import SECTION as CALLS
from admin.console.catalog.section import SECTION as CATALOG
from admin.console.customers.section import SECTION as CUSTOMERS
from admin.console.delivery.section import SECTION as DELIVERY
from admin.console.errors import render_error_page
from admin.console.guard import authorize_request
from admin.console.home.section import SECTION as HOME
from admin.console.integrations.section import SECTION as INTEGRATIONS
from admin.console.orders.section import SECTION as ORDERS
from admin.console.preview.section import SECTION as PREVIEW
from admin.console.reports.section import SECTION as REPORTS
from admin.console.request import CONSOLE_PATH, ConsoleRequest
from admin.console.search.section import SECTION as SEARCH
from admin.console.section import Section
from admin.console.settings.section import SECTION as SETTINGS
from admin.console.setup.section import SECTION as SETUP
from admin.console.staff.section import SECTION as STAFF
from shop.staff.roles import Permission

SECTIONS: list[Section[ConsoleRequest]] = [
    ACCOUNT, AI, AUDIT, CALLS, CATALOG, CUSTOMERS, DELIVERY, HOME,
    INTEGRATIONS, ORDERS, PREVIEW, REPORTS, SEARCH, SETTINGS, SETUP, STAFF,
]  # fmt: skip


def create_console_router() -> Router:
    routes = [route for section in SECTIONS for route in section.routes]
    return Router(
        CONSOLE_PATH,
        route_handlers=[serve_static_file, create_guarded_router(routes)],
        exception_handlers={Exception: render_error_page},
        include_in_schema=False,
    )


def create_guarded_router(routes: list[HTTPRouteHandler]) -> Router:
    for route in routes:
        if route.opt.get("permission") not in {*get_args(Permission), "public"}:
            raise ImproperlyConfiguredException(f"The console route {route} names no known permission.")
    return Router("/", route_handlers=routes, guards=[partial(authorize_request, SECTIONS)])
