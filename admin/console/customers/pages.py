"""Customer routes. The phone number that identifies a customer is never in the URL path, which is logged."""

from datetime import datetime
from urllib.parse import urlencode

import msgspec

from admin.console.downloads import build_download_response
from admin.console.forms import FormData
from admin.console.orders.listing import paginate_with_cursor, parse_search_parameter
from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import InvalidArgumentError
from shop.core.phones import normalize_phone
from shop.customers.blocklist import block_phone, unblock_phone
from shop.i18n import LazyText
from shop.ops.erasure import erase_customer, export_customer
from shop.order_queries.blocklist_entries import list_blocklist_entries
from shop.order_queries.customer_history import read_customer_history, summarize_customers
from shop.order_queries.listing import OrderCursor, OrderFilters, list_orders
from shop.orders.lines import read_lines_by_order


@declare_page("/customers", "customers.read")
async def list_customers(request: ConsoleRequest) -> ConsoleResponse:
    """List the customers of one page of orders: the newest, or those that match the search."""
    search, after = parse_search_parameter(request), decode_cursor(request, OrderCursor)
    async with request.context.pool.acquire() as db:
        order_page = await list_orders(db, OrderFilters(search=search), after)
        customers = await summarize_customers(db, [order.phone for order in order_page.orders if order.phone])
    if after and not search:  # a customer with an order newer than the cursor was on an earlier page
        customers = [row for row in customers if row.last_order_at and row.last_order_at < after.placed_at]
    page = paginate_with_cursor(request, customers, order_page.next_cursor)
    return request.render("customers/list.html", page=page)


@declare_page("/customers/blocked", "customers.read")
async def show_blocklist(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_blocklist(request)


@declare_page("/customers/phone", "customers.read")
async def show_customer(request: ConsoleRequest) -> ConsoleResponse:
    phone = _parse_phone(request.query)
    async with request.context.pool.acquire() as db:
        history = await read_customer_history(db, phone)
        orders = history.orders[:PAGE_SIZE]
        lines_by_order = await read_lines_by_order(db, [order.id for order in orders])
    return request.render(
        "customers/customer.html", phone=phone, history=history, orders=orders, lines_by_order=lines_by_order
    )


@declare_action("/customers/block", "customers.block")
async def submit_block(request: ConsoleRequest) -> ConsoleResponse:
    with request.form.capture_errors():
        phone = _parse_phone(request.form)
        async with request.context.pool.begin() as db:
            await block_phone(db, request.actor, phone, request.form.get_raw("reason"))
        return request.redirect(
            f"/admin/customers/phone?{urlencode({'phone': phone})}", LazyText("The phone is blocked.")
        )
    return await _render_blocklist(request)


@declare_action("/customers/unblock", "customers.block")
async def submit_unblock(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await unblock_phone(db, request.actor, _parse_phone(request.form))
    return request.redirect_back(LazyText("The phone may order again."))


@declare_action("/customers/export", "customers.export")
async def submit_export(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        personal_data = await export_customer(db, request.actor, _parse_phone(request.form))
    content = msgspec.json.format(msgspec.json.encode(personal_data))
    return build_download_response(content, "customer.json", "application/json")


@declare_action("/customers/erase", "customers.erase")
async def submit_erasure(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        count = await erase_customer(db, request.actor, _parse_phone(request.form))
    return request.redirect(
        "/admin/customers", LazyText("The customer is erased. Orders anonymised: {count}.", count=count)
    )


def _parse_phone(fields: FormData) -> str:
    phone = normalize_phone(fields.get_raw("phone"))
    if phone is None:
        message = LazyText("This is not one Uzbek phone number. Give one mobile number: +998 and nine digits.")
        raise InvalidArgumentError(message, "phone")
    return phone


async def _render_blocklist(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        entries = await list_blocklist_entries(db, PAGE_SIZE + 1, decode_cursor(request, tuple[datetime, str]))
    page = paginate_rows(request, entries, lambda entry: (entry.at, entry.phone))
    return request.render("customers/blocked.html", page=page)
