"""Handlers that quote and place website orders, through the same pipeline as chat orders."""

from ipaddress import ip_address
from typing import Annotated

from litestar import Response, post
from litestar.openapi.spec import Example
from litestar.params import Body, HeaderParameter
from msgspec import Meta, Struct
from msgspec.structs import asdict

from admin.api import BASE_PATH
from admin.api.guards import require_scope
from admin.api.orders import Item, Order, load_order
from admin.api.problems import BODY_ERROR_CODES, describe_problems
from admin.api.request import ApiRequest
from admin.api.schemas import Code, RawText, Soums, StrictStruct
from shop.api_access.idempotency import IDEMPOTENCY_HEADER, IdempotentRequest
from shop.catalog.options import parse_options
from shop.context import AppContext
from shop.core.errors import DomainError, InvalidArgumentError
from shop.db.connection import Connection
from shop.i18n import Language, LazyText, select_translation
from shop.orders.clients import ClientIdentity, identify_client
from shop.orders.models import OrderRequest, Recipient, RequestedItem
from shop.orders.placement.pipeline import (
    IdempotencyGuard,
    PlacementContext,
    PlacementResult,
    PriceChangedError,
    place_order,
)
from shop.orders.pricing import load_quote
from shop.orders.public_status import read_public_status

_QUOTE_ERROR_CODES = (
    *("invalid_phone", "unknown_region", "ambiguous_region", "region_not_served", "product_not_found"),
    *("variant_required", "out_of_stock", "too_many_products", "order_total_too_high"),
)
_EXAMPLE_BODY = {
    "items": [{"product_id": "SOAT-05", "sku": "SOAT-05-1", "quantity": 1}],
    "customer_name": "Dilnoza",
    "phone": "+998000000001",
    "region": "UZ-TK",
    "address": "Chilonzor 5",
}
_BODY = Body(examples=[Example(value=_EXAMPLE_BODY)])
_IDEMPOTENCY_KEY = HeaderParameter(
    name=IDEMPOTENCY_HEADER,
    min_length=1,
    max_length=255,
    description="Made up once for each order, such as a UUID. Kept for 30 days.",
)


class WantedItem(StrictStruct, frozen=True):
    product_id: Code
    sku: Annotated[Code | None, Meta(description="Which variant, if the product has several.")] = None
    quantity: Annotated[int, Meta(ge=1, le=1_000_000)] | None = 1


class Basket(StrictStruct, frozen=True):
    items: Annotated[list[WantedItem], Meta(min_length=1, max_length=50)]
    customer_name: RawText
    phone: Annotated[RawText, Meta(description="An Uzbek mobile number, however it is spaced.")]
    region: Annotated[RawText, Meta(description="An ISO code such as UZ-SA, or the region's name.")]
    address: RawText | None = None
    note: RawText | None = None
    language: Annotated[Language | None, Meta(description="The shopper's: for SMS, the call and `detail`.")] = None


class NewOrder(Basket, frozen=True):
    shopper_ip: Annotated[
        RawText | None, Meta(description="The shopper's IP address. With it, the caps on addresses apply.")
    ] = None
    expected_total: Annotated[
        Soums | None, Meta(description="The total that the shopper saw. Any other is `price_changed`.")
    ] = None
    customer_confirmed: Annotated[bool | None, Meta(description="Need not be sent. False is refused.")] = None


class Quote(Struct):
    items: list[Item]
    phone: str
    region: str
    items_total: Soums
    delivery_fee: Soums
    delivery_days: str
    total_to_pay: Soums
    test: bool


class PlacedOrder(Order, kw_only=True):
    next_steps: Annotated[str, Meta(description="For the shopper, in their language.")]


@post(
    "/quotes",
    status_code=200,
    security=require_scope("orders.create"),
    responses=describe_problems(*_QUOTE_ERROR_CODES, *BODY_ERROR_CODES),
)
async def quote_order(request: ApiRequest, data: Annotated[Basket, _BODY]) -> Quote:
    """Check and price an order

    Nothing is reserved. Rules that depend on the phone's other orders are judged only when it is placed.
    """
    async with request.context.priority_pool.acquire() as db:
        quote = await load_quote(db, request.context.settings, _parse_order_request(request, data), "web")
    items = []
    for line in quote.lines:
        name = select_translation(line.names, quote.language)
        items.append(Item(line.product_code, line.sku, name, parse_options(line.options), line.price, line.quantity))
    phone, region = quote.recipient.phone, quote.recipient.region
    return Quote(
        items, phone, region, quote.items_total, quote.delivery_fee, quote.delivery_days, quote.total_to_pay, quote.test
    )


@post(
    "/orders",
    security=require_scope("orders.create"),
    responses=describe_problems(
        *_QUOTE_ERROR_CODES, "duplicate_order", "price_changed", "order_not_found", *BODY_ERROR_CODES
    ),
)
async def create_order(
    request: ApiRequest, idempotency_key: Annotated[str, _IDEMPOTENCY_KEY], data: Annotated[NewOrder, _BODY]
) -> Response[PlacedOrder]:
    """Place an order

    The same `Idempotency-Key` with the same order answers with that order as it is now, and the header
    `Idempotent-Replayed: true`. With a different order it is refused. A refusal does not use the key up.
    """
    context, order_request = request.context, _parse_order_request(request, data)
    if data.customer_confirmed is False:
        message = LazyText("Place an order only after the shopper has confirmed it.")
        raise InvalidArgumentError(message, "customer_confirmed")
    # A retry may have another shopper_ip or language, so the digest covers only the items and the recipient.
    payload = (order_request.items, order_request.recipient)
    idempotent_request = IdempotentRequest(request.user, idempotency_key, payload)
    guard = IdempotencyGuard(idempotent_request.build_claim_statement, idempotent_request.find_order_id)
    async with context.priority_pool.acquire() as db:
        result = await _place_web_order(request, db, data, order_request, guard)
        order = await load_order(context, db, result.order_id)
        public_status = await read_public_status(db, result.order_id)
    assert public_status, "load_order raises for a missing order"
    headers = {"location": f"{BASE_PATH}/orders/{order.order_id}"}
    if result.quote is None:
        headers["idempotent-replayed"] = "true"
    next_steps = public_status.describe_status(context.settings.calls).translate(order.language)
    return Response(PlacedOrder(**asdict(order), next_steps=next_steps), headers=headers)


async def _place_web_order(
    request: ApiRequest, db: Connection, data: NewOrder, order_request: OrderRequest, guard: IdempotencyGuard
) -> PlacementResult:
    settings, accepted_quote = request.context.settings, None
    if data.expected_total is not None:
        try:
            accepted_quote = await load_quote(db, settings, order_request, "web")
            if accepted_quote.total_to_pay != data.expected_total:
                raise PriceChangedError(accepted_quote)
        except DomainError:
            if order_id := await guard.find_existing_order(db):  # a retry after the price or the stock changed
                return PlacementResult(order_id, None)
            raise
    client = _identify_shopper(request.context, data.shopper_ip) if data.shopper_ip else None
    placement = PlacementContext(request.user, "web", "api", client, guard, accepted_quote)
    return await place_order(db, settings, order_request, placement)


def _parse_order_request(request: ApiRequest, data: Basket) -> OrderRequest:
    request.state.language = data.language  # error responses use it too
    items = tuple(RequestedItem(item.product_id, item.sku, item.quantity or 1) for item in data.items)
    recipient = Recipient(data.customer_name, data.phone, data.region, data.address or "", data.note or "")
    return OrderRequest(items, recipient, request.language)


def _identify_shopper(context: AppContext, shopper_ip: str) -> ClientIdentity:
    try:
        return identify_client(context, str(ip_address(shopper_ip.strip())))
    except ValueError:
        raise InvalidArgumentError(LazyText("Give one IP address, with no port."), "shopper_ip") from None
