"""The order state machine, and the display names of statuses, channels and reasons."""

from typing import Literal

from shop.i18n import LazyText

OrderStatus = Literal["received", "confirmed", "with_courier", "delivered", "cancelled", "returned"]
Channel = Literal["ai", "web", "phone"]
ConfirmedVia = Literal["app", "link", "text", "api", "staff"]

# {current status: {permitted next status: event code}}
TRANSITIONS: dict[str, dict[OrderStatus, str]] = {
    "received": {"confirmed": "order.confirmed", "cancelled": "order.cancelled"},
    "confirmed": {"with_courier": "order.dispatched", "received": "order.reopened", "cancelled": "order.cancelled"},
    "with_courier": {"delivered": "order.delivered", "returned": "order.returned"},
    "delivered": {"returned": "order.returned", "with_courier": "order.outcome_undone"},
    "cancelled": {"received": "order.reopened"},
    "returned": {"with_courier": "order.outcome_undone"},
}
HAPPY_PATH: tuple[OrderStatus, ...] = ("received", "confirmed", "with_courier", "delivered")
RESERVING_STATUSES: tuple[OrderStatus, ...] = ("received", "confirmed")
OPEN_STATUSES: tuple[OrderStatus, ...] = (*RESERVING_STATUSES, "with_courier")

STATUS_NAMES: dict[str, LazyText] = {
    "received": LazyText("Received"),
    "confirmed": LazyText("Confirmed"),
    "with_courier": LazyText("With the courier"),
    "delivered": LazyText("Delivered"),
    "cancelled": LazyText("Cancelled"),
    "returned": LazyText("Returned"),
}
CHANNEL_NAMES: dict[str, LazyText] = {
    "ai": LazyText("AI chat"),
    "web": LazyText("Website"),
    "phone": LazyText("By phone"),
}
CONFIRMED_VIA_NAMES: dict[str, LazyText] = {
    "app": LazyText("Tapped in the chat"),
    "link": LazyText("Tapped on the confirmation page"),
    "text": LazyText("The assistant's word only"),
    "api": LazyText("Sent by the website"),
    "staff": LazyText("Entered by staff"),
}
CANCEL_REASONS: dict[str, LazyText] = {
    "changed_mind": LazyText("Changed their mind"),
    "too_expensive": LazyText("Too expensive"),
    "too_slow": LazyText("Delivery takes too long"),
    "duplicate": LazyText("Duplicate order"),
    "out_of_stock": LazyText("Out of stock"),
    "other": LazyText("Another reason"),
    "wrong_number": LazyText("Wrong number"),
    "fake": LazyText("Fake order"),
    "no_answer": LazyText("Never answered"),
    "expired": LazyText("Not confirmed in time"),
    "by_shopper": LazyText("Cancelled by the shopper"),
    "merged": LazyText("Merged into another order"),
}
# The excluded reasons are set only by the system or the shopper.
STAFF_CANCEL_REASONS = tuple(code for code in CANCEL_REASONS if code not in ("expired", "by_shopper", "merged"))
