"""Staff-facing messages for packing, delivery and cash events."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from shop.core import clock
from shop.core.money import format_money
from shop.delivery.states import STATE_NAMES
from shop.i18n import LazyText
from shop.orders.delivery_reasons import FAILURE_REASONS, REFUSAL_REASONS

EVENT_MESSAGES = {
    "packing.packed": LazyText("Packed"),
    "packing.unpacked": LazyText("Unpacked"),
    "order.outcome_undone": LazyText("Undid “{outcome}”: with the courier again"),
    "delivery.moved": STATE_NAMES["moved"],
    "delivery.tracking_set": LazyText("Tracking number changed"),
    "delivery.partial": LazyText("Partly delivered, for {paid}"),
    "delivery.failed": LazyText("Delivery attempt failed: {reason}"),
    "delivery.postponed": LazyText("Delivery postponed to {day}"),
    "delivery.taken_back": LazyText("Returned after payment ({units} pcs): {reason}"),
    "delivery.refunded": LazyText("Refunded {refund}"),
    "delivery.payment_corrected": LazyText("Payment corrected to {paid}"),
    "delivery.checked_in": LazyText("Checked in: {shelved} on the shelf, {written_off} written off"),
    "courier.added": LazyText("Added a courier"),
    "courier.changed": LazyText("Changed a courier"),
    "courier.archived": LazyText("Archived a courier"),
    "courier.restored": LazyText("Restored a courier"),
    "cash.settled": LazyText("Settled with a courier: {handed_in} of {expected}"),
    "cash.charged": LazyText("Charged a courier {amount}"),
    "cash.credited": LazyText("Credited a courier {amount}"),
    "cash.reversed": LazyText("Reversed a cash entry of {amount}"),
}
_MONEY_FIELDS = ("paid", "refund", "amount", "expected", "handed_in")


def format_delivery_event(code: str, data: Mapping[str, Any]) -> LazyText:
    fields = {**data, **{name: format_money(data[name]) for name in _MONEY_FIELDS if name in data}}
    if "reason" in data:
        fields["reason"] = (FAILURE_REASONS | REFUSAL_REASONS)[data["reason"]]
    if "outcome" in data:
        fields["outcome"] = STATE_NAMES[data["outcome"]]
    if "day" in data:
        fields["day"] = clock.format_date(date.fromisoformat(data["day"]))
    return LazyText(EVENT_MESSAGES[code].source, **fields)
