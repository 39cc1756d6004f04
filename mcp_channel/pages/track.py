"""The tracking page: an order's timeline, and cancellation until an operator confirms the order."""

from litestar import Response
from litestar.di import NamedDependency
from litestar.params import FromPath

from mcp_channel.pages.methods import get_head_or_post
from mcp_channel.pages.rendering import PageRequest, render_page, select_page_language
from shop.context import AppContext
from shop.i18n import LazyText
from shop.orders.public_status import read_public_status
from shop.orders.tracking import cancel_order_by_shopper, verify_tracking_secret

_INVALID_LINK_MESSAGE = LazyText("This link is not valid. Check that it was copied whole.")
_ALREADY_CONFIRMED_MESSAGE = LazyText("An operator has already confirmed this order. To cancel it, contact the shop.")


@get_head_or_post("/track/{secret:str}")
async def handle_tracking_page(
    request: PageRequest, context: NamedDependency[AppContext], secret: FromPath[str]
) -> Response[str]:
    is_cancel_request, public_status = request.method == "POST", None
    if order_id := verify_tracking_secret(context.signer, secret):
        async with context.priority_pool.begin() as db:
            public_status = await read_public_status(db, order_id)
            if public_status and is_cancel_request:
                await cancel_order_by_shopper(db, context.settings, public_status.order_id)
                public_status = await read_public_status(db, order_id)
    if public_status is None:
        return render_page(
            context, "message.html", select_page_language(request, context), status=404, message=_INVALID_LINK_MESSAGE
        )
    is_cancel_rejected = is_cancel_request and public_status.status != "cancelled"
    return render_page(
        context,
        "track.html",
        select_page_language(request, context, public_status.language),
        status=409 if is_cancel_rejected else 200,
        public_status=public_status,
        action=request.url.path,
        notice=_ALREADY_CONFIRMED_MESSAGE if is_cancel_rejected else None,
    )
