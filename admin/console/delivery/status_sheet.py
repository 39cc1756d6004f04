"""Handlers for the status sheet import. The preview form carries all state between the two requests."""

import asyncio

from admin.console.delivery.responses import redirect_with_result, render_page
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import InvalidArgumentError
from shop.delivery.couriers import get_active_courier_names, read_courier
from shop.delivery.status_sheet.matching import ShipmentChange, apply_changes, preview_sheet
from shop.delivery.status_sheet.reading import MAX_FILE_MEGABYTES, read_status_sheet
from shop.i18n import LazyText

_SELECTABLE_OUTCOMES = ("delivered", "refused", "failed", "lost")


@declare_page("/parcels/import", "dispatch.run")
async def show_sheet_form(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return render_page(request, "sheet_upload", couriers=await get_active_courier_names(db))


@declare_action("/parcels/import", "dispatch.run", request_max_body_size=(MAX_FILE_MEGABYTES + 1) << 20)
async def submit_sheet(request: ConsoleRequest) -> ConsoleResponse:
    files = request.form.get_files("sheet")
    if not files:
        raise InvalidArgumentError(LazyText("Choose a file."))
    rows = await asyncio.to_thread(read_status_sheet, await files[0].read())
    async with request.context.pool.acquire() as db:
        courier = await read_courier(db, request.form.get_integer("courier_id"))
        preview = await preview_sheet(db, courier.id, rows)
    return render_page(
        request, "sheet_preview", courier=courier, rows=rows, preview=preview, outcomes=_SELECTABLE_OUTCOMES
    )


@declare_action("/parcels/import/apply", "dispatch.run")
async def submit_changes(request: ConsoleRequest) -> ConsoleResponse:
    form, courier_id = request.form, request.form.get_integer("courier_id")
    changes = [
        ShipmentChange(
            order_id,
            form.get_integer(f"version-{order_id}"),
            form.get_choice(f"outcome-{order_id}", _SELECTABLE_OUTCOMES, default=""),
            form.get_raw(f"reason-{order_id}"),
            form.get_raw(f"tracking-{order_id}"),
        )
        for order_id in form.get_ids()
    ]
    async with request.context.pool.begin() as db:
        result = await apply_changes(db, request.actor, courier_id, changes)
    message = LazyText("Recorded: {count}.", count=len(result.done))
    return redirect_with_result(request, result, message, f"/admin/parcels?courier={courier_id}")


ROUTES = [show_sheet_form, submit_sheet, submit_changes]
