"""The input of order placement (`OrderRequest`) and its validated, priced form (`Quote`)."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from shop.catalog.options import parse_options
from shop.i18n import Language, select_translation


class RequestedItem(Struct, frozen=True):
    product_code: str
    sku: str | None = None
    quantity: int = 1


class Recipient(Struct, frozen=True):
    customer_name: str
    phone: str
    region: str
    address: str = ""
    note: str = ""


class OrderRequest(Struct, frozen=True):
    """Unvalidated input."""

    items: tuple[RequestedItem, ...]
    recipient: Recipient
    language: Language

    @property
    def product_codes(self) -> set[str]:
        return {item.product_code for item in self.items}


class PartialOrderRequest(Struct, frozen=True):
    """The fields of an `OrderRequest` that one chat request sets. Omitted fields keep the checkout's values."""

    items: tuple[RequestedItem, ...] | None
    recipient_fields: dict[str, str]
    language: Language | None

    def list_missing_fields(self) -> list[str]:
        missing_fields = [name for name in ("customer_name", "phone", "region") if name not in self.recipient_fields]
        return ["items", *missing_fields] if self.items is None else missing_fields

    def apply_to(self, request: OrderRequest) -> OrderRequest:
        items = request.items if self.items is None else self.items
        recipient = replace(request.recipient, **self.recipient_fields)
        return OrderRequest(items, recipient, self.language or request.language)

    def to_request(self, default_language: Language) -> OrderRequest:
        return OrderRequest(self.items or (), Recipient(**self.recipient_fields), self.language or default_language)


class QuoteLine(Struct, frozen=True):
    variant_id: int
    product_id: int
    product_code: str
    sku: str
    names: dict[str, str]
    options: str
    price: int
    picture: str | None
    quantity: int

    def format_label(self, language: Language) -> str:
        return format_item_label(self.names, self.options, language)


class Quote(Struct, frozen=True):
    """A validated, normalized and priced order. It is stored as JSON, so its field names are fixed."""

    lines: tuple[QuoteLine, ...]
    recipient: Recipient
    language: Language
    delivery_fee: int
    delivery_days: str
    test: bool  # the recipient has `reviewer.phone`, so this becomes a test order

    @property
    def items_total(self) -> int:
        return calculate_items_total(self.lines)

    @property
    def total_to_pay(self) -> int:
        return self.items_total + self.delivery_fee

    def to_request(self) -> OrderRequest:
        items = tuple(RequestedItem(line.product_code, line.sku, line.quantity) for line in self.lines)
        return OrderRequest(items, self.recipient, self.language)

    def has_same_request(self, other: Quote) -> bool:
        units, other_units = ({line.variant_id: line.quantity for line in quote.lines} for quote in (self, other))
        return units == other_units and (self.recipient, self.test) == (other.recipient, other.test)

    def has_same_prices(self, other: Quote) -> bool:
        prices, other_prices = ({line.variant_id: line.price for line in quote.lines} for quote in (self, other))
        return prices == other_prices and self.delivery_fee == other.delivery_fee


def calculate_items_total(lines: Iterable[QuoteLine]) -> int:
    return sum(line.price * line.quantity for line in lines)


def format_item_label(names: dict[str, str], options: str, language: Language) -> str:
    """For example, `Koʻylak (Qora, M)`."""
    name, values = select_translation(names, language), ", ".join(parse_options(options).values())
    return f"{name} ({values})" if values else name
