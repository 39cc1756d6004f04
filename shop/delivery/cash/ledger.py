"""The cash ledger. Only `post_ledger_entry` writes it and the sums derived from it on couriers and shipments."""

from dataclasses import dataclass
from typing import Literal

from shop.core import clock
from shop.core.actor import Actor
from shop.db.connection import Transaction
from shop.db.statements import PREVIOUS_RESULT, Statement
from shop.delivery.rows import CashEntryRow
from shop.i18n import LazyText

Account = Literal["courier", "shop"]

ENTRY_NAMES: dict[str, LazyText] = {
    "collected": LazyText("Paid by the shopper"),
    "refund": LazyText("Refund to the shopper"),
    "fee": LazyText("Courier's fee"),
    "handed_in": LazyText("Handed in"),
    "charged": LazyText("Charged to the courier"),
    "credited": LazyText("Credited to the courier"),
}
# True if the cash entry aliased `e` is neither a reversal nor reversed.
IS_UNREVERSED_SQL = t"e.reverses IS NULL AND NOT EXISTS (SELECT FROM cash_entries WHERE reverses = e.id)"
# Entry kind: the `shipments` column that holds its sum as a positive number.
_SUM_COLUMNS = {"collected": "collected", "refund": "refunded", "fee": "fee"}


class OrderEntryRow(CashEntryRow):
    order_id: int | None


@dataclass(frozen=True, slots=True)
class LedgerEntry:
    kind: str
    amount: int  # positive: `account` holds more of the shop's money
    account: str = "courier"
    shipment_id: int | None = None
    settlement_id: int | None = None
    reverses: int | None = None
    note: str = ""


async def post_ledger_entry(db: Transaction, actor: Actor, courier_id: int, entry: LedgerEntry) -> None:
    """The caller must hold the courier's row lock."""
    balance_change = entry.amount if entry.account == "courier" else 0
    statements = [
        Statement(
            t"UPDATE couriers SET balance = balance + {balance_change} WHERE id = {courier_id} RETURNING id, balance"
        ),
        Statement(
            t"""INSERT INTO cash_entries (courier_id, balance, at, actor_kind, actor_id,
                    kind, amount, account, shipment_id, settlement_id, reverses, note)
                SELECT id, balance, {clock.get_now()}, {actor.kind}, {actor.id}, {entry.kind}, {entry.amount},
                    {entry.account}, {entry.shipment_id}, {entry.settlement_id}, {entry.reverses}, {entry.note}
                FROM {PREVIOUS_RESULT:sql}"""
        ),
    ]
    if entry.kind in _SUM_COLUMNS:
        column = _SUM_COLUMNS[entry.kind]
        sum_change = entry.amount if entry.kind == "collected" else -entry.amount
        held_change = 0 if entry.kind == "fee" else balance_change
        query = t"""UPDATE shipments SET {column:identifier} = {column:identifier} + {sum_change},
            held = held + {held_change} WHERE id = {entry.shipment_id}"""
        statements.append(Statement(query))
    await db.execute_atomically(*statements)


def build_reversal_entry(entry: CashEntryRow, note: str = "") -> LedgerEntry:
    return LedgerEntry(entry.kind, -entry.amount, entry.account, entry.shipment_id, entry.settlement_id, entry.id, note)


def get_payment_account(paid_by: str) -> Account:
    """A transfer is paid directly to the shop, so it does not change the courier's balance."""
    return "courier" if paid_by == "cash" else "shop"


def build_account_version_increment(courier_id: int) -> Statement:
    return Statement(t"UPDATE couriers SET account_version = account_version + 1 WHERE id = {courier_id}")
