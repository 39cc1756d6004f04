"""Matches status sheet rows to a courier's shipments, and applies the changes that the dispatcher accepts."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError
from shop.core.money import format_money
from shop.db.connection import Connection, Transaction
from shop.delivery.batches import BatchResult, apply_to_orders
from shop.delivery.dispatch import set_tracking_number
from shop.delivery.outcomes import DeliveryOutcome, record_delivery_outcome
from shop.delivery.parcels import MAX_BATCH_SIZE, lock_parcel
from shop.delivery.rows import ShipmentRow
from shop.delivery.states import STATE_NAMES
from shop.delivery.status_sheet.reading import SheetRow
from shop.i18n import LazyText

# State of a closed shipment: the sheet outcomes that do not contradict it.
_COMPATIBLE_OUTCOMES = {
    "delivered": ("delivered", "partial"),
    "partial": ("delivered", "partial"),
    "taken_back": ("delivered", "partial", "refused"),
    "refused": ("refused", "failed"),
    "lost": ("lost",),
}


@dataclass(frozen=True, slots=True)
class ShipmentChange:
    order_id: int
    version: int
    outcome: str  # empty: the state stays `out`
    reason: str = "other"
    tracking_number: str = ""  # empty: unchanged


@dataclass(frozen=True, slots=True)
class ProposedChange:
    row: SheetRow
    change: ShipmentChange
    cash_due: int
    warning: LazyText | None  # if set, `change.outcome` is empty and the dispatcher may choose one


@dataclass
class SheetPreview:
    proposals: list[ProposedChange] = field(default_factory=list)
    errors: list[tuple[int, LazyText]] = field(default_factory=list)
    unchanged_count: int = 0
    overflow_count: int = 0  # proposals beyond MAX_BATCH_SIZE; the next import of the sheet includes them


class _VersionedShipmentRow(ShipmentRow):
    version: int  # of the order


async def preview_sheet(db: Connection, courier_id: int, rows: list[SheetRow]) -> SheetPreview:
    order_ids, tracking_numbers = [row.order_id for row in rows], [row.tracking_number for row in rows]
    shipments = await db.fetch_all(
        _VersionedShipmentRow,
        t"""SELECT s.*, version FROM shipments s JOIN orders o ON o.id = order_id WHERE s.id = ANY(ARRAY(
                SELECT id FROM shipments WHERE courier_id = {courier_id} AND state = 'out'
                UNION SELECT id FROM shipments WHERE order_id = ANY({order_ids})
                UNION SELECT id FROM shipments
                    WHERE tracking_number = ANY({tracking_numbers}) AND tracking_number <> ''))
            AND courier_id = {courier_id} AND state <> 'moved' ORDER BY state = 'out', s.id""",
    )
    by_order = {shipment.order_id: shipment for shipment in shipments}
    by_tracking = {
        _strip_leading_zeros(shipment.tracking_number): shipment for shipment in shipments if shipment.tracking_number
    }
    preview, rows_by_order = SheetPreview(), defaultdict(list)
    for row in rows:
        try:
            rows_by_order[_resolve_order_id(row, by_order, by_tracking)].append(row)
        except InvalidArgumentError as error:
            preview.errors.append((row.number, error.message))
    for order_id, order_rows in rows_by_order.items():
        _classify_rows(preview, order_rows, by_order[order_id])
    preview.errors.sort(key=lambda error: error[0])
    preview.proposals.sort(key=lambda proposal: not (proposal.change.outcome or proposal.change.tracking_number))
    preview.overflow_count = max(0, len(preview.proposals) - MAX_BATCH_SIZE)
    del preview.proposals[MAX_BATCH_SIZE:]
    return preview


async def apply_changes(db: Transaction, actor: Actor, courier_id: int, changes: list[ShipmentChange]) -> BatchResult:
    """Reject a change if its order's version differs from the preview's."""
    by_order = {change.order_id: change for change in changes if change.outcome or change.tracking_number}

    async def apply_change(order_id: int) -> None:
        change = by_order[order_id]
        parcel = await lock_parcel(db, order_id, change.version, carried_by=courier_id)
        if change.tracking_number:
            await set_tracking_number(db, actor, parcel, change.tracking_number)
        if change.outcome:
            await record_delivery_outcome(
                db, actor, await lock_parcel(db, order_id), DeliveryOutcome(change.outcome, reason=change.reason)
            )

    return await apply_to_orders(db, by_order, apply_change)


def _resolve_order_id(
    row: SheetRow, by_order: Mapping[int, ShipmentRow], by_tracking: Mapping[str, ShipmentRow]
) -> int:
    tracked_shipment = by_tracking.get(_strip_leading_zeros(row.tracking_number)) if row.tracking_number else None
    if row.error:
        raise InvalidArgumentError(row.error)
    if row.order_id is None:
        if tracked_shipment is None:
            raise InvalidArgumentError(LazyText("This row names no order or tracking number that this courier has."))
        return tracked_shipment.order_id
    if row.order_id not in by_order:
        raise InvalidArgumentError(LazyText("Order {number} is not among this courier's parcels.", number=row.order_id))
    if tracked_shipment and tracked_shipment.state == "out" and tracked_shipment.order_id != row.order_id:
        raise InvalidArgumentError(
            LazyText(
                "Tracking number {tracking} belongs to order {number}.",
                tracking=row.tracking_number,
                number=tracked_shipment.order_id,
            )
        )
    return row.order_id


def _classify_rows(preview: SheetPreview, rows: list[SheetRow], shipment: _VersionedShipmentRow) -> None:
    """Add the `rows` of one shipment to `preview`. In-transit rows are ignored if any other row exists."""
    outcome_rows = [row for row in rows if row.outcome != "on_the_way"] or rows
    row = outcome_rows[-1]
    if shipment.state != "out":
        if contradiction := _find_contradiction(row, shipment):
            preview.errors.append((row.number, contradiction))
        else:
            preview.unchanged_count += 1
        return
    warning = _find_warning(outcome_rows, shipment)
    # Daily sheets repeat a failed attempt until the next outcome, so only the first is recorded.
    is_outcome_unchanged = row.outcome == "on_the_way" or (row.outcome == "failed" and shipment.failed_attempts > 0)
    outcome = "" if warning or is_outcome_unchanged else row.outcome or ""
    tracking_number = (
        ""
        if _strip_leading_zeros(row.tracking_number) == _strip_leading_zeros(shipment.tracking_number)
        else row.tracking_number
    )
    if outcome or tracking_number or warning:
        change = ShipmentChange(shipment.order_id, shipment.version, outcome, row.reason, tracking_number)
        preview.proposals.append(ProposedChange(row, change, shipment.cash_due, warning))
    else:
        preview.unchanged_count += 1


def _find_contradiction(row: SheetRow, shipment: ShipmentRow) -> LazyText | None:
    if row.outcome not in (None, "on_the_way", *_COMPATIBLE_OUTCOMES[shipment.state]):
        return LazyText(
            "The sheet says “{said}”, but order {number} is already “{status}”.",
            said=row.status,
            number=shipment.order_id,
            status=STATE_NAMES[shipment.state],
        )
    return _find_amount_mismatch(row, shipment.collected) if row.outcome == "delivered" else None


def _find_warning(rows: list[SheetRow], shipment: ShipmentRow) -> LazyText | None:
    row = rows[-1]
    if conflicting_row := next(
        (other for other in rows if (other.outcome, other.amount) != (row.outcome, row.amount)), None
    ):
        return LazyText("Row {row} says something else about the same parcel.", row=conflicting_row.number)
    if row.outcome is None:
        return LazyText("“{value}” is not a status that Naqd knows.", value=row.status)
    if row.outcome == "partial":
        return LazyText("Record what the shopper kept on the parcel's page.")
    return _find_amount_mismatch(row, shipment.cash_due) if row.outcome == "delivered" else None


def _find_amount_mismatch(row: SheetRow, expected: int) -> LazyText | None:
    if row.amount is None or row.amount == expected:
        return None
    return LazyText(
        "The sheet says {amount}, not {expected}.", amount=format_money(row.amount), expected=format_money(expected)
    )


def _strip_leading_zeros(tracking_number: str) -> str:
    """Spreadsheet programs drop leading zeros, so tracking numbers are compared without them."""
    return tracking_number.lstrip("0")
