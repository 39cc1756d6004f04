"""The call screen: one form, whose submit buttons save the order's edits and record the call's outcome."""

from collections.abc import Iterator
from datetime import time, timedelta
from typing import get_args

from litestar import Response
from litestar.params import FromPath

from admin.console.calls.queue import QUEUE_PATH, get_calls_resume_time, redirect_to_next_call
from admin.console.formats import format_datetime, format_duration
from admin.console.forms import FormData
from admin.console.orders.editor import (
    find_version_conflict,
    load_editor,
    lock_order_at_form_version,
    save_form_edit,
    save_note,
)
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.calls.bursts import find_burst
from shop.calls.leases import build_lease_conflict_error, find_lease_holder, release_phone_leases, renew_phone_lease
from shop.calls.outcomes import (
    CallOutcome,
    CallOutcomeKind,
    get_max_call_attempts,
    merge_orders_during_call,
    record_call_outcome,
)
from shop.calls.queue import claim_call
from shop.calls.tasks import find_open_task
from shop.calls.undo import find_undo_record
from shop.core import clock
from shop.i18n import LazyText, parse_language_tag, select_translation
from shop.inventory.missed import filter_missing_variants
from shop.inventory.shortages import describe_shortage, read_shortages
from shop.order_queries.customer_history import read_customer_history
from shop.order_queries.risk import iter_open_issues, iter_risk_warnings
from shop.order_queries.timeline import read_timeline
from shop.orders.delivery_reasons import REFUSAL_REASONS
from shop.orders.lines import get_units_by_variant, read_lines_by_order
from shop.orders.statuses import CANCEL_REASONS, RESERVING_STATUSES, STAFF_CANCEL_REASONS
from shop.orders.transitions import read_order
from shop.settings.calls import CallSettings

_CALLBACK_DELAY_MINUTES = (15, 30, 60, 120)
_EVENING_CALLBACK_TIME = time(18)
# The omitted reasons have their own buttons.
_CANCEL_DIALOG_REASONS = {
    code: CANCEL_REASONS[code] for code in STAFF_CANCEL_REASONS if code not in ("wrong_number", "fake", "no_answer")
}


@declare_page("/calls/{order_id:int}", "calls.take")
async def show_call_screen(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    return await _render_call_screen(request, order_id)


@declare_action("/calls/{order_id:int}", "calls.take")
async def submit_call_form(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    """Save the edits and run the pressed button's command in one transaction. On an error, render the form again.

    The field `do` is "COMMAND [ARGUMENT]". COMMAND is save, take (another operator's lease), merge, stop (release the
    lease) or a CallOutcomeKind. ARGUMENT is the outcome's reason or callback time.
    """
    form, settings, actor = request.form, request.context.settings, request.actor
    command, _, argument = form.get_raw("do").partition(" ")
    with form.capture_errors():
        async with request.context.pool.begin() as db:
            order = await lock_order_at_form_version(db, request, order_id)
            if command in ("cancelled", "declined"):  # an invalid edit must not block a cancellation
                await save_note(db, request, order_id)
            else:
                await save_form_edit(db, request, order_id)
            if command == "stop":
                await release_phone_leases(db, actor, order.phone)
            elif command == "take":
                await claim_call(db, actor, order_id, take_over=True)
            elif command == "merge":
                versions = {source_id: form.get_integer(f"version.{source_id}") for source_id in form.get_ids("merge")}
                await merge_orders_during_call(db, settings, actor, order_id, versions)
            elif command != "save":
                expected_attempts = form.get_integer("attempts", default=None)
                outcome = _parse_outcome(form, command, argument)
                await record_call_outcome(db, settings, actor, order_id, outcome, expected_attempts)
        if command in ("save", "take", "merge"):
            return request.redirect(f"{QUEUE_PATH}/{order_id}")
        return request.redirect(QUEUE_PATH) if command == "stop" else await redirect_to_next_call(request)
    return await _render_call_screen(request, order_id)


@declare_action("/calls/{order_id:int}/hold", "calls.take")
async def submit_lease_renewal(request: ConsoleRequest, order_id: FromPath[int]) -> ConsoleResponse:
    """Polled by call.js. `warning` is set if another operator holds the lease, or the order's version has changed."""
    async with request.context.pool.acquire() as db:
        order = await read_order(db, order_id)
        is_renewed = await renew_phone_lease(db, request.actor, order.phone)
        holder = None if is_renewed else await find_lease_holder(db, order.phone)
    conflict = build_lease_conflict_error(holder.name) if holder else find_version_conflict(request.form, order)
    return Response({"warning": request._(conflict.message) if conflict else ""})


def _parse_outcome(form: FormData, command: str, argument: str) -> CallOutcome:
    """A callback's `argument` is a delay in minutes, a local datetime, or empty to use the day and time fields."""
    kind: CallOutcomeKind = FormData([("do", command)]).get_choice("do", get_args(CallOutcomeKind))
    if kind != "callback":
        return CallOutcome(kind, reason=argument)
    raw_time = argument or f"{form.get_raw('callback_day')} {form.get_raw('callback_time')}"
    time_field = FormData([("callback_at", raw_time)])
    if argument.isdecimal():
        delay_minutes = time_field.get_integer("callback_at", high=max(_CALLBACK_DELAY_MINUTES))
        callback_at = clock.get_now() + timedelta(minutes=delay_minutes)
    else:
        callback_at = time_field.get_datetime("callback_at")
    return CallOutcome(kind, at=callback_at, is_own_callback=form.get_flag("for_me"))


def _iter_callback_presets(call_settings: CallSettings) -> Iterator[tuple[int | str, LazyText | str]]:
    """Yield (argument for `_parse_outcome`, label) for each preset callback time within calling hours."""
    now, today, get_next_calling_time = clock.get_now(), clock.get_today(), call_settings.get_next_calling_time
    for minutes in _CALLBACK_DELAY_MINUTES:
        delay = timedelta(minutes=minutes)
        if get_next_calling_time(now + delay) == now + delay:
            yield minutes, LazyText("In {span}", span=format_duration(delay))
    next_morning = get_next_calling_time(clock.combine_local_datetime(today + timedelta(days=1)))
    days = (today, clock.get_local_date(next_morning))
    evenings = (clock.combine_local_datetime(day, _EVENING_CALLBACK_TIME) for day in days)
    for callback_at in sorted({get_next_calling_time(now), next_morning, *evenings}):
        if callback_at > now and get_next_calling_time(callback_at) == callback_at:
            yield f"{clock.to_local_time(callback_at):%Y-%m-%dT%H:%M}", format_datetime(callback_at)


async def _render_call_screen(request: ConsoleRequest, order_id: int) -> ConsoleResponse:
    settings = request.context.settings
    async with request.context.pool.acquire() as db:
        order, task = await read_order(db, order_id), await find_open_task(db, order_id)
        if task is None and not request.form.first_error:  # a rejected form is still rendered, to preserve its input
            return request.redirect(f"/admin/orders/{order_id}")
        history = await read_customer_history(db, order.phone, excluded_order_id=order.id)
        lines_by_order = await read_lines_by_order(db, [order.id, *(other.id for other in history.open_orders)])
        timeline, holder = await read_timeline(db, order.id), await find_lease_holder(db, order.phone)
        is_redelivery = order.status == "with_courier"
        variant_ids = [] if is_redelivery else list(get_units_by_variant(lines_by_order[order.id]))
        missing_variant_ids = await filter_missing_variants(db, variant_ids)
        shortages = await read_shortages(db, variant_ids)
        undispatched_ids = [other.id for other in history.open_orders if other.status in RESERVING_STATUSES]
        shopper_language = parse_language_tag(order.language) or request.language
        return request.render(
            "calls/call.html",
            order=order,
            task=task,
            is_redelivery=is_redelivery,
            editor=await load_editor(db, request, order),
            history=history,
            lines_by_order=lines_by_order,
            mergeable_order_ids=[] if is_redelivery else undispatched_ids,
            risk_warnings=list(iter_risk_warnings(order, history, lines_by_order)),
            burst=await find_burst(db, request.actor, order),
            open_issues=[
                *((describe_shortage(stock_level), "bad") for stock_level in shortages.values()),
                *iter_open_issues(timeline, lines_by_order[order.id], missing_variant_ids, request.language),
            ],
            calls_and_notes=[entry for entry in timeline if entry.code.startswith(("call.", "note."))],
            other_operator_name=holder.name if holder and holder.staff_id != request.member.id else None,
            max_attempts=get_max_call_attempts(settings),
            call_script=select_translation(settings.calls.script, shopper_language),
            cancel_reasons=REFUSAL_REASONS if is_redelivery else _CANCEL_DIALOG_REASONS,
            callback_presets=list(_iter_callback_presets(settings.calls)),
            undo_record=await find_undo_record(db, request.actor),
            calls_resume_at=get_calls_resume_time(request),
        )
