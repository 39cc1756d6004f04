"""The order list page, with its search, filters and bulk cancellation."""

from collections.abc import Sequence

from admin.console.paging import Page, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.calls.tasks import sync_call_tasks
from shop.core.errors import DomainError, InvalidArgumentError
from shop.delivery.couriers import list_couriers
from shop.delivery.listings import find_order_id_by_barcode
from shop.geo.regions import REGIONS
from shop.i18n import JoinedText, LazyText
from shop.order_queries.listing import OrderCursor, OrderFilters, count_by_status, list_orders
from shop.order_queries.search import OrderSearch, parse_search
from shop.order_queries.stages import RETURN_REASONS, STAGES
from shop.orders.lines import read_lines_by_order
from shop.orders.statuses import CANCEL_REASONS, CHANNEL_NAMES, CONFIRMED_VIA_NAMES, STAFF_CANCEL_REASONS, STATUS_NAMES
from shop.orders.transitions import cancel_order, lock_order
from shop.staff.members import get_staff_names

MAX_REPORTED_ERRORS = 3


@declare_page("/orders", "orders.read")
async def show_order_list(request: ConsoleRequest) -> ConsoleResponse:
    filters = _parse_filters(request)
    async with request.context.pool.acquire() as db:
        order_page = await list_orders(db, filters, decode_cursor(request, OrderCursor))
        order_ids = [order.id for order in order_page.orders]
        if search := filters.search:
            if order_ids == [search.order_id]:
                return request.redirect(f"/admin/orders/{search.order_id}")
            if not order_ids and (order_id := await find_order_id_by_barcode(db, request.query.get_text("q"))):
                return request.redirect(f"/admin/orders/{order_id}")
        return request.render(
            "orders/list.html",
            page=paginate_with_cursor(request, order_page.orders, order_page.next_cursor),
            scanned_back_to=order_page.scanned_back_to,
            lines_by_order=await read_lines_by_order(db, order_ids),
            status_counts={} if filters.search else await count_by_status(db, filters),
            filters=filters,
            is_filtered=filters != OrderFilters(),
            operators={**await get_staff_names(db), 0: LazyText("No operator")},
            couriers={courier.id: courier.name for courier in await list_couriers(db)},
            cancel_reasons=STAFF_CANCEL_REASONS,
            return_reasons=RETURN_REASONS,
            stages=STAGES,
        )


@declare_action("/orders/cancel", "orders.write")
async def submit_bulk_cancel(request: ConsoleRequest) -> ConsoleResponse:
    """Cancel each order in its own transaction, so that a status conflict on one does not block the others."""
    order_ids, reason = request.form.get_ids(), request.form.get_choice("reason", STAFF_CANCEL_REASONS, default="")
    if not reason:
        raise InvalidArgumentError(LazyText("Choose a reason for cancelling."))
    errors: list[LazyText | str] = []
    async with request.context.pool.acquire() as db:
        for order_id in order_ids:
            try:
                async with db.begin() as transaction:
                    order = await lock_order(transaction, order_id)
                    await cancel_order(transaction, request.context.settings, request.actor, order, reason)
                    await sync_call_tasks(transaction, [order_id])
            except DomainError as error:
                errors.append(error.message)
    result = LazyText("Orders cancelled: {done} of {count}.", done=len(order_ids) - len(errors), count=len(order_ids))
    return request.redirect_back(JoinedText(" ", [result, *errors[:MAX_REPORTED_ERRORS]]), "warn" if errors else "good")


def paginate_with_cursor(request: ConsoleRequest, rows: Sequence[object], cursor: OrderCursor | None) -> Page[object]:
    """Return `rows`, even if empty, as a page whose next page begins after `cursor`."""
    return paginate_rows(request, [*rows, cursor] if cursor else rows, lambda _: cursor, len(rows))


def parse_search_parameter(request: ConsoleRequest) -> OrderSearch | None:
    """Parse `q`. If it is invalid, record the error for the page and return None, which leaves the list unfiltered."""
    with request.query.capture_errors():
        return parse_search(request.query.get_raw("q")) if request.query.get_raw("q").strip() else None
    return None


def _parse_filters(request: ConsoleRequest) -> OrderFilters:
    query = request.query
    return OrderFilters(
        status=query.get_choice("status", STATUS_NAMES, default=None),
        channel=query.get_choice("channel", CHANNEL_NAMES, default=None),
        confirmed_via=query.get_choice("via", CONFIRMED_VIA_NAMES, default=None),
        operator_id=query.get_integer("operator", default=None),
        region=query.get_choice("region", REGIONS, default=None),
        product_code=query.get_text("product") or None,
        courier_id=query.get_integer("courier", default=None),
        cancel_reason=query.get_choice("reason", CANCEL_REASONS, default=None),
        reached_stage=query.get_choice("reached", STAGES, default=None),
        return_reason=query.get_choice("refusal", RETURN_REASONS, default=None),
        delivered_on=query.get_date("delivered_on", default=None),
        call_wait_over=query.get_integer("wait_over", default=None),
        call_wait_up_to=query.get_integer("wait_up_to", default=None),
        exclude_merged=query.get_raw("merged") == "no",
        first_day=query.get_date("from", default=None),
        last_day=query.get_date("to", default=None),
        search=parse_search_parameter(request),
    )
