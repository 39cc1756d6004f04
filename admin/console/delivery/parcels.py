"""Handlers for the list of parcels in transit and its bulk actions."""

from admin.console.delivery.forms import parse_outcome
from admin.console.delivery.responses import redirect_with_result, render_page
from admin.console.paging import decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.delivery import listings
from shop.delivery.batches import apply_to_orders
from shop.delivery.couriers import get_active_courier_names
from shop.delivery.dispatch import reassign_shipments
from shop.delivery.outcomes import record_delivery_outcome
from shop.delivery.parcels import lock_parcel
from shop.i18n import LazyText


@declare_page("/parcels", "dispatch.run")
async def list_parcels(request: ConsoleRequest) -> ConsoleResponse:
    courier_id = request.query.get_integer("courier", default=None)
    async with request.context.pool.acquire() as db:
        parcels = await listings.list_parcels_in_transit(db, courier_id, after=decode_cursor(request, int) or 0)
        couriers = await get_active_courier_names(db)
    page = paginate_rows(request, parcels, lambda parcel: parcel.id, listings.PARCEL_PAGE_SIZE)
    return render_page(request, "parcels", page=page, couriers=couriers, courier_id=courier_id)


@declare_page("/parcels/find", "dispatch.run")
async def search_parcels(request: ConsoleRequest) -> ConsoleResponse:
    barcode = request.query.get_text("number", max_length=80)
    async with request.context.pool.acquire() as db:
        order_id = await listings.find_order_id_by_barcode(db, barcode)
    if order_id is None:
        return request.redirect_back(LazyText("No dispatched parcel has the number “{number}”.", number=barcode), "bad")
    return request.redirect(f"/admin/parcels/{order_id}")


@declare_action("/parcels/outcome", "dispatch.run")
async def submit_outcomes(request: ConsoleRequest) -> ConsoleResponse:
    outcome = parse_outcome(request.form)
    async with request.context.pool.begin() as db:

        async def record_outcome(order_id: int) -> None:
            await record_delivery_outcome(db, request.actor, await lock_parcel(db, order_id), outcome)

        result = await apply_to_orders(db, request.form.get_ids(), record_outcome)
    return redirect_with_result(request, result, LazyText("Recorded: {count}.", count=len(result.done)))


@declare_action("/parcels/pass", "dispatch.run")
async def submit_reassignment(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        result = await reassign_shipments(
            db, request.actor, request.form.get_integer("courier_id"), request.form.get_ids()
        )
    message = LazyText("Handed over: {count}.", count=len(result.done))
    return redirect_with_result(request, result, message, f"/admin/parcels/handovers/{result.handover_id}")


ROUTES = [list_parcels, search_parcels, submit_outcomes, submit_reassignment]
