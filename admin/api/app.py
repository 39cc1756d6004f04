"""Builds the API's Litestar application."""

from litestar import Litestar, Router
from litestar.datastructures import CacheControlHeader

from admin.api import BASE_PATH, catalog, orders, placement, statuses
from admin.api.guards import authorize_request
from admin.api.openapi import ApiOperation, StructSchemaPlugin, build_openapi_config
from admin.api.problems import build_problem_response
from admin.api.request import ApiRequest
from admin.api.sms_reports import receive_sms_report

MAX_BODY_BYTES = 1024 * 1024
# Public contract: a handler's name is its operationId, a Struct's name is its component name, and the
# docstrings of both are published.
HANDLERS = [
    catalog.list_products,
    catalog.get_product,
    catalog.update_variants,
    catalog.list_regions,
    placement.quote_order,
    placement.create_order,
    orders.list_orders,
    orders.get_order,
    statuses.change_status,
    statuses.list_couriers,
]


def create_api() -> Litestar:
    for handler in HANDLERS:
        handler.operation_class = ApiOperation  # Litestar has no router-level setting for it
    authenticated_router = Router(
        "/",
        route_handlers=HANDLERS,
        guards=[authorize_request],
        request_class=ApiRequest,
        cache_control=CacheControlHeader(no_store=True),
    )
    return Litestar(
        [authenticated_router, receive_sms_report],
        path=BASE_PATH,
        exception_handlers={Exception: build_problem_response},
        openapi_config=build_openapi_config(),
        plugins=[StructSchemaPlugin()],
        logging_config=None,
        request_max_body_size=MAX_BODY_BYTES,
    )
