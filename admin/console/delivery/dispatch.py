"""Handlers for the dispatch queue: pick lists, packing slips, missing items and handovers."""

from litestar.params import FromPath

from admin.console.delivery.barcodes import render_barcode
from admin.console.delivery.forms import parse_selected_versions
from admin.console.delivery.responses import redirect_with_result, render_page
from admin.console.paging import decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import InvalidArgumentError, NotFoundError
from shop.delivery import listings
from shop.delivery.couriers import get_active_courier_names
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.packing import pack_orders, report_missing_item, unpack_order
from shop.geo.regions import REGIONS
from shop.i18n import LazyText, get_translator
from shop.inventory.listing import list_missing_stock_levels
from shop.inventory.shortages import read_shortages
from shop.orders.models import format_item_label


@declare_page("/dispatch", "dispatch.run")
async def show_dispatch_queue(request: ConsoleRequest) -> ConsoleResponse:
    query = request.query
    day: listings.DeliveryDayFilter = (
        None if query.get_raw("view") == "all" else query.get_date("day", default=None) or "due"
    )
    async with request.context.pool.acquire() as db:
        orders = await listings.list_orders_to_dispatch(
            db, day=day, region=query.get_choice("region", REGIONS, default=""), after=decode_cursor(request, int) or 0
        )
        orders_to_unpack, couriers = await listings.list_orders_to_unpack(db), await get_active_courier_names(db)
        missing_levels = await list_missing_stock_levels(db)
        shortages = await read_shortages(db, {line["variant_id"] for order in orders for line in order.lines})
    page = paginate_rows(request, orders, lambda order: order.id, listings.PARCEL_PAGE_SIZE)
    return render_page(
        request,
        "dispatch",
        page=page,
        day=day,
        orders_to_unpack=orders_to_unpack,
        missing_levels=missing_levels,
        shortages=shortages,
        couriers=couriers,
    )


@declare_action("/dispatch/pick-list", "dispatch.run")
async def submit_pick_selection(request: ConsoleRequest) -> ConsoleResponse:
    return request.redirect(_build_print_url("pick-list", request.form.get_ids()))


@declare_page("/dispatch/pick-list", "dispatch.run")
async def show_pick_list(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        requested_orders = await listings.list_orders_by_id(db, request.query.get_ids())
        missing_skus = {level.sku for level in await list_missing_stock_levels(db)}
        shortages = await read_shortages(db, {line["variant_id"] for order in requested_orders for line in order.lines})
    orders = [order for order in requested_orders if order.status == "confirmed"]
    omitted_ids = [order.id for order in requested_orders if order.status != "confirmed"]
    items = listings.build_pick_list(orders)
    return render_page(
        request,
        "pick_list",
        orders=orders,
        omitted_ids=omitted_ids,
        items=items,
        missing_skus=missing_skus,
        shortages={level.sku: level for level in shortages.values()},
    )


@declare_action("/dispatch/pack", "dispatch.run")
async def submit_packing(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        result = await pack_orders(db, request.actor, parse_selected_versions(request.form))
    return redirect_with_result(request, result, None, _build_print_url("slips", result.done))


@declare_page("/dispatch/slips", "dispatch.run")
async def show_slips(request: ConsoleRequest) -> ConsoleResponse:
    """Omit orders that are neither dispatched nor packed as they are now, so a slip always matches its packing hash."""
    async with request.context.pool.acquire() as db:
        requested_orders = await listings.list_orders_by_id(db, request.query.get_ids())
    orders = [
        order
        for order in requested_orders
        if order.status == "with_courier" or (order.status, order.packing) == ("confirmed", "packed")
    ]
    omitted_ids = sorted({order.id for order in requested_orders} - {order.id for order in orders})
    return render_page(
        request,
        "slips",
        orders=orders,
        omitted_ids=omitted_ids,
        render_barcode=render_barcode,
        get_translator=get_translator,
        format_item_label=format_item_label,
    )


@declare_action("/dispatch/hand-over", "dispatch.run")
async def create_handover(request: ConsoleRequest) -> ConsoleResponse:
    courier_id = request.form.get_integer("courier_id", default=None)
    if courier_id is None:
        raise InvalidArgumentError(LazyText("Choose a courier."))
    async with request.context.pool.begin() as db:
        result = await dispatch_orders(db, request.actor, courier_id, parse_selected_versions(request.form))
    message = LazyText("Handed over: {count}.", count=len(result.done))
    return redirect_with_result(request, result, message, f"/admin/parcels/handovers/{result.handover_id}")


@declare_action("/dispatch/{order_id:int}/unpack", "dispatch.run")
async def submit_unpacking(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await unpack_order(db, request.actor, order_id)
    return request.redirect_back(LazyText("Unpacked"))


@declare_page("/dispatch/{order_id:int}/missing", "dispatch.run")
async def show_missing_item_form(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        orders = await listings.list_orders_by_id(db, [order_id])
    if not orders:
        raise NotFoundError
    return render_page(request, "missing_item", order=orders[0])


@declare_action("/dispatch/{order_id:int}/missing", "dispatch.run")
async def submit_missing_item(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await report_missing_item(db, request.actor, order_id, request.form.get_raw("sku"))
    return request.redirect("/admin/dispatch", LazyText("Order {number} went back to the operators.", number=order_id))


def _build_print_url(page_name: str, order_ids: list[int]) -> str:
    return f"/admin/dispatch/{page_name}?ids={','.join(map(str, order_ids))}"


ROUTES = [
    show_dispatch_queue,
    submit_pick_selection,
    show_pick_list,
    submit_packing,
    show_slips,
    create_handover,
    submit_unpacking,
    show_missing_item_form,
    submit_missing_item,
]
