"""Routes, navigation entry and event messages of the call center."""

from datetime import date, datetime

from admin.console.calls import queue, screen
from admin.console.formats import format_date, format_datetime
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText
from shop.orders.delivery_reasons import REFUSAL_REASONS

SECTION = Section(
    routes=[
        queue.show_queue,
        queue.submit_next_call,
        queue.submit_call_claim,
        queue.submit_undo,
        screen.show_call_screen,
        screen.submit_call_form,
        screen.submit_lease_renewal,
    ],
    nav=[NavEntry(LazyText("Calls"), queue.QUEUE_PATH, "phone", "calls.take", 10, queue.count_due_calls, "c")],
    events={
        "call.no_answer": lambda data: LazyText("No answer, attempt {attempt}", attempt=data["attempt"]),
        "call.busy": lambda data: LazyText("Busy, attempt {attempt}", attempt=data["attempt"]),
        "call.callback": lambda data: LazyText(
            "Asked for a call back: {when}", when=format_datetime(datetime.fromisoformat(data["until"]))
        ),
        "call.redeliver": lambda data: LazyText(
            "Agreed a new delivery day: {day}", day=format_date(date.fromisoformat(data["day"]))
        ),
        "call.declined": lambda data: LazyText(
            "No longer wants the parcel: {reason}", reason=REFUSAL_REASONS[data["reason"]]
        ),
        "call.undone": LazyText("Undid the last step"),
    },
)
