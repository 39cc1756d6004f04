"""Handlers that change an order's status, through the same domain functions as the console."""

from typing import TYPE_CHECKING, Annotated, Literal

from litestar import get, post
from litestar.openapi.spec import Example
from litestar.params import Body
from msgspec import Meta, Struct

from admin.api.guards import require_scope
from admin.api.orders import Order, load_order
from admin.api.problems import BODY_ERROR_CODES, PATH_ERROR_CODES, describe_problems
from admin.api.request import ApiRequest
from admin.api.schemas import Code, OrderIdParameter, RawText, Soums, StrictStruct
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError
from shop.db.connection import Transaction
from shop.delivery import couriers, outcomes
from shop.delivery.dispatch import dispatch_orders, set_tracking_number
from shop.delivery.packing import lock_confirmed_order
from shop.delivery.parcels import lock_parcel
from shop.delivery.returns import record_customer_return
from shop.delivery.states import PaidBy
from shop.i18n import LazyText
from shop.orders.delivery_reasons import REFUSAL_REASONS
from shop.orders.editing.edit import EditRequest, edit_order
from shop.orders.editing.reopening import reopen_order
from shop.orders.numbers import is_test_order_id
from shop.orders.statuses import STAFF_CANCEL_REASONS, TRANSITIONS
from shop.orders.transitions import (
    build_status_conflict_error,
    cancel_order,
    confirm_order,
    lock_order,
    lock_phone_and_order,
)

_TRANSITION_ERROR_CODES = ("conflict", "out_of_stock", "duplicate_order", "too_many_products", "blocked")
_EXAMPLE = Example(value={"status": "cancelled", "reason": "changed_mind"})

if TYPE_CHECKING:  # mypy rejects a computed Literal
    CancelReason = str
    ReturnReason = str
else:
    CancelReason = Literal[(*STAFF_CANCEL_REASONS, "by_shopper")]
    ReturnReason = Literal[(*REFUSAL_REASONS, "lost")]


class StatusChange(StrictStruct, frozen=True, kw_only=True, tag_field="status"):
    version: Annotated[
        int | None, Meta(description="If given, and the order has changed since, the answer is `conflict`.")
    ] = None


class Confirm(StatusChange, frozen=True, tag="confirmed"):
    """From received. The order needs an address."""

    address: RawText | None = None


class Cancel(StatusChange, frozen=True, tag="cancelled"):
    """From received or confirmed."""

    reason: CancelReason


class Reopen(StatusChange, frozen=True, tag="received"):
    """From confirmed or cancelled: back to the operators, if stock and the limits allow."""


class Dispatch(StatusChange, frozen=True, tag="with_courier"):
    """From confirmed. The goods leave the stock."""

    courier_id: Annotated[str, Meta(pattern="^[0-9]{1,18}$")]
    tracking_number: RawText | None = None


class Deliver(StatusChange, frozen=True, tag="delivered"):
    """From with_courier."""

    paid_by: PaidBy = "cash"
    kept: Annotated[
        dict[Code, Annotated[int, Meta(ge=0, le=1_000_000)]] | None,
        Meta(description="Units by SKU, if the shopper handed some back."),
    ] = None


class Return(StatusChange, frozen=True, tag="returned"):
    """From with_courier or delivered. The goods are in stock again once they are checked in at the console."""

    reason: ReturnReason
    refund: Annotated[Soums | None, Meta(description="What the shop paid back. Needed after delivery.")] = None


class Courier(Struct):
    courier_id: str
    name: str
    kind: Annotated[str, Meta(description="own or carrier.")]


class Couriers(Struct):
    items: list[Courier]


@post(
    "/orders/{order_id:str}/status",
    status_code=200,
    security=require_scope("orders.write"),
    responses=describe_problems("order_not_found", *_TRANSITION_ERROR_CODES, *PATH_ERROR_CODES, *BODY_ERROR_CODES),
)
async def change_status(
    request: ApiRequest,
    order_id: OrderIdParameter,
    data: Annotated[Confirm | Cancel | Reopen | Dispatch | Deliver | Return, Body(examples=[_EXAMPLE])],
) -> Order:
    """Change an order's status

    A step that the present status does not allow is a `conflict`, with that status in `facts.status`. So a repeated
    request changes nothing twice.
    """
    numeric_id = int(order_id)
    async with request.context.pool.begin() as db:
        if is_test_order_id(numeric_id) and await load_order(request.context, db, numeric_id):
            raise DomainError("conflict", LazyText("A test order moves along by itself."))
        order = await lock_phone_and_order(db, numeric_id, data.version)
        if data.__struct_config__.tag not in TRANSITIONS[order.status]:
            raise build_status_conflict_error(order)
        await _apply_status_change(request, db, numeric_id, data)
        return await load_order(request.context, db, numeric_id)


@get("/couriers", security=require_scope("orders.write"), responses=describe_problems())
async def list_couriers(request: ApiRequest) -> Couriers:
    """List the couriers that an order can be handed to"""
    async with request.context.pool.acquire() as db:
        rows = await couriers.list_couriers(db)
    return Couriers([Courier(str(row.id), row.name, row.kind) for row in rows if not row.archived_at])


async def _apply_status_change(request: ApiRequest, db: Transaction, order_id: int, change: StatusChange) -> None:
    """The caller holds the locks of `lock_phone_and_order`."""
    settings, actor = request.context.settings, request.user
    match change:
        case Confirm():
            if change.address:
                await edit_order(db, settings, actor, order_id, EditRequest({"address": change.address}))
            await confirm_order(db, actor, await lock_order(db, order_id))
        case Cancel():
            await cancel_order(db, settings, actor, await lock_order(db, order_id), change.reason)
        case Reopen():
            await reopen_order(db, settings, actor, order_id, language=request.language)
        case Dispatch():
            await _dispatch_order(db, actor, order_id, change)
        case Deliver():
            await outcomes.record_delivery(db, actor, await lock_parcel(db, order_id), change.paid_by, change.kept)
        case Return():
            await _return_order(db, actor, order_id, change)


async def _dispatch_order(db: Transaction, actor: Actor, order_id: int, change: Dispatch) -> None:
    if int(change.courier_id) not in {courier.id for courier in await couriers.list_couriers(db)}:
        message = LazyText("There is no such courier. Add one in the console; GET /couriers lists them.")
        raise InvalidArgumentError(message, "courier_id")
    await lock_confirmed_order(db, order_id)  # only the console can revert a closed shipment to with_courier
    result = await dispatch_orders(db, actor, int(change.courier_id), {order_id: None})
    if result.rejected:
        raise DomainError("conflict", result.rejected[order_id])
    if change.tracking_number:
        await set_tracking_number(db, actor, await lock_parcel(db, order_id), change.tracking_number)


async def _return_order(db: Transaction, actor: Actor, order_id: int, change: Return) -> None:
    parcel = await lock_parcel(db, order_id)
    if parcel.order.status == "delivered":
        if change.refund is None:
            raise InvalidArgumentError(LazyText("This order was paid. Give the refund, even if it is 0."), "refund")
        await record_customer_return(db, actor, parcel, reason=change.reason, refund=change.refund)
    elif change.refund:
        raise InvalidArgumentError(LazyText("Nothing was paid for this order, so nothing can be refunded."), "refund")
    elif change.reason == "lost":
        await outcomes.record_loss(db, actor, parcel)
    else:
        await outcomes.record_refusal(db, actor, parcel, change.reason)
