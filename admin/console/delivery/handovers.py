"""Handlers for handovers: the list, the printed sheet, the carrier's manifest and tracking numbers."""

import asyncio

from litestar.params import FromPath

from admin.console.delivery.responses import redirect_with_result, render_page
from admin.console.downloads import build_download_response
from admin.console.paging import decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import NotFoundError
from shop.delivery import listings
from shop.delivery.batches import apply_to_orders
from shop.delivery.dispatch import set_tracking_number
from shop.delivery.parcels import lock_parcel
from shop.geo.regions import REGIONS
from shop.i18n import LazyText
from shop.orders.models import format_item_label
from shop.spreadsheets.writing import encode_sheet

# The carrier fills in the last two columns, and the file can then be imported as a status sheet.
_MANIFEST_COLUMNS = [
    *(LazyText("Order"), LazyText("Tracking number"), LazyText("Recipient"), LazyText("Phone")),
    *(LazyText("Second phone"), LazyText("Region"), LazyText("District"), LazyText("Address"), LazyText("Landmark")),
    *(LazyText("Delivery day"), LazyText("Items"), LazyText("To collect"), LazyText("Status"), LazyText("Collected")),
]


@declare_page("/parcels/handovers", "dispatch.run")
async def list_handovers(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        rows = await listings.list_recent_handovers(db, before=decode_cursor(request, int))
    return render_page(
        request, "handovers", page=paginate_rows(request, rows, lambda row: row.id, listings.HANDOVER_PAGE_SIZE)
    )


@declare_page("/parcels/handovers/{handover_id:int}", "dispatch.run")
async def show_handover(request: ConsoleRequest, handover_id: FromPath[int]) -> ConsoleResponse:
    handover, parcels = await _load_handover(request, handover_id)
    return render_page(request, "handover", handover=handover, parcels=parcels)


@declare_page("/parcels/handovers/{handover_id:int}/sheet", "dispatch.run")
async def show_handover_sheet(request: ConsoleRequest, handover_id: FromPath[int]) -> ConsoleResponse:
    handover, parcels = await _load_handover(request, handover_id)
    return render_page(request, "handover_sheet", handover=handover, parcels=parcels)


@declare_page("/parcels/handovers/{handover_id:int}/manifest", "dispatch.run")
async def download_manifest(request: ConsoleRequest, handover_id: FromPath[int]) -> ConsoleResponse:
    _, parcels = await _load_handover(request, handover_id)
    rows = [_build_manifest_row(request, parcel) for parcel in parcels]
    content = await asyncio.to_thread(encode_sheet, "xlsx", [request._(title) for title in _MANIFEST_COLUMNS], rows)
    return build_download_response(content, f"manifest-{handover_id}.xlsx")


@declare_action("/parcels/handovers/{handover_id:int}/tracking", "dispatch.run")
async def submit_tracking_numbers(request: ConsoleRequest, handover_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    handover, _ = await _load_handover(request, handover_id)
    edited_ids = [
        order_id
        for order_id in form.get_ids()
        if form.get_raw(f"tracking-{order_id}") != form.get_raw(f"original-{order_id}")
    ]
    if not edited_ids:
        return request.redirect_back()
    async with request.context.pool.begin() as db:

        async def save_tracking_number(order_id: int) -> None:
            parcel = await lock_parcel(db, order_id, carried_by=handover.courier_id)
            await set_tracking_number(db, request.actor, parcel, form.get_raw(f"tracking-{order_id}"))

        result = await apply_to_orders(db, edited_ids, save_tracking_number)
    return redirect_with_result(request, result, LazyText("Recorded: {count}.", count=len(result.done)))


async def _load_handover(
    request: ConsoleRequest, handover_id: int
) -> tuple[listings.HandoverRow, list[listings.ParcelRow]]:
    async with request.context.pool.acquire() as db:
        handover = await listings.find_handover(db, handover_id)
        if handover is None:
            raise NotFoundError
        return handover, await listings.list_handover_parcels(db, handover_id)


def _build_manifest_row(request: ConsoleRequest, parcel: listings.ParcelRow) -> list[object]:
    items = "; ".join(
        f"{format_item_label(line['names'], line['options'], request.language)} × {line['quantity']}"
        for line in parcel.lines
    )
    recipient = parcel.customer_name, parcel.phone, parcel.second_phone
    destination = request._(REGIONS[parcel.region]), parcel.district, parcel.address, parcel.landmark
    identifiers = str(parcel.order_id), parcel.tracking_number
    return [*identifiers, *recipient, *destination, parcel.delivery_day, items, parcel.cash_due]


ROUTES = [list_handovers, show_handover, show_handover_sheet, download_manifest, submit_tracking_numbers]
