"""Returned goods and refunds. Returned units re-enter the stock only when they are checked in."""

from collections.abc import Mapping

from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError
from shop.db.connection import Transaction
from shop.db.statements import build_update
from shop.delivery.cash.ledger import LedgerEntry, build_account_version_increment, post_ledger_entry
from shop.delivery.parcels import Parcel
from shop.delivery.states import PAID_STATES
from shop.delivery.validation import validate_amount, validate_reason, validate_units
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.inventory.counts import lock_levels
from shop.inventory.movements import build_movement_statements
from shop.orders.delivery_reasons import REFUSAL_REASONS
from shop.orders.rows import OrderLineRow
from shop.orders.transitions import build_order_update, build_transition_statements

REFUND_SOURCES: dict[str, LazyText] = {
    "shop": LazyText("By the shop"),
    "courier": LazyText("By the courier, from the cash they hold"),
}


def count_returning_units(line: OrderLineRow) -> int:
    """Valid only for a line of a closed shipment."""
    return line.dispatched - line.delivered - line.returned


async def receive_returned_goods(
    db: Transaction, actor: Actor, parcel: Parcel, damaged_units: Mapping[str, int] | None = None
) -> None:
    """Restock every returning unit, except `damaged_units` (by SKU), which are written off."""
    shipment = parcel.shipment
    if not shipment.coming_back:
        raise DomainError(
            "conflict", LazyText("Nothing of order {number} is waiting to be checked in.", number=parcel.order.id)
        )
    returning_units = {line.sku: count_returning_units(line) for line in parcel.lines}
    damaged_units = validate_units(damaged_units or {}, returning_units)
    damaged_count = sum(damaged_units.values())
    await db.execute_atomically(
        build_order_update(parcel.order),
        build_update("shipments", shipment.id, coming_back=False, written_off=shipment.written_off + damaged_count),
        *build_event_statements(
            "delivery.checked_in",
            actor,
            order_id=parcel.order.id,
            shelved=sum(returning_units.values()) - damaged_count,
            written_off=damaged_count,
        ),
    )
    for line in parcel.lines:
        if returning_units[line.sku]:
            await restock_returned_units(
                db, actor, line, units=returning_units[line.sku], damaged_units=damaged_units[line.sku]
            )


async def record_customer_return(
    db: Transaction,
    actor: Actor,
    parcel: Parcel,
    *,
    reason: str,
    refund: int,
    refunded_by: str = "shop",
    units: Mapping[str, int] | None = None,
) -> None:
    """Record a return after payment of `units` by SKU (None: all). Lock `parcel` with an expected version."""
    parcel.require_state("delivered", "partial")
    order, shipment = parcel.order, parcel.shipment
    kept = {line.sku: line.delivered for line in parcel.lines}
    units = kept if units is None else validate_units(units, kept)
    if not any(units.values()):
        raise InvalidArgumentError(LazyText("Enter what the shopper gives back."))
    event_data: dict[str, object] = {"outcome": "taken_back", "reason": validate_reason(reason, REFUSAL_REASONS)}
    is_full_return = units == kept
    state = "taken_back" if is_full_return else "partial"
    await db.execute_atomically(
        *(
            build_transition_statements(actor, order, "returned", event_data)
            if is_full_return
            else [build_order_update(order)]
        ),
        *(build_update("order_lines", line.id, delivered=line.delivered - units[line.sku]) for line in parcel.lines),
        build_update("shipments", shipment.id, state=state, reason=reason, coming_back=True),
        *build_event_statements(
            "delivery.taken_back", actor, order_id=order.id, units=sum(units.values()), reason=reason
        ),
    )
    if refund:
        await _post_refund(db, actor, parcel, refund, refunded_by)


async def record_refund(db: Transaction, actor: Actor, parcel: Parcel, refund: int, refunded_by: str = "shop") -> None:
    """Record a refund separately from a return. Lock `parcel` with an expected version, to reject duplicates."""
    parcel.require_state(*PAID_STATES)
    await db.execute_atomically(build_order_update(parcel.order))
    await _post_refund(db, actor, parcel, refund, refunded_by)


async def restock_returned_units(
    db: Transaction, actor: Actor, line: OrderLineRow, *, units: int, damaged_units: int
) -> None:
    """Damaged units are restocked and then written off, so that the stock ledger shows the loss."""
    await lock_levels(db, [line.variant_id])
    await db.execute_atomically(
        build_update("order_lines", line.id, returned=line.returned + units),
        *build_movement_statements(actor, line.variant_id, "returned", on_hand=units, order_id=line.order_id),
    )
    if damaged_units:
        await db.execute_atomically(
            *build_movement_statements(
                actor, line.variant_id, "written_off", on_hand=-damaged_units, order_id=line.order_id
            )
        )


async def _post_refund(db: Transaction, actor: Actor, parcel: Parcel, refund: int, refunded_by: str) -> None:
    shipment = parcel.shipment
    paid = shipment.collected - shipment.refunded
    if refunded_by not in REFUND_SOURCES:
        raise InvalidArgumentError(LazyText("Choose who paid the refund."), "refunded_by")
    validate_amount(refund, "refund", minimum=min(1, paid), maximum=paid)
    await post_ledger_entry(db, actor, parcel.courier.id, LedgerEntry("refund", -refund, refunded_by, shipment.id))
    await db.execute_atomically(
        build_account_version_increment(parcel.courier.id),
        *build_event_statements(
            "delivery.refunded", actor, order_id=parcel.order.id, refund=refund, paid=paid - refund
        ),
    )
