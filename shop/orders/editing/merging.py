"""Merges several orders of one phone into one order with one delivery fee, and reverts a merge."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Transaction
from shop.events.record import build_event_statements
from shop.i18n import Language, LazyText
from shop.inventory.reservations import build_transfer_statements, get_reserved_units
from shop.orders import rules
from shop.orders.editing.edit import OrderTotals, recalculate_delivery_fee
from shop.orders.editing.reopening import restore_cancelled_order
from shop.orders.lines import build_line_change_statements, get_units_by_variant, lock_stock_of_orders, read_lines
from shop.orders.models import QuoteLine, calculate_items_total
from shop.orders.rows import OrderRow
from shop.orders.statuses import RESERVING_STATUSES
from shop.orders.transitions import (
    build_order_update,
    build_status_conflict_error,
    build_transition_statements,
    lock_order,
    lock_phone_and_order,
)
from shop.settings.model import Settings

_ADDRESS_COLUMNS = ("district", "address", "landmark")


class MergeRecord(Struct, frozen=True, rename={"source_order_ids": "others", "totals": "bill"}):
    """The state that `unmerge_orders` restores. It is stored as JSON, under the keys of schema 0004."""

    source_order_ids: list[int]
    lines: list[QuoteLine]  # the target's, before the merge
    totals: OrderTotals  # likewise


async def merge_orders(
    db: Transaction, settings: Settings, actor: Actor, order_id: int, source_versions: Mapping[int, int | None]
) -> MergeRecord:
    """Move the lines of the source orders to `order_id`. `source_versions` maps their ids to expected versions."""
    order = await lock_phone_and_order(db, order_id, extra_order_ids=list(source_versions))
    sources = [await lock_order(db, source_id, version) for source_id, version in sorted(source_versions.items())]
    if not sources or any(source.phone != order.phone or source.id == order.id for source in sources):
        raise InvalidArgumentError(LazyText("Choose other open orders of the same phone to merge."), "merge")
    if closed_orders := [member for member in (order, *sources) if member.status not in RESERVING_STATUSES]:
        raise build_status_conflict_error(closed_orders[0])

    previous_lines = await read_lines(db, order.id)
    lines = _combine_lines([*previous_lines, *[line for source in sources for line in await read_lines(db, source.id)]])
    items_total = calculate_items_total(lines)
    discount = min(order.discount + sum(source.discount for source in sources), items_total)
    totals = OrderTotals(items_total, recalculate_delivery_fee(order, order.region, items_total, settings), discount)
    rules.check_total(totals.total_to_pay, settings.limits)

    for source in sources:
        event_data: dict[str, object] = {"reason": "merged", "into": order.id}
        await db.execute_atomically(
            *build_transition_statements(
                actor, source, "cancelled", event_data, cancel_reason="merged", merged_into=order.id
            ),
            *build_transfer_statements(
                actor, await get_reserved_units(db, source.id), source_order_id=source.id, target_order_id=order.id
            ),
        )
    await db.execute_atomically(
        build_order_update(order, **totals.to_columns(), **_build_inherited_columns(order, sources)),
        *build_event_statements(
            "order.merged", actor, order_id=order.id, orders=sorted(source_versions), total=totals.total_to_pay
        ),
        *build_line_change_statements(order.id, previous_lines, lines),
    )
    return MergeRecord(
        sorted(source_versions), previous_lines, OrderTotals(order.items_total, order.delivery_fee, order.discount)
    )


async def unmerge_orders(
    db: Transaction, settings: Settings, actor: Actor, order: OrderRow, merge: MergeRecord, language: Language
) -> None:
    """`order` must be locked and unchanged since `merge`. The source orders return to `received`."""
    await lock_stock_of_orders(db, [order.id])
    await db.execute_atomically(
        build_order_update(order, **merge.totals.to_columns()),
        *build_event_statements("order.unmerged", actor, order_id=order.id, orders=merge.source_order_ids),
        *build_line_change_statements(order.id, await read_lines(db, order.id), merge.lines),
    )
    for source_id in merge.source_order_ids:
        units = get_units_by_variant(await read_lines(db, source_id))
        await db.execute_atomically(
            *build_transfer_statements(actor, units, source_order_id=order.id, target_order_id=source_id)
        )
        await restore_cancelled_order(db, settings, actor, await lock_order(db, source_id), language)


def _combine_lines(lines: Sequence[QuoteLine]) -> list[QuoteLine]:
    """Return one line per variant, at the lowest of its prices."""
    lines_by_variant: dict[int, QuoteLine] = {}
    for line in lines:
        if existing_line := lines_by_variant.get(line.variant_id):
            quantity = existing_line.quantity + line.quantity
            line = replace(existing_line, quantity=quantity, price=min(existing_line.price, line.price))
        lines_by_variant[line.variant_id] = line
    return list(lines_by_variant.values())


def _build_inherited_columns(order: OrderRow, sources: Sequence[OrderRow]) -> dict[str, Any]:
    """Combine the notes, and fill the empty details of `order` from `sources`."""
    notes = dict.fromkeys(member.note for member in (order, *sources) if member.note)
    columns: dict[str, Any] = {"note": "\n".join(notes)}
    for name in ("second_phone", "delivery_day"):
        if values := [value for member in (order, *sources) if (value := getattr(member, name))]:
            columns[name] = values[0]
    address_sources = [source for source in sources if source.address and source.region == order.region]
    if address_sources and not order.address:
        columns |= {name: getattr(order, name) or getattr(address_sources[0], name) for name in _ADDRESS_COLUMNS}
    return columns
