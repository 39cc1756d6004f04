"""Renders open checkouts and placed orders as tool results."""

from mcp_channel import links, policies
from mcp_channel.tools import schemas
from mcp_channel.tools.tool import ToolCall, ToolResult
from shop.catalog.options import parse_options
from shop.core import phones
from shop.core.money import format_money
from shop.geo.regions import REGIONS
from shop.i18n import select_translation
from shop.orders.checkout.service import CheckoutResult, PlacedOrder
from shop.orders.checkout.store import OpenCheckout, sign_checkout_id
from shop.orders.models import Quote
from shop.orders.tracking import build_tracking_path


def render_checkout_result(call: ToolCall, result: CheckoutResult) -> ToolResult:
    return (
        _render_placed_order(call, result) if isinstance(result, PlacedOrder) else _render_open_checkout(call, result)
    )


def _render_open_checkout(call: ToolCall, checkout: OpenCheckout) -> ToolResult:
    _, quote, recipient = call.translator, checkout.quote, checkout.quote.recipient
    checkout_id, url = sign_checkout_id(call.context.signer, checkout), build_confirm_url(call, checkout)
    data = schemas.CheckoutOutput(
        view="review",
        status="needs_confirmation",
        checkout_id=checkout_id,
        confirm_url=url,
        expires_at=checkout.expires_at.isoformat(timespec="seconds"),
        items=[
            {
                "product_id": line.product_code,
                "sku": line.sku,
                "name": select_translation(line.names, quote.language),
                "options": parse_options(line.options),
                "quantity": line.quantity,
                "price": line.price,
                "image_url": call.build_picture_url(line.picture) if line.picture else None,
            }
            for line in quote.lines
        ],
        customer_name=recipient.customer_name,
        phone=recipient.phone,
        region=recipient.region,
        region_name=_(REGIONS[recipient.region]),
        address=recipient.address,
        note=recipient.note,
        items_total=quote.items_total,
        delivery_fee=quote.delivery_fee,
        delivery_days=quote.delivery_days,
        total_to_pay=quote.total_to_pay,
        terms_url=call.context.build_url(links.TERMS_PATH),
        test=quote.test,
        next_steps=format_confirmation_instructions(call, checkout_id, url),
    )
    return ToolResult("\n".join([data["next_steps"], *_format_quote_lines(call, quote)]), data)


def build_confirm_url(call: ToolCall, checkout: OpenCheckout) -> str:
    return call.context.build_url(checkout.build_confirm_path(call.context.signer))


def format_confirmation_instructions(call: ToolCall, checkout_id: str, url: str) -> str:
    _ = call.translator
    instructions = _(
        "No order exists yet. The shopper must confirm it themselves within 30 minutes: with the button in the "
        "shop's card if this chat shows one, or else on this page: {url} Give them the link; do not open it "
        "for them. Afterwards, get_order_status with checkout_id: {checkout_id} tells the outcome.",
        url=url,
        checkout_id=checkout_id,
    )
    if call.context.settings.ai.allow_text_confirmation:
        instructions += " " + _(
            "This shop also accepts a clear yes in the chat: then call place_order with this checkout_id "
            "and customer_confirmed true."
        )
    return instructions


def _render_placed_order(call: ToolCall, order: PlacedOrder) -> ToolResult:
    _, context, status = call.translator, call.context, order.status
    status_text = _(status.describe_status(context.settings.calls))
    data = schemas.PlacedOrderOutput(
        view="test_order" if status.test else "done",
        order_id=str(status.order_id),
        status=status.status,
        status_text=status_text,
        total_to_pay=status.total_to_pay,
        next_steps=f"{status_text} {_('Do not place this order again.')}",
        tracking_url=context.build_url(build_tracking_path(context.signer, status.order_id)),
        test=status.test,
        checkout_id=sign_checkout_id(context.signer, order.checkout),
    )
    if order.is_replay:  # otherwise a model that sent different items would report those as ordered
        data["next_steps"] += " " + _(
            "It was placed earlier, and this call changed nothing. For another order, start a new checkout."
        )
    lines = [
        _("Order {number} is placed. Total: {total}.", number=status.order_id, total=format_money(status.total_to_pay)),
        data["next_steps"],
        format_tracking_instructions(call, data["tracking_url"]),
    ]
    return ToolResult("\n".join(lines), data)


def format_tracking_instructions(call: ToolCall, url: str) -> str:
    _ = call.translator
    return _("The shopper can follow the order here, and cancel it until an operator confirms: {url}", url=url)


def _format_quote_lines(call: ToolCall, quote: Quote) -> list[str]:
    _, recipient = call.translator, quote.recipient
    destination = ", ".join(filter(None, [_(REGIONS[recipient.region]), recipient.address]))
    terms = _("{fee}, in {days} days", fee=format_money(quote.delivery_fee), days=quote.delivery_days)
    lines = [
        f"- {line.quantity} × {line.format_label(quote.language)}: {_(format_money(line.price * line.quantity))}"
        for line in quote.lines
    ]
    lines += [
        _("For {name}, {phone}.", name=recipient.customer_name, phone=phones.format_phone(recipient.phone)),
        _("Delivery to {region}: {terms}.", region=destination, terms=terms),
        _("Total to pay: {total}.", total=format_money(quote.total_to_pay)),
        _(policies.PAYMENT),
    ]
    if quote.test:
        lines.append(_("This is the test number, so it will be a test order."))
    return lines
