"""Turns an `OrderRequest` into a `Quote`: the steps of order placement that need no order history."""

from collections import Counter

from shop.db.connection import Connection
from shop.inventory.product_cache import ProductCache
from shop.orders import rules
from shop.orders.models import OrderRequest, Quote, calculate_items_total
from shop.orders.preconditions import load_offers
from shop.orders.statuses import Channel
from shop.settings.model import Settings


async def load_quote(
    source: Connection | ProductCache,
    settings: Settings,
    request: OrderRequest,
    channel: Channel,
    *,
    override_phone_limits: bool = False,
) -> Quote:
    # Parse
    recipient = rules.parse_recipient(request.recipient, settings)
    is_test = recipient.phone == settings.reviewer.phone

    # Load
    offers = await load_offers(source, request.product_codes)
    available_units = {offer.line.variant_id: offer.available for variants in offers.values() for offer in variants}

    # Validate
    if channel == "ai" and settings.ai.paused and not is_test:
        raise rules.build_channel_paused_error()
    lines = rules.resolve_lines(request.items, offers, request.language)
    if not override_phone_limits:
        rules.check_item_limits(lines, settings.limits, request.language)
    rules.check_stock(lines, available_units, request.language)

    # Price
    delivery_fee = settings.delivery.get_fee(recipient.region, calculate_items_total(lines))
    delivery_days = settings.delivery.get_days(recipient.region)
    quote = Quote(tuple(lines), recipient, request.language, delivery_fee, delivery_days, is_test)
    rules.check_total(quote.total_to_pay, settings.limits)
    return quote


def matches_quote(request: OrderRequest, quote: Quote, settings: Settings) -> bool:
    """Whether `request`, once normalized, has the items and the recipient of `quote`."""
    default_skus = {line.product_code: line.sku for line in quote.lines}
    units = Counter[tuple[str, str | None]]()
    for item in request.items:
        units[item.product_code, item.sku or default_skus.get(item.product_code)] += item.quantity
    if units != Counter({(line.product_code, line.sku): line.quantity for line in quote.lines}):
        return False
    return request.recipient == quote.recipient or rules.parse_recipient(request.recipient, settings) == quote.recipient
