"""The list of test orders, which are placed with the reviewer's phone number."""

from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_page
from shop.order_queries.listing import OrderCursor
from shop.order_queries.reviewer_order_listing import list_reviewer_orders


@declare_page("/test-orders", "orders.read")
async def list_test_orders(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        orders = await list_reviewer_orders(db, decode_cursor(request, OrderCursor), PAGE_SIZE + 1)
    page = paginate_rows(request, orders, lambda order: (order.placed_at, order.id))
    return request.render("ai/test_orders.html", page=page)
