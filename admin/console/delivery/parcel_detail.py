"""Handlers for one parcel: tracking number, submit_undo, check-in, returns, refunds and payment corrections."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar.params import FromPath

from admin.console.delivery.forms import parse_units
from admin.console.delivery.responses import render_page
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import NotFoundError
from shop.db.connection import Transaction
from shop.delivery.cash.accounts import list_shipment_entries
from shop.delivery.cash.corrections import correct_payment
from shop.delivery.dispatch import set_tracking_number
from shop.delivery.listings import ParcelRow, find_parcel
from shop.delivery.outcomes import calculate_partial_delivery_total
from shop.delivery.parcels import Parcel, lock_parcel
from shop.delivery.returns import receive_returned_goods, record_customer_return, record_refund
from shop.delivery.undo import undo_outcome
from shop.delivery.validation import validate_units
from shop.i18n import LazyText


@declare_page("/parcels/{order_id:int}", "dispatch.run")
async def show_parcel(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        parcel = await find_parcel(db, order_id)
        if parcel is None:
            raise NotFoundError(LazyText("Order {number} has not been dispatched.", number=order_id))
        entries = await list_shipment_entries(db, parcel.id)
    return render_page(
        request, "parcel", parcel=parcel, entries=entries, partial_quote=calculate_partial_quote(request, parcel)
    )


def calculate_partial_quote(request: ConsoleRequest, parcel: ParcelRow) -> dict[str, object] | None:
    """Price the `units-*` query parameters, so that the courier sees the amount before collecting it."""
    requested_units = parse_units(request.query)
    if requested_units is None or parcel.state != "out":
        return None
    kept = validate_units(requested_units, {line["sku"]: line["dispatched"] for line in parcel.lines})
    kept_value = sum(line["price"] * kept[line["sku"]] for line in parcel.lines)
    return {"kept": kept, "price": calculate_partial_delivery_total(parcel, kept_value) if kept_value else None}


@declare_action("/parcels/{order_id:int}/tracking", "dispatch.run")
async def submit_tracking_number(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with _lock_submitted_parcel(request, order_id) as (db, parcel):
        await set_tracking_number(db, request.actor, parcel, request.form.get_raw("tracking_number"))
    return _redirect_with_success(request)


@declare_action("/parcels/{order_id:int}/undo", "dispatch.run")
async def submit_undo(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with _lock_submitted_parcel(request, order_id) as (db, parcel):
        await undo_outcome(db, request.actor, parcel)
    return request.redirect_back(LazyText("Order {number} is with the courier again.", number=order_id))


@declare_action("/parcels/{order_id:int}/check-in", "dispatch.run")
async def submit_check_in(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with _lock_submitted_parcel(request, order_id) as (db, parcel):
        await receive_returned_goods(db, request.actor, parcel, parse_units(request.form))
    return request.redirect("/admin/returns", LazyText("Checked in: {count}.", count=1))


@declare_action("/parcels/{order_id:int}/take-back", "cash.settle")
async def submit_customer_return(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    async with _lock_submitted_parcel(request, order_id) as (db, parcel):
        await record_customer_return(
            db,
            request.actor,
            parcel,
            reason=form.get_raw("reason"),
            refund=form.get_money("refund"),
            refunded_by=form.get_raw("refunded_by"),
            units=parse_units(form),
        )
    return _redirect_with_success(request)


@declare_action("/parcels/{order_id:int}/refund", "cash.settle")
async def submit_refund(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with _lock_submitted_parcel(request, order_id) as (db, parcel):
        await record_refund(
            db, request.actor, parcel, request.form.get_money("refund"), request.form.get_raw("refunded_by")
        )
    return _redirect_with_success(request)


@declare_action("/parcels/{order_id:int}/payment", "cash.reverse")
async def submit_payment_correction(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    async with _lock_submitted_parcel(request, order_id) as (db, parcel):
        await correct_payment(
            db, request.actor, parcel, form.get_money("amount"), form.get_raw("paid_by"), form.get_raw("note")
        )
    return _redirect_with_success(request)


@asynccontextmanager
async def _lock_submitted_parcel(request: ConsoleRequest, order_id: int) -> AsyncIterator[tuple[Transaction, Parcel]]:
    async with request.context.pool.begin() as db:
        yield db, await lock_parcel(db, order_id, request.form.get_integer("version"))


def _redirect_with_success(request: ConsoleRequest) -> ConsoleResponse:
    return request.redirect_back(LazyText("Recorded."))


ROUTES = [
    show_parcel,
    submit_tracking_number,
    submit_undo,
    submit_check_in,
    submit_customer_return,
    submit_refund,
    submit_payment_correction,
]
