"""Cancels a burst of orders from one IP address, from the call screen or the order page."""

from litestar.params import FromPath

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action
from shop.calls.bursts import cancel_burst
from shop.calls.tasks import find_open_task
from shop.i18n import JoinedText, LazyText

MAX_EVENT_ID = 2**63 - 1


@declare_action("/orders/{order_id:int}/cancel-burst", "orders.write")
async def submit_burst_cancel(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    expected_event_ids = {
        member_id: form.get_integer(f"last_event.{member_id}", high=MAX_EVENT_ID) for member_id in form.get_ids()
    }
    async with request.context.pool.acquire() as db:
        skipped_ids = await cancel_burst(db, request.context.settings, request.actor, order_id, expected_event_ids)
        has_open_task = await find_open_task(db, order_id) is not None

    path = f"/admin/orders/{order_id}"
    if form.get_flag("from_call"):
        path = f"/admin/calls/{order_id}" if has_open_task else "/admin/calls"
    order_count = len(expected_event_ids)
    message = LazyText("Orders cancelled: {done} of {count}.", done=order_count - len(skipped_ids), count=order_count)
    if not skipped_ids:
        return request.redirect(path, message)
    details = LazyText("Changed meanwhile, and left as they are: {numbers}.", numbers=", ".join(map(str, skipped_ids)))
    return request.redirect(path, JoinedText(" ", [message, details]), "warn")
