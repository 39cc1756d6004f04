"""Formats order events for the timeline and the audit log."""

from datetime import date
from typing import Any

from admin.console.formats import format_amount, format_date
from admin.console.section import EventFormatter
from shop.i18n import JoinedText, LazyText
from shop.orders.delivery_reasons import REFUSAL_REASONS
from shop.orders.editing.details import DETAIL_NAMES
from shop.orders.statuses import CANCEL_REASONS, CONFIRMED_VIA_NAMES

type EventData = dict[str, Any]

_FIELD_LABELS = DETAIL_NAMES | {"discount": LazyText("Discount")}


def _format_cancellation(data: EventData) -> LazyText:
    if "into" in data:
        return LazyText("Merged into order {number}", number=data["into"])
    return LazyText("Cancelled: {reason}", reason=CANCEL_REASONS[data["reason"]])


def _format_reopening(data: EventData) -> LazyText:
    if data.get("reason") == "missing_item":
        return LazyText("Sent back to the operators: {sku} is missing from the shelf", sku=data["sku"])
    return LazyText("Reopened") if data["was"] == "cancelled" else LazyText("Sent back to the operators")


def _format_return(data: EventData) -> LazyText:
    if data.get("outcome") == "lost":
        return LazyText("The parcel was lost")
    reason = REFUSAL_REASONS.get(data.get("reason", ""), REFUSAL_REASONS["other"])
    return LazyText("Refused: {reason}", reason=reason) if data.get("outcome") == "refused" else LazyText("Returned")


def _format_edit(data: EventData) -> LazyText:
    parts: list[LazyText | str] = [_FIELD_LABELS[name] for name in data["fields"] if name in _FIELD_LABELS]
    parts += ["{sku} {was} → {now}".format(**item) for item in data.get("items", ())]
    changes = LazyText("Changed: {fields}", fields=JoinedText(", ", parts))
    if data.get("total") == data.get("total_was"):
        return changes
    totals = LazyText("Total {was} → {now}", was=format_amount(data["total_was"]), now=format_amount(data["total"]))
    return JoinedText(". ", [changes, totals])


def _format_order_ids(data: EventData) -> str:
    return ", ".join(map(str, data["orders"]))


def _format_export(data: EventData) -> LazyText:
    first_day, last_day = (format_date(date.fromisoformat(data[key])) for key in ("first", "last"))
    return LazyText("Exported the orders of {first} – {last}", first=first_day, last=last_day)


ORDER_EVENT_FORMATTERS: dict[str, EventFormatter] = {
    "order.placed": lambda data: LazyText("Placed: {how}", how=CONFIRMED_VIA_NAMES[data["via"]]),
    "order.confirmed": LazyText("Confirmed"),
    "order.cancelled": _format_cancellation,
    "order.reopened": _format_reopening,
    "order.dispatched": LazyText("Handed to the courier"),
    "order.delivered": LazyText("Delivered"),
    "order.returned": _format_return,
    "order.edited": _format_edit,
    "order.merged": lambda data: LazyText("Took over the items of {numbers}", numbers=_format_order_ids(data)),
    "order.unmerged": lambda data: LazyText("Gave back the items of {numbers}", numbers=_format_order_ids(data)),
    "order.limit_passed": LazyText("Went past a limit on the phone"),
    "order.anonymised": LazyText("Personal data erased"),
    "orders.anonymised": lambda data: LazyText("Old orders anonymised: {count}", count=data["orders"]),
    "orders.exported": _format_export,
    "note.note": LazyText("Note"),
    "note.past_limit": LazyText("Reason for going past the limit"),
}
