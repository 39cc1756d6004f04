"""The call queue page, and the actions that open the call screen."""

from datetime import datetime

from litestar.params import FromPath

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.calls.queue import claim_call, claim_next_call, count_confirmed_today, get_queue_counts, list_queued_calls
from shop.calls.undo import find_undo_record, undo_last_call
from shop.core import clock
from shop.db.connection import Connection
from shop.i18n import LazyText

QUEUE_PATH = "/admin/calls"
MAX_LISTED_CALLS = 30


@declare_page("/calls", "calls.take")
async def show_queue(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return request.render(
            "calls/queue.html",
            counts=await get_queue_counts(db),
            due_calls=await list_queued_calls(db, is_due=True, limit=MAX_LISTED_CALLS),
            future_calls=await list_queued_calls(db, is_due=False, limit=MAX_LISTED_CALLS),
            confirmed_today_count=await count_confirmed_today(db, request.actor),
            undo_record=await find_undo_record(db, request.actor),
            calls_resume_at=get_calls_resume_time(request),
        )


@declare_action("/calls/next", "calls.take")
async def submit_next_call(request: ConsoleRequest) -> ConsoleResponse:
    return await redirect_to_next_call(request, LazyText("Nobody is waiting for a call now."))


@declare_action("/calls/{order_id:int}/take", "calls.take")
async def submit_call_claim(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await claim_call(db, request.actor, order_id, take_over=request.form.get_flag("over"))
    return request.redirect(f"{QUEUE_PATH}/{order_id}")


@declare_action("/calls/{order_id:int}/undo", "calls.take")
async def submit_undo(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await undo_last_call(db, request.context.settings, request.actor, order_id, request.language)
    return request.redirect(f"{QUEUE_PATH}/{order_id}")


async def redirect_to_next_call(request: ConsoleRequest, empty_message: LazyText | None = None) -> ConsoleResponse:
    """Claim the next call and redirect to it; if none is due, redirect to the queue with `empty_message`."""
    async with request.context.pool.acquire() as db:
        order_id = await claim_next_call(db, request.actor)
    return request.redirect(f"{QUEUE_PATH}/{order_id}") if order_id else request.redirect(QUEUE_PATH, empty_message)


async def count_due_calls(db: Connection, _request: ConsoleRequest) -> int:
    return (await get_queue_counts(db)).due_count


def get_calls_resume_time(request: ConsoleRequest) -> datetime | None:
    """Return the start of the next calling hours, or None during calling hours."""
    now = clock.get_now()
    next_calling_time = request.context.settings.calls.get_next_calling_time(now)
    return next_calling_time if next_calling_time != now else None
