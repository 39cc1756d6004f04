"""Handlers that read orders, and the order's response schema."""

from datetime import date, datetime
from typing import Annotated, Any

from litestar import get
from msgspec import Meta, Struct
from msgspec.structs import asdict

from admin.api.guards import reject_unknown_query_parameters, require_scope
from admin.api.problems import PATH_ERROR_CODES, describe_problems
from admin.api.request import ApiRequest
from admin.api.schemas import DEFAULT_PAGE_SIZE, CursorParameter, LimitParameter, OrderId, OrderIdParameter, Soums
from shop.catalog.options import parse_options
from shop.context import AppContext
from shop.core.errors import DomainError
from shop.db.connection import Connection
from shop.delivery.states import PaidBy
from shop.i18n import Language, LazyText, select_translation
from shop.order_queries.change_cursor import list_changes_after
from shop.order_queries.snapshots import OrderSnapshot, find_order_snapshot, list_order_snapshots
from shop.orders.numbers import is_test_order_id
from shop.orders.statuses import Channel, ConfirmedVia, OrderStatus
from shop.orders.tracking import build_tracking_path


class Item(Struct):
    product_id: str
    sku: str
    name: str
    options: dict[str, str]
    price: Soums
    quantity: int


class OrderItem(Item):
    """With the name and the price that it was sold at."""

    delivered: Annotated[int, Meta(description="Units that the shopper has kept.")]
    returned: Annotated[int, Meta(description="Units that were checked in again, or written off.")]


class Shipment(Struct):
    courier_id: str
    state: Annotated[str, Meta(description="out, delivered, partial, refused, lost or taken_back.")]
    tracking_number: str
    dispatched_at: datetime
    closed_at: datetime | None
    paid_by: PaidBy | None
    collected: Soums
    refunded: Soums


class Order(Struct, kw_only=True):
    """Once an order is anonymised, its name, phones and address are empty."""

    order_id: OrderId
    status: OrderStatus
    version: Annotated[int, Meta(description="Goes up with every change.")]
    test: Annotated[bool, Meta(description="Made with the reviewer's number: nothing is sent.")]
    channel: Channel
    confirmed_via: ConfirmedVia
    language: Language
    placed_at: datetime
    status_at: datetime
    customer_name: str
    phone: Annotated[str, Meta(description="E.164.")]
    second_phone: str
    region: Annotated[str, Meta(description="ISO 3166-2 code.")]
    district: str
    address: str
    landmark: str
    note: str
    delivery_day: date | None
    items: list[OrderItem]
    items_total: Soums
    delivery_fee: Soums
    discount: Soums
    total_to_pay: Soums
    cancel_reason: str | None
    merged_into: Annotated[OrderId | None, Meta(description="The order that took over its items.")]
    anonymised_at: datetime | None
    shipment: Shipment | None
    tracking_url: Annotated[str, Meta(description="The shopper's secret page.")]


class OrderPage(Struct):
    items: list[Order]
    next_cursor: Annotated[str, Meta(description="Keep it, and ask with it next time. It never expires.")]
    has_more: Annotated[bool, Meta(description="Whether to ask again at once.")]


@get(
    "/orders",
    security=require_scope("orders.read"),
    guards=[reject_unknown_query_parameters],
    responses=describe_problems("invalid_argument"),
)
async def list_orders(
    request: ApiRequest, cursor: CursorParameter = "", limit: LimitParameter = DEFAULT_PAGE_SIZE
) -> OrderPage:
    """List orders that changed since a cursor

    Orders of every channel, as they are now, in the order that they last changed. An order that changes again is
    listed again, and no change is ever skipped. With no cursor, the list starts from the beginning.
    """
    async with request.context.pool.acquire() as db:
        changes = await list_changes_after(db, int(cursor or 0), limit)
        snapshots = await list_order_snapshots(db, changes.order_ids)
    orders = [_build_order(request.context, snapshot) for snapshot in snapshots]
    return OrderPage(orders, str(changes.position), changes.has_more)


@get(
    "/orders/{order_id:str}",
    security=require_scope("orders.read"),
    responses=describe_problems("order_not_found", *PATH_ERROR_CODES),
)
async def get_order(request: ApiRequest, order_id: OrderIdParameter) -> Order:
    """Get an order"""
    async with request.context.pool.acquire() as db:
        return await load_order(request.context, db, int(order_id))


async def load_order(context: AppContext, db: Connection, order_id: int) -> Order:
    snapshot = await find_order_snapshot(db, order_id)
    if snapshot is None:
        raise DomainError("order_not_found", LazyText("There is no order {number}.", number=order_id))
    return _build_order(context, snapshot)


def _build_order(context: AppContext, snapshot: OrderSnapshot) -> Order:
    fields: dict[str, Any] = asdict(snapshot) | {
        "order_id": str(snapshot.id),
        "test": is_test_order_id(snapshot.id),
        "items": [
            OrderItem(code, sku, select_translation(names, snapshot.language), parse_options(options), *numbers)
            for code, sku, names, options, *numbers in snapshot.lines
        ],
        "merged_into": snapshot.merged_into and str(snapshot.merged_into),
        "shipment": snapshot.shipment and Shipment(*snapshot.shipment),
        "tracking_url": context.build_url(build_tracking_path(context.signer, snapshot.id)),
    }
    return Order(**{name: fields[name] for name in Order.__struct_fields__})
