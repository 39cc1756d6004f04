"""Handlers that list, create, update and archive couriers."""

from litestar.params import FromPath

from admin.console.delivery.responses import render_page
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.delivery import couriers
from shop.delivery.couriers import CourierDetails
from shop.i18n import LazyText

_FORM_PATHS = ["/couriers/new", "/couriers/{courier_id:int}"]


@declare_page("/couriers", "couriers.manage")
async def list_couriers(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        rows = await couriers.list_couriers(db)
    return render_page(request, "couriers", couriers=rows)


@declare_page(_FORM_PATHS, "couriers.manage")
async def show_courier_form(request: ConsoleRequest, courier_id: FromPath[int] = 0) -> ConsoleResponse:
    return await _render_form(request, courier_id)


@declare_action(_FORM_PATHS, "couriers.manage")
async def submit_courier(request: ConsoleRequest, courier_id: FromPath[int] = 0) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        details = CourierDetails(
            form.get_raw("name"),
            form.get_raw("kind"),
            form.get_raw("phone"),
            form.get_integer("staff_id", default=None),
            form.get_money("delivery_fee", default=0),
            form.get_money("return_fee", default=0),
        )
        async with request.context.pool.begin() as db:
            if courier_id:
                await couriers.update_courier(db, request.actor, courier_id, details)
            else:
                await couriers.add_courier(db, request.actor, details)
        return request.redirect("/admin/couriers", LazyText("Recorded."))
    return await _render_form(request, courier_id)


@declare_action("/couriers/{courier_id:int}/archive", "couriers.manage")
async def submit_archiving(request: ConsoleRequest, courier_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await couriers.archive_courier(db, request.actor, courier_id, is_archived=request.form.get_flag("archived"))
    return request.redirect("/admin/couriers", LazyText("Recorded."))


async def _render_form(request: ConsoleRequest, courier_id: int) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        courier = await couriers.read_courier(db, courier_id) if courier_id else CourierDetails("")
        logins = await couriers.list_unlinked_courier_logins(db, courier_id)
    return render_page(request, "courier", courier=courier, courier_id=courier_id, logins=logins)


ROUTES = [list_couriers, show_courier_form, submit_courier, submit_archiving]
