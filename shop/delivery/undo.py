"""Undoing a delivery outcome that was recorded by mistake."""

from datetime import timedelta

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.db.connection import Connection, Transaction
from shop.db.statements import build_update
from shop.delivery.cash.ledger import (
    IS_UNREVERSED_SQL,
    build_account_version_increment,
    build_reversal_entry,
    post_ledger_entry,
)
from shop.delivery.parcels import Parcel
from shop.delivery.rows import CashEntryRow
from shop.delivery.states import CLOSED_STATES
from shop.i18n import LazyText
from shop.inventory.movements import build_movement_statements
from shop.orders.transitions import build_transition_statements

COURIER_UNDO_WINDOW = timedelta(minutes=10)
_OUTCOME_COLUMNS = ("closed_at", "paid_by", "reason", "failed_at")


async def undo_outcome(db: Transaction, actor: Actor, parcel: Parcel) -> None:
    """Set the state back to `out`, and post reversals of the payment, the fee and any write-off."""
    parcel.require_state(*CLOSED_STATES)
    if conflict_message := _find_undo_conflict(parcel):
        raise DomainError("conflict", conflict_message)
    shipment, courier_id = parcel.shipment, parcel.courier.id
    query = t"SELECT * FROM cash_entries e WHERE shipment_id = {shipment.id} AND {IS_UNREVERSED_SQL:sql} ORDER BY id"
    for entry in await db.fetch_all(CashEntryRow, query):
        await post_ledger_entry(db, actor, courier_id, build_reversal_entry(entry))
    await db.execute_atomically(
        *build_transition_statements(actor, parcel.order, "with_courier", {"outcome": shipment.state}),
        build_update(
            "shipments", shipment.id, state="out", coming_back=False, written_off=0, **dict.fromkeys(_OUTCOME_COLUMNS)
        ),
        *(build_update("order_lines", line.id, delivered=0, returned=0) for line in parcel.lines),
        build_account_version_increment(courier_id),
    )
    if shipment.state == "lost":
        await _reverse_write_off(db, actor, parcel)


async def undo_own_outcome(db: Transaction, actor: Actor, parcel: Parcel) -> None:
    """An undo lowers the courier's balance, so they may undo only their own outcome, within COURIER_UNDO_WINDOW."""
    if not await list_undoable_order_ids(db, actor, [parcel.order.id]):
        raise DomainError("conflict", LazyText("It is too late to undo this. Ask the dispatcher."))
    await undo_outcome(db, actor, parcel)


async def list_undoable_order_ids(db: Connection, actor: Actor, order_ids: list[int]) -> set[int]:
    """Return the `order_ids` whose latest outcome `actor` recorded within COURIER_UNDO_WINDOW."""
    query = t"""SELECT o.id FROM orders o, LATERAL (
            SELECT * FROM events WHERE order_id = o.id AND code IN ('order.delivered', 'order.returned')
            ORDER BY id DESC LIMIT 1) outcome
        WHERE o.id = ANY({order_ids}) AND (actor_kind, actor_id) = ({actor.kind}, {actor.id})
            AND at > {clock.get_now() - COURIER_UNDO_WINDOW}"""
    return set(await db.fetch_column(int, query))


def _find_undo_conflict(parcel: Parcel) -> LazyText | None:
    """Return an error message if a later change depends on the outcome."""
    shipment = parcel.shipment
    if shipment.state != "lost" and any(line.returned for line in parcel.lines):
        return LazyText("Its goods have been checked in, so the outcome cannot be undone.")
    if shipment.settlement_id:
        return LazyText("This parcel has been settled. The owner must reverse the settlement first.")
    if shipment.refunded:
        return LazyText("This parcel has a refund. The owner must reverse the refund first.")
    if parcel.order.anonymised_at:
        return LazyText("This order's personal data was erased, so it cannot be reopened.")
    if parcel.courier.archived_at:
        return LazyText("{name} is archived. Restore the courier first.", name=parcel.courier.name)
    return None


async def _reverse_write_off(db: Transaction, actor: Actor, parcel: Parcel) -> None:
    """Reverse both movements of `restock_returned_units`. The net on-hand change is zero."""
    for line in parcel.lines:
        for reason, units in (("written_off", line.returned), ("returned", -line.returned)):
            await db.execute_atomically(
                *build_movement_statements(actor, line.variant_id, reason, on_hand=units, order_id=line.order_id)
            )
