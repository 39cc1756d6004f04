"""The router of the shopper-facing pages."""

from litestar import Response, Router

from mcp_channel.pages import public
from mcp_channel.pages.assets import serve_asset
from mcp_channel.pages.confirm import handle_confirm_page
from mcp_channel.pages.rendering import PageRequest, render_page, select_page_language
from mcp_channel.pages.track import handle_tracking_page
from shop.core.errors import AppError


def create_pages_router() -> Router:
    return Router(
        "/",
        route_handlers=[
            handle_confirm_page,
            handle_tracking_page,
            serve_asset,
            public.show_home,
            public.show_product,
            public.show_support,
            public.show_terms,
            public.show_privacy,
            public.show_domain_challenge,
        ],
        exception_handlers={AppError: _render_error_page},
        include_in_schema=False,
    )


def _render_error_page(request: PageRequest, error: AppError) -> Response[str]:
    context = request.app.state.context
    status = {"unavailable": 503, "product_not_found": 404, "invalid_argument": 404}.get(error.code, 409)
    return render_page(
        context, "message.html", select_page_language(request, context), status=status, message=error.message
    )
