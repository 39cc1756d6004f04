"""Handlers for a courier's mobile pages, restricted to the parcels assigned to that courier."""

from litestar.params import FromPath

from admin.console.delivery.forms import parse_outcome
from admin.console.delivery.parcel_detail import calculate_partial_quote
from admin.console.delivery.responses import render_page
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core import clock
from shop.core.errors import InvalidArgumentError, NotFoundError
from shop.db.connection import Transaction
from shop.delivery import listings
from shop.delivery.couriers import find_courier_by_staff_id
from shop.delivery.outcomes import record_delivery_outcome
from shop.delivery.parcels import MAX_BATCH_SIZE, Parcel, lock_parcel
from shop.delivery.undo import list_undoable_order_ids, undo_own_outcome
from shop.i18n import LazyText

_HOME_PATH = "/admin/courier"


@declare_page("/courier", "parcels.own")
async def list_own_parcels(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        courier = await find_courier_by_staff_id(db, request.member.id)
        parcels = await listings.list_parcels_in_transit(db, courier.id, limit=MAX_BATCH_SIZE) if courier else []
        unsettled_shipments = await listings.list_unsettled_shipments(db, courier.id) if courier else []
        undoable_ids = await list_undoable_order_ids(
            db, request.actor, [parcel.order_id for parcel in unsettled_shipments]
        )
    today = clock.get_today()
    parcels.sort(
        key=lambda parcel: (
            max(parcel.delivery_day or today, today),
            parcel.has_open_call,
            parcel.region,
            parcel.district,
        )
    )
    return render_page(
        request,
        "own_parcels",
        courier=courier,
        parcels=parcels,
        unsettled_shipments=unsettled_shipments,
        undoable_ids=undoable_ids,
    )


@declare_page("/courier/{order_id:int}", "parcels.own")
async def show_own_parcel(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        courier = await find_courier_by_staff_id(db, request.member.id)
        parcel = await listings.find_parcel(db, order_id)
    if courier is None or parcel is None or (parcel.courier_id, parcel.state) != (courier.id, "out"):
        return request.redirect(_HOME_PATH)
    return render_page(request, "own_parcel", parcel=parcel, partial_quote=calculate_partial_quote(request, parcel))


@declare_action("/courier/{order_id:int}", "parcels.own")
async def submit_own_outcome(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    outcome = parse_outcome(request.form)
    if outcome.kind == "lost":
        raise InvalidArgumentError(LazyText("Only the dispatcher records a lost parcel."))
    async with request.context.pool.begin() as db:
        await record_delivery_outcome(db, request.actor, await _lock_own_parcel(db, request, order_id), outcome)
    return request.redirect(_HOME_PATH, LazyText("Recorded."))


@declare_action("/courier/{order_id:int}/undo", "parcels.own")
async def submit_own_undo(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await undo_own_outcome(db, request.actor, await _lock_own_parcel(db, request, order_id))
    return request.redirect(f"{_HOME_PATH}/{order_id}")


async def _lock_own_parcel(db: Transaction, request: ConsoleRequest, order_id: int) -> Parcel:
    courier = await find_courier_by_staff_id(db, request.member.id)
    if courier is None:
        raise NotFoundError
    return await lock_parcel(db, order_id, carried_by=courier.id)


ROUTES = [list_own_parcels, show_own_parcel, submit_own_outcome, submit_own_undo]
