"""Settlements: comparing the cash that a courier hands in with their account statement."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, InvalidArgumentError
from shop.core.text import sanitize_text
from shop.db.connection import Connection, Row, Transaction
from shop.db.statements import Statement
from shop.delivery.cash.ledger import LedgerEntry, build_account_version_increment, post_ledger_entry
from shop.delivery.couriers import lock_courier
from shop.delivery.rows import CourierRow
from shop.delivery.states import IS_UNSETTLED_SQL
from shop.delivery.validation import MAX_AMOUNT, validate_amount
from shop.events.record import build_event_statements
from shop.i18n import LazyText

MAX_NOTE_LENGTH = 200


@dataclass(frozen=True, slots=True)
class UnsettledParcel:
    order_id: int
    state: str
    closed_at: datetime
    tracking_number: str
    cash: int  # collected in cash, minus the courier's refunds
    transferred: int
    fee: int


@dataclass(frozen=True, slots=True)
class AccountStatement:
    """A courier's balance, split into unsettled parcels and the amount carried forward."""

    version: int
    carried: int  # earlier shortfalls, charges and corrections
    parcels: list[UnsettledParcel]

    @property
    def cash(self) -> int:
        return sum(parcel.cash for parcel in self.parcels)

    @property
    def transferred(self) -> int:
        return sum(parcel.transferred for parcel in self.parcels)

    @property
    def fees(self) -> int:
        return sum(parcel.fee for parcel in self.parcels)

    @property
    def expected(self) -> int:
        return self.carried + self.cash - self.fees


class _StatementRow(Row):
    account_version: int
    balance: int
    parcels: list[tuple[Any, ...]]  # the fields of UnsettledParcel


async def read_account_statement(db: Connection, courier_id: int) -> AccountStatement:
    """Use one query, so that the balance and the parcels come from the same snapshot."""
    row = await db.fetch_one(
        _StatementRow,
        t"""SELECT account_version, balance, ARRAY(
                SELECT (order_id, state, closed_at, tracking_number, held,
                    CASE WHEN paid_by = 'transfer' THEN collected ELSE 0 END, fee)
                FROM shipments WHERE courier_id = {courier_id} AND {IS_UNSETTLED_SQL:sql} ORDER BY closed_at, id
            ) AS parcels FROM couriers WHERE id = {courier_id}""",
    )
    parcels = [UnsettledParcel(*fields) for fields in row.parcels]
    carried = row.balance - sum(parcel.cash - parcel.fee for parcel in parcels)
    return AccountStatement(row.account_version, carried, parcels)


async def settle_account(
    db: Transaction,
    actor: Actor,
    courier_id: int,
    *,
    handed_in: int,
    expected_version: int | None = None,
    order_ids: Collection[int] | None = None,
    note: str = "",
) -> int:
    """Settle the parcels of `order_ids` (None: all), net of fees. A negative `handed_in` is paid to the courier."""
    await lock_account(db, courier_id, expected_version)
    statement = await read_account_statement(db, courier_id)
    if order_ids is not None:
        selected_ids = set(order_ids)
        statement = replace(
            statement, parcels=[parcel for parcel in statement.parcels if parcel.order_id in selected_ids]
        )
        if len(statement.parcels) != len(selected_ids):
            raise ConcurrentUpdateError
    validate_amount(handed_in, "handed_in", minimum=min(0, statement.expected), maximum=MAX_AMOUNT)
    if not statement.parcels and not handed_in:
        raise InvalidArgumentError(LazyText("Select parcels, or enter the amount handed in."), "handed_in")
    settlement_id = await db.fetch_value(
        int,
        t"""INSERT INTO settlements (courier_id, at, parcels, carried, cash, fees, expected, handed_in)
            VALUES ({courier_id}, {clock.get_now()}, {len(statement.parcels)}, {statement.carried}, {statement.cash},
                {statement.fees}, {statement.expected}, {handed_in}) RETURNING id""",
    )
    note = sanitize_text(note, max_length=MAX_NOTE_LENGTH, field="note")
    await post_ledger_entry(
        db, actor, courier_id, LedgerEntry("handed_in", -handed_in, settlement_id=settlement_id, note=note)
    )
    await db.execute_atomically(
        build_account_version_increment(courier_id),
        Statement(t"""UPDATE shipments SET settlement_id = {settlement_id}
                WHERE order_id = ANY({[parcel.order_id for parcel in statement.parcels]}) AND state <> 'moved'"""),
        *build_event_statements(
            "cash.settled", actor, courier_id=courier_id, expected=statement.expected, handed_in=handed_in
        ),
    )
    return settlement_id


async def lock_account(db: Transaction, courier_id: int, expected_version: int | None) -> CourierRow:
    """Lock the courier and check `expected_version`. Deliveries do not increment it: a form lists its own parcels."""
    courier = await lock_courier(db, courier_id)
    if expected_version not in (None, courier.account_version):
        raise ConcurrentUpdateError
    return courier
