"""Variants with fewer units on hand than orders have reserved, and the orders that reserve them."""

from collections.abc import Iterable

from shop.db.connection import Connection, Row
from shop.i18n import LazyText

# A condition on `effective_stock_levels`. The subquery restricts it to candidates found by index.
HAS_SHORTAGE_SQL = t"""shortage > 0 AND variant_id = ANY(ARRAY(
    SELECT variant_id FROM stock_levels WHERE shortage > 0 UNION ALL SELECT variant_id FROM pending_counts))"""


class ShortageRow(Row):
    variant_id: int
    sku: str
    on_hand: int  # an untracked variant has no shortage
    reserved: int
    shortage: int


class ReservationRow(Row):
    variant_id: int
    order_id: int
    units: int


async def count_shortages(db: Connection) -> int:
    return await db.fetch_value(int, t"SELECT count(*) FROM effective_stock_levels WHERE {HAS_SHORTAGE_SQL:sql}")


async def read_shortages(db: Connection, variant_ids: Iterable[int]) -> dict[int, ShortageRow]:
    """Return the levels of those of `variant_ids` that have a shortage, by variant id."""
    levels = await db.fetch_all(
        ShortageRow,
        t"""SELECT variant_id, sku, on_hand, reserved, shortage
            FROM effective_stock_levels JOIN variants ON id = variant_id
            WHERE variant_id = ANY({list(variant_ids)}) AND shortage > 0 ORDER BY sku""",
    )
    return {level.variant_id: level for level in levels}


async def list_reservations(db: Connection, variant_ids: Iterable[int]) -> dict[int, list[ReservationRow]]:
    """Return the reservations by variant id, oldest first."""
    reservations: dict[int, list[ReservationRow]] = {variant_id: [] for variant_id in variant_ids}
    for reservation in await db.fetch_all(
        ReservationRow,
        t"""SELECT variant_id, order_id, sum(reserved_change) AS units FROM stock_movements
            WHERE variant_id = ANY({list(reservations)}) AND reserved_change <> 0
            GROUP BY variant_id, order_id HAVING sum(reserved_change) > 0 ORDER BY min(id)""",
    ):
        reservations[reservation.variant_id].append(reservation)
    return reservations


def describe_shortage(level: ShortageRow) -> LazyText:
    return LazyText(
        "Shortage of {sku}: {on_hand} on hand, {reserved} reserved by orders.",
        sku=level.sku,
        on_hand=level.on_hand,
        reserved=level.reserved,
    )
