"""The `structuredContent` of each result. Money is whole soums; `view` names the screen."""

from typing import Literal, NotRequired, TypedDict

from shop.i18n import Language
from shop.orders.statuses import OrderStatus


class ToolOutput(TypedDict):
    language: NotRequired[Language | None]  # the requested language, added by `run_tool`


class Card(TypedDict):
    product_id: str
    name: str
    price: int
    old_price: int | None
    price_varies: bool
    in_stock: bool
    image_url: str | None
    url: str


class Filters(TypedDict):
    min_price: int | None
    max_price: int | None
    category: str | None
    sort: str


class SearchOutput(ToolOutput):
    view: Literal["search"]
    shop_name: str
    query: str
    corrected_query: str | None
    partial: bool  # no product matches every query word
    filters: Filters
    items: list[Card]
    total: int
    next_cursor: str | None
    categories: list[str]


class Variant(TypedDict):
    sku: str
    options: dict[str, str]
    price: int
    old_price: int | None
    stock: int | None
    total_to_pay: int


class OptionValues(TypedDict):
    name: str
    values: list[str]  # truncated if there are fewer than value_count
    value_count: int


class ProductOutput(ToolOutput):
    view: Literal["product"]
    shop_name: str
    product_id: str
    name: str
    description: str
    brand: str
    category: str
    url: str
    images: list[str]
    video: str | None
    price: int
    price_varies: bool
    in_stock: bool
    variants: list[Variant]  # one page of those that match variant_query
    variant_count: int
    variant_query: str
    matching_variant_count: int
    next_variant_offset: int | None
    options: list[OptionValues] | None  # None if `variants` lists every variant on sale
    region: str | None
    delivery_fee: int
    delivery_days: str
    delivery_note: str
    total_to_pay: int
    max_quantity: int
    max_products: int


class Region(TypedDict):
    code: str
    name: str
    fee: int
    days: str


class StoreOutput(ToolOutput):
    view: Literal["store"]
    name: str
    regions: list[Region]
    free_delivery_from: int | None
    payment: str
    returns: str
    hours: str
    limits: str
    contacts: dict[str, str]
    legal_name: str
    tax_id: str
    accepting_orders: bool
    terms_url: str
    privacy_url: str


class Item(TypedDict):
    product_id: str
    sku: str
    name: str
    options: dict[str, str]
    quantity: int
    price: int
    image_url: str | None


class CheckoutOutput(ToolOutput):
    view: Literal["review"]
    status: Literal["needs_confirmation"]
    checkout_id: str
    confirm_url: str
    expires_at: str
    items: list[Item]
    customer_name: str
    phone: str
    region: str
    region_name: str
    address: str
    note: str
    items_total: int
    delivery_fee: int
    delivery_days: str
    total_to_pay: int
    terms_url: str
    test: bool
    next_steps: str


class PlacedOrderOutput(ToolOutput):
    view: Literal["done", "test_order"]
    order_id: str
    status: OrderStatus
    status_text: str
    total_to_pay: int
    next_steps: str
    tracking_url: str
    test: bool
    checkout_id: str


class Step(TypedDict):
    status: OrderStatus
    text: str
    at: str | None
    done: bool


class OrderStatusOutput(ToolOutput):
    view: Literal["status"]
    order_id: NotRequired[str]
    status: OrderStatus | Literal["needs_confirmation", "expired"]
    status_text: str
    timeline: list[Step]
    test: bool
    total_to_pay: NotRequired[int]
    checkout_id: NotRequired[str]
    confirm_url: NotRequired[str]
    tracking_url: NotRequired[str]
    next_steps: NotRequired[str]


class ErrorDetails(TypedDict):
    code: str
    message: str
    field: NotRequired[str]


class ErrorOutput(ToolOutput):
    view: Literal["error"]
    error: ErrorDetails
    next_steps: NotRequired[str]
