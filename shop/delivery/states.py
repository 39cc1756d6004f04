"""Shipment states and payment methods, with their display names."""

from typing import Literal

from shop.i18n import LazyText

PaidBy = Literal["cash", "transfer"]

STATE_NAMES: dict[str, LazyText] = {
    "out": LazyText("With the courier"),
    "delivered": LazyText("Delivered"),
    "partial": LazyText("Partly delivered"),
    "refused": LazyText("Refused at the door"),
    "lost": LazyText("Lost"),
    "taken_back": LazyText("Returned after payment"),
    "moved": LazyText("Passed to another courier"),
}
PAID_STATES = ("delivered", "partial", "taken_back")
CLOSED_STATES = (*PAID_STATES, "refused", "lost")
# Must match the predicate of the partial index `shipments_unsettled`.
IS_UNSETTLED_SQL = t"settlement_id IS NULL AND state IN ('delivered', 'partial', 'refused', 'taken_back')"

PAYMENT_NAMES: dict[str, LazyText] = {"cash": LazyText("In cash"), "transfer": LazyText("By transfer")}
