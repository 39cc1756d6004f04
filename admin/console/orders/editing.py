"""The edit and new-order pages, and the endpoints that editor.js calls while their form is filled in."""

import secrets

from litestar import Response
from litestar.di import NamedDependency
from litestar.params import FromPath

from admin.console.formats import format_amount
from admin.console.orders.editor import (
    load_editor,
    lock_order_at_form_version,
    parse_edit_request,
    plan_form_edit,
    save_form_edit,
)
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.calls.tasks import sync_call_tasks
from shop.core.errors import AppError
from shop.core.phones import format_phone, normalize_phone
from shop.i18n import LANGUAGES, LazyText
from shop.order_queries.customer_history import read_customer_history
from shop.orders.editing.product_choices import list_product_choices
from shop.orders.numbers import is_test_order_id
from shop.orders.placement.staff_entry import place_staff_order
from shop.orders.statuses import OPEN_STATUSES
from shop.orders.transitions import build_status_conflict_error, read_order
from shop.search.service import SearchRequest, SearchService

MAX_PRODUCT_SUGGESTIONS = 6
_PREFILLED_FIELDS = ("customer_name", "region", "district", "address", "landmark", "language")


@declare_page("/orders/{order_id:int}/edit", "orders.write")
async def show_edit_form(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    return await _render_edit_form(request, order_id)


@declare_action("/orders/{order_id:int}/edit", "orders.write")
async def submit_edit(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    with request.form.capture_errors():
        async with request.context.pool.begin() as db:
            await lock_order_at_form_version(db, request, order_id)
            await save_form_edit(db, request, order_id)
        return request.redirect(f"/admin/orders/{order_id}", LazyText("Saved"))
    return await _render_edit_form(request, order_id)


@declare_page("/orders/new", "orders.write")
async def show_new_order_form(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_new_order_form(request)


@declare_action("/orders/new", "orders.write")
async def create_order(request: ConsoleRequest) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        async with request.context.pool.acquire() as db:
            order_id = await place_staff_order(
                db,
                request.context.settings,
                request.actor,
                form.get_raw("phone"),
                await parse_edit_request(db, request),
                form.get_choice("language", LANGUAGES),
                form_key=form.get_text("key", max_length=64, required=True),
                note=form.get_raw("note"),
                is_confirmed=form.get_flag("confirmed"),
            )
            if is_test_order_id(order_id):
                return request.redirect("/admin/test-orders")
            async with db.begin() as transaction:
                await sync_call_tasks(transaction, [order_id])
        return request.redirect(f"/admin/orders/{order_id}", LazyText("The order is entered."))
    return await _render_new_order_form(request)


@declare_action("/orders/bill", "orders.write")
async def preview_totals(request: ConsoleRequest) -> ConsoleResponse:
    """Return the totals and line prices of the submitted form, or its error. Nothing is saved."""
    try:
        async with request.context.pool.acquire() as db:
            order_id = request.form.get_integer("order", default=None)
            plan = await plan_form_edit(db, request, await read_order(db, order_id) if order_id else None)
    except AppError as error:
        return Response({"error": request._(error.message), "amounts": {}})
    amounts = plan.totals.to_columns() | {f"variant-{line.variant_id}": line.price for line in plan.lines}
    return Response(
        {"error": "", "amounts": {name: request._(format_amount(amount)) for name, amount in amounts.items()}}
    )


@declare_page("/orders/products", "orders.write")
async def list_product_suggestions(
    request: ConsoleRequest, search_service: NamedDependency[SearchService]
) -> ConsoleResponse:
    query = request.query.get_text("q", max_length=100)
    result = await search_service.search(SearchRequest(query, limit=MAX_PRODUCT_SUGGESTIONS, language=request.language))
    async with request.context.pool.acquire() as db:
        products = await list_product_choices(db, [card.id for card in result.cards])
    return request.render("orders/suggestions.html", products=products)


@declare_page("/orders/caller", "orders.write")
async def show_customer_summary(request: ConsoleRequest) -> ConsoleResponse:
    """Render the history of the `phone` in a new order's form, with values to prefill from its last order."""
    async with request.context.pool.acquire() as db:
        history = await read_customer_history(db, normalize_phone(request.query.get_raw("phone")) or "")
    last_order = history.last_order_with_address or next(iter(history.orders), None)
    prefill_values = {name: getattr(last_order, name) for name in _PREFILLED_FIELDS} if last_order else {}
    return request.render("orders/customer_summary.html", history=history, prefill_values=prefill_values)


async def _render_edit_form(request: ConsoleRequest, order_id: int) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        order = await read_order(db, order_id)
        if order.status not in OPEN_STATUSES and not request.form.first_error:
            return request.redirect(f"/admin/orders/{order.id}", build_status_conflict_error(order).message, "warn")
        return request.render("orders/edit.html", order=order, editor=await load_editor(db, request, order))


async def _render_new_order_form(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        editor = await load_editor(db, request, None)
    form_key = request.form.get_raw("key") or secrets.token_hex(16)
    phone = format_phone(normalize_phone(request.query.get_raw("phone")) or "")
    return request.render("orders/new.html", editor=editor, form_key=form_key, phone=phone)
