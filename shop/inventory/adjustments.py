"""Manual stock changes: receipts, corrections and write-offs."""

from dataclasses import dataclass
from typing import Literal

from shop.catalog.limits import MAX_STOCK_UNITS
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError, NotFoundError
from shop.db.connection import Connection, Row, Transaction
from shop.db.statements import Statement, build_insert
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.inventory.counts import lock_levels

AdjustmentKind = Literal["receipt", "correction", "written_off"]


class LockedLevel(Row):
    variant_id: int
    sku: str
    on_hand: int | None
    reserved: int


@dataclass(frozen=True)
class Adjustment:
    kind: AdjustmentKind
    units: int  # received or written off; in a correction, the new count
    note: str
    expected_on_hand: int | None  # when the form was rendered
    expected_adjustment_id: int  # the latest at that time; rejects a duplicate submission


async def adjust_stock(db: Transaction, actor: Actor, variant_id: int, adjustment: Adjustment) -> None:
    level, units = await lock_stock_level(db, variant_id), adjustment.units
    is_stale = adjustment.kind == "correction" and level.on_hand != adjustment.expected_on_hand
    if is_stale or await get_last_adjustment_id(db, variant_id) != adjustment.expected_adjustment_id:
        raise DomainError(
            "conflict", LazyText("The stock has changed since you opened this page. Check it and try again.")
        )
    if adjustment.kind == "written_off" and level.on_hand is None:
        raise InvalidArgumentError(LazyText("This variant is untracked. Count it first."), "units")
    on_hand = level.on_hand or 0
    new_on_hand = {"receipt": on_hand + units, "written_off": on_hand - units, "correction": units}[adjustment.kind]
    await set_stock_level(db, actor, level, new_on_hand, adjustment.kind, note=adjustment.note, field="units")


async def get_last_adjustment_id(db: Connection, variant_id: int) -> int:
    query = t"SELECT max(id) FROM stock_movements WHERE variant_id = {variant_id} AND order_id IS NULL"
    return await db.fetch_optional_value(int, query) or 0


async def lock_stock_level(db: Transaction, variant_id: int) -> LockedLevel:
    await lock_levels(db, [variant_id])
    level = await db.fetch_optional(
        LockedLevel,
        t"""SELECT variant_id, sku, on_hand, reserved FROM stock_levels JOIN variants ON id = variant_id
            WHERE variant_id = {variant_id}""",
    )
    if level is None:
        raise NotFoundError
    return level


async def set_stock_level(
    db: Transaction,
    actor: Actor,
    level: LockedLevel,
    on_hand: int | None,
    reason: AdjustmentKind,
    *,
    note: str = "",
    field: str,
) -> None:
    """Set `on_hand`, even below `reserved`; None stops tracking. A range error names the form field `field`.

    `level` must come from `lock_stock_level` in this transaction.
    """
    if on_hand is not None and not 0 <= on_hand <= MAX_STOCK_UNITS:
        raise InvalidArgumentError(LazyText("That would leave {count} on hand, which cannot be.", count=on_hand), field)
    change = (on_hand or 0) - (level.on_hand or 0)
    await db.execute_atomically(
        Statement(  # a receipt is not a recount, so it does not clear `missed`
            t"""UPDATE stock_levels SET on_hand = {on_hand}, missed = missed AND {reason == "receipt"}
                WHERE variant_id = {level.variant_id}"""
        ),
        build_insert(
            "stock_movements",
            at=clock.get_now(),
            variant_id=level.variant_id,
            on_hand_change=change,
            reserved_change=0,
            reason="untracked" if on_hand is None else reason,
            note=note,
            actor_kind=actor.kind,
            actor_id=actor.id,
        ),
        *build_event_statements("stock.adjusted", actor, sku=level.sku, change=change),
    )
