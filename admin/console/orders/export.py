"""Exports the orders of a date range as a spreadsheet."""

from datetime import timedelta

from litestar.response import Stream

from admin.console.downloads import build_sheet_response
from admin.console.request import ConsoleRequest
from admin.console.routing import declare_action
from shop.core import clock
from shop.core.errors import InvalidArgumentError
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.reports.order_export import ORDER_COLUMNS, iter_order_export_batches
from shop.spreadsheets.writing import MEDIA_TYPES


@declare_action("/orders/export", "orders.export")
async def export_orders(request: ConsoleRequest) -> Stream:
    first_day, last_day = request.form.get_date("from"), request.form.get_date("to")
    file_format = request.form.get_choice("format", MEDIA_TYPES, default=None) or "xlsx"
    if last_day < first_day:
        raise InvalidArgumentError(LazyText("The last day is before the first."))
    async with request.context.pool.acquire() as db:
        statements = build_event_statements("orders.exported", request.actor, first=first_day, last=last_day)
        await db.execute_atomically(*statements)
    start, end = clock.combine_local_datetime(first_day), clock.combine_local_datetime(last_day + timedelta(days=1))
    batches = iter_order_export_batches(request.context.pool, start, end)
    return build_sheet_response(f"orders-{first_day}-{last_day}", file_format, ORDER_COLUMNS, batches)
