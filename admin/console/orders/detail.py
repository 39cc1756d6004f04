"""The order detail page, with its status changes and notes."""

from litestar.params import FromPath

from admin.console.delivery.card import load_parcel_card
from admin.console.orders.editor import lock_order_at_form_version, save_note
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.calls.bursts import find_burst
from shop.calls.leases import find_lease_holder
from shop.calls.tasks import find_open_task, sync_call_tasks
from shop.i18n import LazyText
from shop.order_queries.customer_history import read_customer_history
from shop.order_queries.timeline import read_timeline
from shop.orders.editing.reopening import reopen_order
from shop.orders.lines import read_lines
from shop.orders.numbers import is_test_order_id
from shop.orders.statuses import OPEN_STATUSES, STAFF_CANCEL_REASONS, TRANSITIONS
from shop.orders.tracking import build_tracking_path
from shop.orders.transitions import cancel_order, confirm_order, lock_order, read_order

# The target statuses that this page offers. The delivery pages make the other transitions.
_STATUS_MESSAGES = {
    "confirmed": LazyText("The order is confirmed."),
    "cancelled": LazyText("The order is cancelled."),
    "received": LazyText("The order waits for a call again."),
}


@declare_page("/orders/{order_id:int}", "orders.read")
async def show_order(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    if is_test_order_id(order_id):
        return request.redirect("/admin/test-orders")
    return await _render_order(request, order_id)


@declare_action("/orders/{order_id:int}/status", "orders.write")
async def submit_status_change(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    form, settings = request.form, request.context.settings
    with form.capture_errors():
        target_status = form.get_choice("to", _STATUS_MESSAGES)
        async with request.context.pool.begin() as db:
            order = await lock_order_at_form_version(db, request, order_id)
            if target_status == "confirmed":
                await confirm_order(db, request.actor, order)
            elif target_status == "cancelled":
                await cancel_order(db, settings, request.actor, order, form.get_choice("reason", STAFF_CANCEL_REASONS))
            else:
                reason = form.get_raw("past_limit")
                await reopen_order(
                    db, settings, request.actor, order_id, override_reason=reason, language=request.language
                )
            await sync_call_tasks(db, [order_id])
        return request.redirect(f"/admin/orders/{order_id}", _STATUS_MESSAGES[target_status])
    return await _render_order(request, order_id)


@declare_action("/orders/{order_id:int}/notes", "orders.read")
async def submit_note(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    with request.form.capture_errors():
        async with request.context.pool.begin() as db:
            if not (await lock_order(db, order_id)).anonymised_at:
                await save_note(db, request, order_id)
        return request.redirect(f"/admin/orders/{order_id}")
    return await _render_order(request, order_id)


async def _render_order(request: ConsoleRequest, order_id: int) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        order = await read_order(db, order_id)
        holder = await find_lease_holder(db, order.phone)
        is_read_only = order.merged_into or order.anonymised_at or not request.has_permission("orders.write")
        return request.render(
            "orders/order.html",
            order=order,
            lines=await read_lines(db, order.id),
            timeline=await read_timeline(db, order.id),
            history=await read_customer_history(db, order.phone, excluded_order_id=order.id),
            burst=await find_burst(db, request.actor, order),
            task=await find_open_task(db, order.id),
            other_operator_name=holder.name if holder and holder.staff_id != request.member.id else None,
            target_statuses=[]
            if is_read_only
            else [status for status in TRANSITIONS[order.status] if status in _STATUS_MESSAGES],
            is_editable=order.status in OPEN_STATUSES and not is_read_only,
            cancel_reasons=STAFF_CANCEL_REASONS,
            tracking_url=request.context.build_url(build_tracking_path(request.context.signer, order.id)),
            **await load_parcel_card(db, order.id),
        )
