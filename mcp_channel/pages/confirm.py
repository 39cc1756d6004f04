"""The `confirm_url` page, for chats that cannot show the app. Only a POST places the order."""

from litestar import Response
from litestar.di import NamedDependency
from litestar.params import FromPath
from litestar.response import Redirect

from mcp_channel.http import get_client_ip
from mcp_channel.pages.methods import get_head_or_post
from mcp_channel.pages.rendering import PageRequest, render_page, select_page_language
from shop.context import AppContext
from shop.core.errors import AppError
from shop.db.connection import Connection
from shop.geo.regions import REGIONS
from shop.i18n import LazyText
from shop.orders.checkout.confirmation import confirm_checkout
from shop.orders.checkout.store import CompletedCheckout, OpenCheckout, find_checkout_by_token, revise_checkout
from shop.orders.clients import identify_client
from shop.orders.placement.pipeline import PriceChangedError
from shop.orders.public_status import read_public_status

_INVALID_LINK_MESSAGE = LazyText("This link is not valid, or has expired. Ask the assistant to start the order again.")
_EXPIRED_MESSAGE = LazyText("This link has expired, and nothing was ordered. Ask the assistant for a new one.")
_EDITED_MESSAGE = LazyText(
    "The order was changed after this link was made. Confirm it in the chat, or use the newer link."
)
_PRICE_CHANGED_MESSAGE = LazyText("The price has changed. Check the new total, and confirm again.")


@get_head_or_post("/confirm/{link:str}")
async def handle_confirm_page(
    request: PageRequest, context: NamedDependency[AppContext], link: FromPath[str]
) -> Response[str] | Redirect:
    async with context.priority_pool.acquire() as db:
        checkout, revision = await find_checkout_by_token(db, context.signer, "link", link)
        if isinstance(checkout, CompletedCheckout):
            return await _render_placed_order(request, context, db, checkout)
        if checkout is None:
            return _render_error(request, context, None, _INVALID_LINK_MESSAGE, 404)
        if revision < checkout.last_edit_revision or checkout.is_expired:
            return _render_error(
                request, context, checkout, _EXPIRED_MESSAGE if checkout.is_expired else _EDITED_MESSAGE, 410
            )
        if revision != checkout.revision:
            return _render_checkout(request, context, checkout, _PRICE_CHANGED_MESSAGE)
        # CSRF protection: a cross-site POST only displays the checkout.
        if request.method != "POST" or request.headers.get("sec-fetch-site") == "cross-site":
            return _render_checkout(request, context, checkout)
        return await _submit_confirmation(request, context, db, checkout)


async def _submit_confirmation(
    request: PageRequest, context: AppContext, db: Connection, checkout: OpenCheckout
) -> Response[str] | Redirect:
    client = identify_client(context, get_client_ip(request.scope))
    try:
        await confirm_checkout(db, context.settings, checkout, checkout.revision, "link", client)
    except PriceChangedError as error:
        return _render_checkout(
            request, context, await revise_checkout(db, checkout, error.quote), _PRICE_CHANGED_MESSAGE
        )
    except AppError as error:
        request.app.state.mcp.rejection_counter.record_rejection(error.code)
        status = {"rate_limited": 429, "unavailable": 503}.get(error.code, 409)
        return _render_checkout(request, context, checkout, error.message, status)
    language = select_page_language(request, context, checkout.quote.language)
    return Redirect(f"{checkout.build_confirm_path(context.signer)}?lang={language}", status_code=303)


def _render_checkout(
    request: PageRequest, context: AppContext, checkout: OpenCheckout, notice: LazyText | None = None, status: int = 200
) -> Response[str]:
    quote = checkout.quote
    return render_page(
        context,
        "confirm.html",
        select_page_language(request, context, quote.language),
        status=status,
        quote=quote,
        region=REGIONS[quote.recipient.region],
        action=checkout.build_confirm_path(context.signer),
        notice=notice,
    )


async def _render_placed_order(
    request: PageRequest, context: AppContext, db: Connection, checkout: CompletedCheckout
) -> Response[str]:
    public_status = await read_public_status(db, checkout.order_id)
    language = select_page_language(request, context, public_status.language if public_status else None)
    is_test = not public_status or public_status.test
    is_cancelled = public_status and public_status.status == "cancelled"
    return render_page(
        context,
        "placed.html",
        language,
        order_id=checkout.order_id,
        is_test=is_test,
        is_cancelled=is_cancelled,
        public_status=public_status,
    )


def _render_error(
    request: PageRequest, context: AppContext, checkout: OpenCheckout | None, message: LazyText, status: int
) -> Response[str]:
    language = select_page_language(request, context, checkout.quote.language if checkout else None)
    return render_page(context, "message.html", language, status=status, message=message)
