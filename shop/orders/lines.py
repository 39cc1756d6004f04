"""Reads and writes order lines and their stock reservations."""

from collections.abc import Sequence

from msgspec.structs import asdict, astuple

from shop.catalog.queries import build_first_picture_sql
from shop.core.actor import Actor
from shop.db.connection import Connection, Transaction
from shop.db.statements import Statement, build_insert
from shop.i18n import Language
from shop.inventory.counts import lock_levels
from shop.inventory.reservations import build_reservation_statements, get_reserved_units
from shop.orders import rules
from shop.orders.models import QuoteLine


class _LineRow(QuoteLine, frozen=True):
    order_id: int


async def read_lines(db: Connection, order_id: int) -> list[QuoteLine]:
    return (await read_lines_by_order(db, [order_id]))[order_id]


async def read_lines_by_order(db: Connection, order_ids: Sequence[int]) -> dict[int, list[QuoteLine]]:
    rows = await db.fetch_all(
        _LineRow,
        t"""SELECT order_id, variant_id, product_id, product_code, sku, names, options, price, quantity,
                {build_first_picture_sql(t"line.product_id"):sql} AS picture
            FROM order_lines line WHERE order_id = ANY({order_ids}) ORDER BY id""",
    )
    lines: dict[int, list[QuoteLine]] = {order_id: [] for order_id in order_ids}
    for *line_fields, order_id in map(astuple, rows):
        lines[order_id].append(QuoteLine(*line_fields))
    return lines


def get_units_by_variant(lines: Sequence[QuoteLine]) -> dict[int, int]:
    return {line.variant_id: line.quantity for line in lines}


def build_line_insert(order_id: int, line: QuoteLine) -> Statement:
    columns = asdict(line)
    del columns["picture"]
    return build_insert("order_lines", order_id=order_id, **columns)


def build_line_change_statements(
    order_id: int, previous_lines: Sequence[QuoteLine], lines: Sequence[QuoteLine]
) -> list[Statement]:
    previous_by_variant = {line.variant_id: line for line in previous_lines}
    statements = [
        Statement(t"DELETE FROM order_lines WHERE order_id = {order_id} AND variant_id = {variant_id}")
        for variant_id in previous_by_variant.keys() - {line.variant_id for line in lines}
    ]
    for line in lines:
        if line.variant_id not in previous_by_variant:
            statements.append(build_line_insert(order_id, line))
        elif line != previous_by_variant[line.variant_id]:
            query = t"""UPDATE order_lines SET quantity = {line.quantity}, price = {line.price}
                        WHERE order_id = {order_id} AND variant_id = {line.variant_id}"""
            statements.append(Statement(query))
    return statements


async def lock_stock_of_orders(db: Transaction, order_ids: Sequence[int]) -> list[int]:
    """Lock the stock levels of several orders at once, to keep the lock order. Return the variant ids."""
    lines_by_order = await read_lines_by_order(db, order_ids)
    return list(await lock_levels(db, {line.variant_id for lines in lines_by_order.values() for line in lines}))


async def prepare_reservation_statements(
    db: Transaction, actor: Actor, order_id: int, lines: Sequence[QuoteLine], language: Language
) -> list[Statement]:
    """Lock and check the stock, and build the statements that set a locked order's reservation to `lines`."""
    reserved_units, target_units = await get_reserved_units(db, order_id), get_units_by_variant(lines)
    unreserved_units = await lock_levels(db, reserved_units.keys() | target_units.keys())
    available_units = {
        variant_id: None if units is None else units + reserved_units.get(variant_id, 0)
        for variant_id, units in unreserved_units.items()
    }
    rules.check_stock(lines, available_units, language)
    return build_reservation_statements(actor, order_id, current_units=reserved_units, target_units=target_units)
