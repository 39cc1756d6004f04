"""The status of an order as its shopper may see it: without name, phone or address."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import takewhile
from typing import Any

import msgspec

from shop.core import clock
from shop.core.money import format_money
from shop.db.connection import Connection, Row
from shop.i18n import JoinedText, Language, LazyText
from shop.orders.models import Quote
from shop.orders.numbers import is_test_order_id
from shop.orders.statuses import HAPPY_PATH, STATUS_NAMES, OrderStatus
from shop.settings.calls import CallSettings

_STEP_NAMES = STATUS_NAMES | {
    "confirmed": LazyText("Operator confirms by phone"),
    "delivered": LazyText("Delivered and paid"),
}


@dataclass(frozen=True, slots=True)
class TimelineStep:
    status: OrderStatus
    text: LazyText
    at: datetime | None  # None: not reached yet


@dataclass(frozen=True, slots=True)
class PublicOrderStatus:
    order_id: int
    status: OrderStatus
    reached: dict[str, datetime]  # when the order entered each status
    total_to_pay: int  # after delivery, the amount paid minus refunds
    language: Language
    delivery_message: LazyText | None = None

    @property
    def test(self) -> bool:
        return is_test_order_id(self.order_id)

    @classmethod
    def from_new_order(cls, order_id: int, quote: Quote) -> PublicOrderStatus:
        return cls(order_id, "received", {"received": clock.get_now()}, quote.total_to_pay, quote.language)

    def build_timeline(self) -> list[TimelineStep]:
        steps = HAPPY_PATH
        if self.status not in HAPPY_PATH:
            steps = (*(status for status in HAPPY_PATH if status in self.reached), self.status)
        return [TimelineStep(status, _STEP_NAMES[status], self.reached.get(status)) for status in steps]

    def describe_status(self, calls: CallSettings) -> LazyText:
        if self.test:
            return LazyText(
                "{status}. This is a test order: nobody will call and nothing will be delivered.",
                status=STATUS_NAMES[self.status],
            )
        total = format_money(self.total_to_pay)
        text = {
            "received": LazyText("The order is received. {call}", call=_describe_next_call(calls)),
            "confirmed": LazyText("The order is confirmed and is being packed. Pay {total} on delivery.", total=total),
            "with_courier": LazyText("The order is with the courier. Have {total} ready in cash.", total=total),
            "delivered": LazyText("The order was delivered and paid. Thank you!"),
            "cancelled": LazyText("The order was cancelled. There is nothing to pay."),
            "returned": LazyText("The order was returned to the shop. There is nothing to pay."),
        }[self.status]
        return JoinedText(" ", [text, self.delivery_message]) if self.delivery_message else text


def _describe_next_call(calls: CallSettings) -> LazyText:
    now = clock.get_now()
    call_time = calls.get_next_calling_time(now)
    if call_time == now:
        return LazyText("An operator will call shortly to confirm it.")
    time = f"{clock.to_local_time(call_time):%H:%M}"
    delay = clock.get_local_date(call_time) - clock.get_local_date(now)
    if not delay:
        return LazyText("An operator will call to confirm it today after {time}, Tashkent time.", time=time)
    if delay == timedelta(days=1):
        return LazyText("An operator will call to confirm it tomorrow after {time}, Tashkent time.", time=time)
    day = clock.format_date(call_time)
    return LazyText("An operator will call to confirm it on {day} after {time}, Tashkent time.", day=day, time=time)


class _OrderEventsRow(Row):
    status: OrderStatus
    total_to_pay: int
    language: Language
    merged_into: int | None
    events: list[tuple[str, dict[str, Any], datetime]]


class _TestOrderRow(Row):
    status: OrderStatus
    reached: dict[str, str]
    summary: dict[str, Any]


async def read_public_status(db: Connection, order_id: int) -> PublicOrderStatus | None:
    """A merged order reports the status of the order that it was merged into."""
    if is_test_order_id(order_id):
        return await _read_test_order_status(db, order_id)
    order = await db.fetch_optional(
        _OrderEventsRow,
        t"""SELECT status, total_to_pay, language, merged_into,
               ARRAY(SELECT (code, data, at) FROM events WHERE order_id = o.id ORDER BY id) AS events
           FROM orders o WHERE id = {order_id}""",
    )
    if order is None:
        return None
    if order.merged_into:
        return await read_public_status(db, order.merged_into)
    reached: dict[str, datetime] = {}
    message, total = None, order.total_to_pay
    for code, data, at in order.events:
        if code.startswith("order.") and "to" in data:
            reached, message = _record_status(reached, data["to"], at), None
        total = order.total_to_pay if code == "order.outcome_undone" else data.get("paid", total)
        message = _describe_delivery_event(code, data, total) or message
    return PublicOrderStatus(order_id, order.status, reached, total, order.language, message)


def _record_status(reached: dict[str, datetime], status: str, at: datetime) -> dict[str, datetime]:
    """A return to an earlier `status` keeps its original timestamp and drops the later statuses."""
    preceding = {step: reached[step] for step in takewhile(lambda step: step != status, reached)}
    return preceding | {status: reached.get(status, at)}


def _describe_delivery_event(code: str, data: dict[str, Any], total: int) -> LazyText | None:
    """The text that the event `code` appends to the status, until a later event replaces it."""
    match code:
        case "delivery.failed":
            return LazyText("The courier could not hand it over. An operator will call to arrange it.")
        case "delivery.postponed" | "call.redeliver":
            day = clock.format_date(date.fromisoformat(data["day"]))
            return LazyText("Delivery was moved to {day}.", day=day)
        case "delivery.partial":
            return LazyText(
                "Part of the order was handed back to the courier. You paid {total}.", total=format_money(total)
            )
        case "delivery.taken_back":
            return LazyText("The shop has recorded your return.")
        case "delivery.refunded":
            return LazyText("{refund} was refunded to you.", refund=format_money(data["refund"]))
        case "delivery.payment_corrected":
            return LazyText("You paid {total} in all.", total=format_money(total))
        case "order.returned" if data.get("outcome") == "lost":
            return LazyText("Sorry, the parcel was lost on its way. You can order again.")
    return None


async def _read_test_order_status(db: Connection, order_id: int) -> PublicOrderStatus | None:
    order = await db.fetch_optional(
        _TestOrderRow, t"SELECT status, reached, summary FROM test_orders WHERE id = {order_id}"
    )
    if order is None:
        return None
    quote = msgspec.convert(order.summary, Quote)
    reached = msgspec.convert(order.reached, dict[str, datetime])
    return PublicOrderStatus(order_id, order.status, reached, quote.total_to_pay, quote.language)
