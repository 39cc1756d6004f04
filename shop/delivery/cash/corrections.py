"""Corrections to a courier's account. The ledger is append-only, so each one posts new entries."""

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError, NotFoundError
from shop.core.text import sanitize_text
from shop.db.connection import Transaction
from shop.db.statements import Statement, build_update
from shop.delivery.cash.ledger import (
    IS_UNREVERSED_SQL,
    LedgerEntry,
    OrderEntryRow,
    build_account_version_increment,
    build_reversal_entry,
    get_payment_account,
    post_ledger_entry,
)
from shop.delivery.cash.settlement import MAX_NOTE_LENGTH, lock_account
from shop.delivery.couriers import lock_courier
from shop.delivery.parcels import Parcel, lock_parcel
from shop.delivery.rows import CashEntryRow
from shop.delivery.states import PAID_STATES
from shop.delivery.validation import validate_amount, validate_payment_method
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.orders.transitions import build_order_update


async def adjust_account(
    db: Transaction,
    actor: Actor,
    courier_id: int,
    kind: str,
    amount: int,
    note: str,
    expected_version: int | None = None,
) -> None:
    """Post a charge (as for a lost parcel) or a credit (as for a bonus or a waived shortfall)."""
    await lock_account(db, courier_id, expected_version)
    if kind not in ("charged", "credited"):
        raise InvalidArgumentError(LazyText("Choose a charge or a credit."), "kind")
    validate_amount(amount, "amount", minimum=1)
    await post_ledger_entry(
        db, actor, courier_id, LedgerEntry(kind, amount if kind == "charged" else -amount, note=_validate_note(note))
    )
    await db.execute_atomically(
        build_account_version_increment(courier_id),
        *build_event_statements(f"cash.{kind}", actor, courier_id=courier_id, amount=amount),
    )


async def reverse_entry(db: Transaction, actor: Actor, entry_id: int, note: str) -> None:
    """Post the opposite of an entry. Reversing a `handed_in` entry also marks its shipments unsettled."""
    entry = await db.fetch_optional(
        OrderEntryRow,
        t"""SELECT e.*, order_id FROM cash_entries e LEFT JOIN shipments s ON s.id = shipment_id
            WHERE e.id = {entry_id}""",
    )
    if entry is None:
        raise NotFoundError
    if entry.kind == "collected":
        raise DomainError("conflict", LazyText("Correct a shopper's payment on the parcel's page."))
    parcel = await lock_parcel(db, entry.order_id) if entry.kind == "refund" and entry.order_id else None
    await lock_courier(db, entry.courier_id)
    if not await db.has_rows(t"SELECT FROM cash_entries e WHERE id = {entry_id} AND {IS_UNREVERSED_SQL:sql}"):
        raise DomainError("conflict", LazyText("This entry has been reversed already, or is itself a reversal."))
    await post_ledger_entry(db, actor, entry.courier_id, build_reversal_entry(entry, _validate_note(note)))
    statements = [
        build_account_version_increment(entry.courier_id),
        *build_event_statements(
            "cash.reversed", actor, courier_id=entry.courier_id, entry_id=entry_id, amount=abs(entry.amount)
        ),
    ]
    if entry.settlement_id:
        statements += [
            build_update("settlements", entry.settlement_id, reversed_at=clock.get_now()),
            Statement(t"UPDATE shipments SET settlement_id = NULL WHERE settlement_id = {entry.settlement_id}"),
        ]
    if parcel:
        statements += _build_payment_correction_statements(actor, parcel, parcel.shipment.collected - entry.amount)
    await db.execute_atomically(*statements)


async def correct_payment(db: Transaction, actor: Actor, parcel: Parcel, amount: int, paid_by: str, note: str) -> None:
    """Replace the parcel's `collected` entry with one for `amount` and `paid_by`."""
    parcel.require_state(*PAID_STATES)
    shipment, courier_id = parcel.shipment, parcel.courier.id
    validate_amount(amount, "amount", minimum=shipment.refunded, maximum=shipment.cash_due)
    if (amount, validate_payment_method(paid_by)) == (shipment.collected, shipment.paid_by):
        return
    note = _validate_note(note)
    old_entry = await db.fetch_one(
        CashEntryRow,
        t"""SELECT * FROM cash_entries e
            WHERE shipment_id = {shipment.id} AND kind = 'collected' AND {IS_UNREVERSED_SQL:sql}""",
    )
    # Post before reversing: the `shipments_money` constraint requires collected >= refunded after each entry.
    await post_ledger_entry(
        db, actor, courier_id, LedgerEntry("collected", amount, get_payment_account(paid_by), shipment.id, note=note)
    )
    await post_ledger_entry(db, actor, courier_id, build_reversal_entry(old_entry, note))
    await db.execute_atomically(
        build_account_version_increment(courier_id),
        build_update("shipments", shipment.id, paid_by=paid_by),
        *_build_payment_correction_statements(actor, parcel, amount),
    )


def _build_payment_correction_statements(actor: Actor, parcel: Parcel, collected: int) -> list[Statement]:
    paid = collected - parcel.shipment.refunded
    return [
        build_order_update(parcel.order),
        *build_event_statements("delivery.payment_corrected", actor, order_id=parcel.order.id, paid=paid),
    ]


def _validate_note(note: str) -> str:
    if not (note := sanitize_text(note, max_length=MAX_NOTE_LENGTH, field="note")):
        raise InvalidArgumentError(LazyText("Say why, for whoever reads the ledger later."), "note")
    return note
