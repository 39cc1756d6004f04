"""Read queries for the console: stock levels and a variant's ledger."""

from datetime import datetime
from typing import Literal

from shop.core.errors import NotFoundError
from shop.db.connection import Connection, Row
from shop.db.paging import MAX_BIGINT
from shop.i18n import LazyText
from shop.inventory.shortages import HAS_SHORTAGE_SQL

StockFilter = Literal["low", "all", "untracked", "shortage"]

MOVEMENT_REASON_LABELS = {
    "opening": LazyText("Opening stock"),
    "import": LazyText("Set by an import"),
    "receipt": LazyText("Goods received"),
    "correction": LazyText("Count corrected"),
    "written_off": LazyText("Written off"),
    "untracked": LazyText("Counting stopped"),
    "missed": LazyText("Not found on the shelf"),
    "found": LazyText("Found on the shelf"),
    "reserved": LazyText("Reserved for an order"),
    "released": LazyText("Released from an order"),
    "dispatched": LazyText("Sent with a courier"),
    "returned": LazyText("Back on the shelf"),
}

_SELECT_LEVELS_SQL = t"""
    SELECT v.id, product_id, sku, options, names, on_hand, reserved, available, missed, shortage
    FROM effective_stock_levels JOIN variants v ON v.id = variant_id JOIN products p ON p.id = product_id"""


class StockLevelRow(Row):
    id: int  # of the variant
    product_id: int
    sku: str
    options: str
    names: dict[str, str]
    on_hand: int | None
    reserved: int
    available: int | None
    missed: bool
    shortage: int


class ProductTotalsRow(Row):
    id: int
    status: str
    category: str
    variant_count: int
    active_count: int
    available: int | None  # None if every variant is untracked


class LedgerRow(Row):
    id: int
    at: datetime
    variant_id: int
    on_hand_change: int
    reserved_change: int
    reason: str
    note: str
    order_id: int | None
    actor_kind: str
    actor_id: int | None
    staff_name: str | None
    balance: int  # `on_hand` after this movement


async def list_stock_levels(
    db: Connection,
    view: StockFilter,
    low_at: int,
    product_ids: list[int] | None,
    after: tuple[int, int] | None,
    limit: int,
) -> list[StockLevelRow]:
    """`after` is the cursor (available, id). The `low` view has only variants on sale, in order of `available`."""
    available, variant_id = after or (0, 0)
    if view == "low":
        condition = t"""v.status = 'active' AND p.status = 'active'
            AND available <= {low_at} AND (available, variant_id) > ({available}, {variant_id})"""
    elif view == "shortage":  # includes archived variants, whose orders are still open
        condition = t"{HAS_SHORTAGE_SQL:sql} AND variant_id > {variant_id}"
    else:
        condition = t"'archived' NOT IN (v.status, p.status) AND variant_id > {variant_id} AND v.id > {variant_id}" + (
            t" AND on_hand IS NULL" if view == "untracked" else t""
        )
    product_filter = t"" if product_ids is None else t"AND product_id = ANY({product_ids})"
    order = t"available, v.id" if view == "low" else t"v.id"
    return await db.fetch_all(
        StockLevelRow,
        t"{_SELECT_LEVELS_SQL:sql} WHERE {condition:sql} {product_filter:sql} ORDER BY {order:sql} LIMIT {limit}",
    )


async def read_stock_level(db: Connection, variant_id: int) -> StockLevelRow:
    if level := await db.fetch_optional(StockLevelRow, t"{_SELECT_LEVELS_SQL:sql} WHERE v.id = {variant_id}"):
        return level
    raise NotFoundError


async def list_missing_stock_levels(db: Connection) -> list[StockLevelRow]:
    return await db.fetch_all(
        StockLevelRow,
        t"""{_SELECT_LEVELS_SQL:sql} WHERE variant_id = ANY(ARRAY(SELECT variant_id FROM stock_levels WHERE missed))
            AND missed AND 'archived' NOT IN (v.status, p.status) ORDER BY sku""",
    )


async def get_product_stock_levels(db: Connection, product_id: int) -> dict[int, StockLevelRow]:
    levels = await db.fetch_all(StockLevelRow, t"{_SELECT_LEVELS_SQL:sql} WHERE product_id = {product_id}")
    return {level.id: level for level in levels}


async def get_product_totals(db: Connection, product_ids: list[int]) -> dict[int, ProductTotalsRow]:
    rows = await db.fetch_all(
        ProductTotalsRow,
        t"""SELECT p.id, p.status, category, count(*) AS variant_count, sum(available) AS available,
                count(*) FILTER (WHERE v.status = 'active') AS active_count
            FROM products p JOIN variants v ON product_id = p.id JOIN effective_stock_levels ON variant_id = v.id
            WHERE p.id = ANY({product_ids}) GROUP BY p.id""",
    )
    return {row.id: row for row in rows}


async def read_ledger(db: Connection, variant_id: int, after: tuple[int, int] | None, limit: int) -> list[LedgerRow]:
    """Return movements, newest first. `after` is the cursor (movement id, `on_hand` before that movement)."""
    before_id, balance = after or (MAX_BIGINT, None)
    return await db.fetch_all(
        LedgerRow,
        t"""SELECT m.*, (SELECT name FROM staff WHERE id = actor_id AND actor_kind = 'staff') AS staff_name,
                coalesce({balance}::bigint, (SELECT on_hand FROM stock_levels WHERE variant_id = {variant_id}), 0)
                    - sum(on_hand_change) OVER (ORDER BY id DESC) + on_hand_change AS balance
            FROM (SELECT * FROM stock_movements WHERE variant_id = {variant_id} AND id < {before_id}
                  ORDER BY id DESC LIMIT {limit}) m
            ORDER BY id DESC""",
    )
