"""Delivery outcomes. Each function takes a parcel from `lock_parcel` and raises unless its state is `out`."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Protocol

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Transaction
from shop.db.statements import Statement, build_update
from shop.delivery.cash.ledger import LedgerEntry, get_payment_account, post_ledger_entry
from shop.delivery.parcels import Parcel
from shop.delivery.returns import restock_returned_units
from shop.delivery.states import STATE_NAMES
from shop.delivery.validation import validate_payment_method, validate_reason, validate_units
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.orders.delivery_reasons import FAILURE_REASONS, REFUSAL_REASONS
from shop.orders.editing.details import check_delivery_day
from shop.orders.transitions import build_order_update, build_transition_statements

DUPLICATE_ATTEMPT_WINDOW = timedelta(minutes=10)

OUTCOME_NAMES: dict[str, LazyText] = {
    "delivered": STATE_NAMES["delivered"],
    "refused": STATE_NAMES["refused"],
    "failed": LazyText("Could not hand it over"),
    "postponed": LazyText("Postponed"),
    "lost": STATE_NAMES["lost"],
}


@dataclass(frozen=True, slots=True)
class DeliveryOutcome:
    """Unvalidated input from a form or a status sheet. Each `kind` reads only the fields that it needs."""

    kind: str
    paid_by: str = "cash"
    kept: Mapping[str, int] | None = None
    reason: str = ""
    day: date | None = None


async def record_delivery_outcome(db: Transaction, actor: Actor, parcel: Parcel, outcome: DeliveryOutcome) -> None:
    match outcome.kind:
        case "delivered":
            await record_delivery(db, actor, parcel, outcome.paid_by, outcome.kept)
        case "refused":
            await record_refusal(db, actor, parcel, outcome.reason)
        case "failed":
            await record_failed_attempt(db, actor, parcel, outcome.reason)
        case "postponed":
            await postpone_delivery(db, actor, parcel, outcome.day or date.min)
        case "lost":
            await record_loss(db, actor, parcel)
        case _:
            raise InvalidArgumentError(LazyText("Choose what happened."), "outcome")


class OrderTotals(Protocol):
    items_total: int
    delivery_fee: int
    discount: int


def calculate_partial_delivery_total(order: OrderTotals, kept_value: int) -> int:
    """Return `kept_value` plus the full delivery fee, minus a proportional share of the discount."""
    discount = order.discount * kept_value // order.items_total
    return max(0, kept_value + order.delivery_fee - discount)


async def record_delivery(
    db: Transaction, actor: Actor, parcel: Parcel, paid_by: str = "cash", kept: Mapping[str, int] | None = None
) -> None:
    """`kept` maps SKU to the units that the shopper accepted; None means all of them."""
    parcel.require_state("out")
    order, shipment, lines = parcel.order, parcel.shipment, parcel.lines
    dispatched_units = {line.sku: line.dispatched for line in lines}
    kept = dispatched_units if kept is None else validate_units(kept, dispatched_units)
    if not any(kept.values()):
        raise InvalidArgumentError(LazyText("The shopper kept nothing. Record a refusal instead."))
    is_partial = kept != dispatched_units
    paid = calculate_partial_delivery_total(order, sum(line.price * kept[line.sku] for line in lines))
    await db.execute_atomically(
        *build_transition_statements(
            actor, order, "delivered", {"paid": paid, "paid_by": validate_payment_method(paid_by)}
        ),
        *(build_event_statements("delivery.partial", actor, order_id=order.id, paid=paid) if is_partial else []),
        *(build_update("order_lines", line.id, delivered=kept[line.sku]) for line in lines),
        _build_closing_update(
            parcel, "partial" if is_partial else "delivered", paid_by=paid_by, coming_back=is_partial
        ),
    )
    await post_ledger_entry(
        db, actor, parcel.courier.id, LedgerEntry("collected", paid, get_payment_account(paid_by), shipment.id)
    )
    await _post_fee(db, actor, parcel, parcel.courier.delivery_fee)


async def record_refusal(db: Transaction, actor: Actor, parcel: Parcel, reason: str) -> None:
    parcel.require_state("out")
    event_data: dict[str, object] = {"outcome": "refused", "reason": validate_reason(reason, REFUSAL_REASONS)}
    await db.execute_atomically(
        *build_transition_statements(actor, parcel.order, "returned", event_data),
        _build_closing_update(parcel, "refused", reason=reason, coming_back=True),
    )
    await _post_fee(db, actor, parcel, parcel.courier.return_fee)


async def record_loss(db: Transaction, actor: Actor, parcel: Parcel) -> None:
    """Write off the goods. Charging the courier for them is a separate `adjust_account` call."""
    parcel.require_state("out")
    await db.execute_atomically(
        *build_transition_statements(actor, parcel.order, "returned", {"outcome": "lost"}),
        _build_closing_update(parcel, "lost", written_off=sum(line.dispatched for line in parcel.lines)),
    )
    for line in parcel.lines:
        await restock_returned_units(db, actor, line, units=line.dispatched, damaged_units=line.dispatched)


async def postpone_delivery(db: Transaction, actor: Actor, parcel: Parcel, day: date) -> None:
    """Record a `day` agreed with the shopper. It clears the failed attempt, so no call is needed."""
    parcel.require_state("out")
    check_delivery_day(day, "day")
    if day == parcel.order.delivery_day and parcel.shipment.failed_at is None:
        return
    await db.execute_atomically(
        build_order_update(parcel.order, delivery_day=day),
        build_update("shipments", parcel.shipment.id, reason=None, failed_at=None),
        *build_event_statements("delivery.postponed", actor, order_id=parcel.order.id, day=day.isoformat()),
    )


async def record_failed_attempt(db: Transaction, actor: Actor, parcel: Parcel, reason: str) -> None:
    """Leave the parcel `out`. The event creates a call task for an operator."""
    parcel.require_state("out")
    shipment, now = parcel.shipment, clock.get_now()
    validate_reason(reason, FAILURE_REASONS)
    if reason == shipment.reason and shipment.failed_at and now - shipment.failed_at < DUPLICATE_ATTEMPT_WINDOW:
        return
    await db.execute_atomically(
        build_order_update(parcel.order),
        build_update(
            "shipments", shipment.id, reason=reason, failed_at=now, failed_attempts=shipment.failed_attempts + 1
        ),
        *build_event_statements("delivery.failed", actor, order_id=parcel.order.id, reason=reason),
    )


def _build_closing_update(parcel: Parcel, state: str, reason: str | None = None, **columns: object) -> Statement:
    return build_update(
        "shipments", parcel.shipment.id, state=state, reason=reason, closed_at=clock.get_now(), **columns
    )


async def _post_fee(db: Transaction, actor: Actor, parcel: Parcel, fee: int) -> None:
    if fee:
        await post_ledger_entry(db, actor, parcel.courier.id, LedgerEntry("fee", -fee, shipment_id=parcel.shipment.id))
