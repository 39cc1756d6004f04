"""Handlers that list returning parcels and check them in."""

from admin.console.delivery.forms import parse_selected_versions
from admin.console.delivery.responses import redirect_with_result, render_page
from admin.console.paging import decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.delivery import listings
from shop.delivery.batches import apply_to_orders
from shop.delivery.parcels import lock_parcel
from shop.delivery.returns import count_returning_units, receive_returned_goods
from shop.i18n import LazyText


@declare_page("/returns", "dispatch.run")
async def list_returns(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        parcels = await listings.list_returning_parcels(db, after=decode_cursor(request, int) or 0)
    return render_page(
        request, "returns", page=paginate_rows(request, parcels, lambda parcel: parcel.id, listings.PARCEL_PAGE_SIZE)
    )


@declare_action("/returns", "dispatch.run")
async def submit_check_ins(request: ConsoleRequest) -> ConsoleResponse:
    versions, is_write_off = parse_selected_versions(request.form), request.form.get_flag("write_off")
    async with request.context.pool.begin() as db:

        async def receive_parcel(order_id: int) -> None:
            parcel = await lock_parcel(db, order_id, versions[order_id])
            damaged_units = {line.sku: count_returning_units(line) for line in parcel.lines} if is_write_off else None
            await receive_returned_goods(db, request.actor, parcel, damaged_units)

        result = await apply_to_orders(db, versions, receive_parcel)
    count = len(result.done)
    message = (
        LazyText("Written off: {count}.", count=count)
        if is_write_off
        else LazyText("Checked in: {count}.", count=count)
    )
    return redirect_with_result(request, result, message)


ROUTES = [list_returns, submit_check_ins]
