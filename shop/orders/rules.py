"""Order validation as pure functions, shared by placement, editing and reopening."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from shop.catalog.limits import VARIANT_PAGE_SIZE
from shop.core.errors import DomainError, InvalidArgumentError
from shop.core.money import format_money
from shop.core.phones import normalize_phone, parse_mobile
from shop.core.text import sanitize_text
from shop.geo.regions import REGIONS, parse_region
from shop.i18n import JoinedText, Language, LazyText, select_translation
from shop.inventory.on_sale import build_product_not_found_error
from shop.orders.models import QuoteLine, Recipient, RequestedItem
from shop.orders.preconditions import Offer, PhoneHistory
from shop.settings.model import Settings
from shop.settings.ordering import Limits

MAX_NAME_LENGTH = 100
MAX_ADDRESS_LENGTH = 300
MAX_NOTE_LENGTH = 500
MAX_LISTED_VARIANTS = 40


class PhoneHistoryError(DomainError):
    """A rejection that reveals a phone's other orders. Each one consumes the client's disclosure quotas."""


def build_rate_limit_error() -> DomainError:
    """The same error for an exhausted quota and a blocked phone, so that a client cannot distinguish them."""
    return DomainError("rate_limited", LazyText("Too many orders just now. Try again later, or contact the shop."))


def build_daily_quota_error() -> DomainError:
    message = LazyText("The shop has taken all the chat orders it can today. Try tomorrow, or contact the shop.")
    return DomainError("rate_limited", message)


def build_channel_paused_error() -> DomainError:
    message = LazyText("The shop is not taking orders from chats right now. Try later, or contact the shop.")
    return DomainError("channel_paused", message)


def validate_name(raw_name: str) -> str:
    name = sanitize_text(raw_name, max_length=MAX_NAME_LENGTH, field="customer_name")
    if not any(character.isalpha() for character in name):
        raise InvalidArgumentError(LazyText("Give the name of the person who will receive the order."), "customer_name")
    return name


def validate_phone(raw_phone: str, settings: Settings) -> str:
    if normalize_phone(raw_phone) == settings.reviewer.phone:
        return settings.reviewer.phone
    return parse_mobile(raw_phone, settings.phones.extra_prefixes)


def parse_recipient(recipient: Recipient, settings: Settings) -> Recipient:
    name, phone = validate_name(recipient.customer_name), validate_phone(recipient.phone, settings)
    address = sanitize_text(recipient.address, max_length=MAX_ADDRESS_LENGTH, field="address")
    note = sanitize_text(recipient.note, max_length=MAX_NOTE_LENGTH, field="note", multiline=True)
    return Recipient(name, phone, validate_region(recipient.region, settings), address, note)


def validate_region(raw_region: str, settings: Settings) -> str:
    region = parse_region(raw_region)
    if not settings.delivery.is_served(region):
        served = JoinedText(", ", [REGIONS[code] for code in settings.delivery.served_regions])
        message = LazyText(
            "The shop does not deliver to {region}. It delivers to: {served}.", region=REGIONS[region], served=served
        )
        raise DomainError("region_not_served", message, field="region")
    return region


def resolve_lines(
    items: Sequence[RequestedItem], offers: Mapping[str, list[Offer]], language: Language
) -> list[QuoteLine]:
    """Return one line per variant at its current price. `offers` is keyed by product code."""
    if not items:
        raise InvalidArgumentError(LazyText("Choose at least one product."), "items")
    lines: dict[int, QuoteLine] = {}
    for item in items:
        if item.quantity < 1:
            raise InvalidArgumentError(LazyText("The quantity must be at least 1."), "quantity")
        line = _select_offer(item, offers.get(item.product_code, []), language).line
        previous_quantity = lines[line.variant_id].quantity if line.variant_id in lines else 0
        lines[line.variant_id] = replace(line, quantity=previous_quantity + item.quantity)
    return list(lines.values())


def check_stock(lines: Sequence[QuoteLine], available_units: Mapping[int, int | None], language: Language) -> None:
    """`available_units` is keyed by variant id, and includes the units that this order has already reserved."""
    for line in lines:
        available = available_units[line.variant_id]
        if available is None or line.quantity <= available:
            continue
        name = line.format_label(language)
        if available:
            message = LazyText("Only {count} left of {name}. Order {count} or fewer.", count=available, name=name)
        else:
            message = LazyText("{name} is sold out: 0 left. Choose another variant or product.", name=name)
        raise DomainError(
            "out_of_stock", message, field="items", product_id=line.product_code, sku=line.sku, available=available
        )


def check_item_limits(lines: Sequence[QuoteLine], limits: Limits, language: Language) -> None:
    units = Counter[int]()
    for line in lines:
        units[line.product_id] += line.quantity
        if units[line.product_id] > limits.quantity_per_product:
            message = LazyText(
                "At most {count} of {name} can be ordered at once. Lower the quantity.",
                count=limits.quantity_per_product,
                name=select_translation(line.names, language),
            )
            raise InvalidArgumentError(message, "quantity")
    if len(units) > limits.products_per_phone:
        message = LazyText(
            "An order can have at most {count} different products. Remove some.", count=limits.products_per_phone
        )
        raise DomainError("too_many_products", message, field="items")


def check_total(total_to_pay: int, limits: Limits) -> None:
    if total_to_pay > limits.order_total:
        message = LazyText(
            "The total of {total} is above the {limit} that can be paid in cash. Remove something.",
            total=format_money(total_to_pay),
            limit=format_money(limits.order_total),
        )
        raise DomainError("order_total_too_high", message, field="items")


def check_phone_history(lines: Sequence[QuoteLine], history: PhoneHistory, limits: Limits, language: Language) -> None:
    for line in lines:
        if line.product_id in history.product_ids:
            message = LazyText(
                "This phone has already ordered {name} in the last 24 hours. Do not order it again: "
                "the operator can change that order during the call.",
                name=line.format_label(language),
            )
            raise PhoneHistoryError("duplicate_order", message, product_id=line.product_code)
    if len({*history.product_ids, *(line.product_id for line in lines)}) > limits.products_per_phone:
        message = LazyText(
            "One phone can order at most {count} different products in 24 hours. "
            "Order fewer now, or ask the operator to add more.",
            count=limits.products_per_phone,
        )
        raise PhoneHistoryError("too_many_products", message)


def _select_offer(item: RequestedItem, offers: list[Offer], language: Language) -> Offer:
    if not offers:
        raise build_product_not_found_error(item.product_code)
    matches = [offer for offer in offers if offer.line.sku == item.sku] if item.sku else offers
    if len(matches) == 1:
        return matches[0]
    labels = [_format_offer(offer, language) for offer in offers[:MAX_LISTED_VARIANTS]]
    choices = JoinedText("; ", [*labels, "…"] if len(offers) > MAX_LISTED_VARIANTS else labels)
    if item.sku:
        code = "product_not_found"
        message = LazyText("Variant {sku} is not on sale. Choose one of: {choices}.", sku=item.sku, choices=choices)
    else:
        code = "variant_required"
        message = LazyText("Choose a variant, and give its sku: {choices}.", choices=choices)
    skus = [offer.line.sku for offer in offers[:VARIANT_PAGE_SIZE]]
    raise DomainError(code, message, field="sku", product_id=item.product_code, choices=skus)


def _format_offer(offer: Offer, language: Language) -> LazyText:
    price = LazyText("sold out") if offer.available == 0 else format_money(offer.line.price)
    return JoinedText(" – ", [offer.line.sku, offer.line.format_label(language), price])
