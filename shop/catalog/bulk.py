"""Bulk changes of prices and statuses."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from shop.catalog.limits import MAX_PRICE
from shop.catalog.locking import acquire_catalog_lock
from shop.catalog.suspicious_prices import PriceUpdate, build_price_review, require_price_acceptance
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, InvalidArgumentError
from shop.db.connection import Row, Transaction
from shop.events.record import build_event_statements
from shop.i18n import LazyText

MAX_BULK_PRODUCT_COUNT = 2000

PriceChangeMode = Literal["percent", "add", "set"]


@dataclass(frozen=True)
class PriceChange:
    mode: PriceChangeMode
    amount: Decimal
    round_to: int = 1
    is_sale: bool = False  # keep the current price as `old_price`


class _NewPriceRow(Row):
    sku: str
    names: dict[str, str]
    current_price: int
    new_price: int


async def change_prices(
    db: Transaction, actor: Actor, product_ids: list[int], change: PriceChange, accepted_price_digest: str = ""
) -> int:
    """Reprice the unarchived variants of `product_ids`, and return the number of variants changed."""
    await acquire_catalog_lock(db)
    mode, amount, step = change.mode, change.amount, 1 if change.mode == "set" else change.round_to
    new_prices = t"""(
        SELECT id, sku, round(CASE {mode}::text WHEN 'percent' THEN price * (100 + {amount}::numeric) / 100
            WHEN 'add' THEN price + {amount} ELSE {amount} END / {step}::integer) * {step} AS price
        FROM variants WHERE product_id = ANY({product_ids}) AND status <> 'archived' AND (price > 0 OR {mode} = 'set')
    ) new"""
    if sku := await db.fetch_optional_value(
        str, t"SELECT sku FROM {new_prices:sql} WHERE price NOT BETWEEN 1 AND {MAX_PRICE:literal} LIMIT 1"
    ):
        raise InvalidArgumentError(
            LazyText("That would leave {sku} with an impossible price, so nothing was changed.", sku=sku)
        )
    rows = await db.fetch_all(
        _NewPriceRow,
        t"""SELECT v.sku, p.names, v.price AS current_price, new.price::bigint AS new_price
            FROM {new_prices:sql} JOIN variants v USING (id) JOIN products p ON p.id = v.product_id
            ORDER BY p.id, v.position, v.id""",
    )
    review = build_price_review(
        PriceUpdate(row.sku, next(iter(row.names.values()), ""), row.current_price, row.new_price) for row in rows
    )
    if accepted_price_digest and review is None:
        raise ConcurrentUpdateError  # The reviewed prices have changed; a relative change must not be applied twice.
    require_price_acceptance(review, accepted_price_digest)
    variant_count = await db.execute(
        t"""UPDATE variants v SET price = new.price, old_price = nullif(
                greatest(v.old_price, CASE WHEN {change.is_sale} THEN v.price END, new.price), new.price)
            FROM {new_prices:sql} WHERE v.id = new.id AND v.price <> new.price"""
    )
    await db.execute_atomically(
        *build_event_statements("catalog.repriced", actor, count=variant_count, way=mode, amount=str(amount))
    )
    return variant_count


async def change_status(db: Transaction, actor: Actor, product_ids: list[int], status: str) -> int:
    """Return the number of products changed."""
    await acquire_catalog_lock(db)
    count = await db.execute(
        t"""UPDATE products SET status = {status}, hidden_by_import = false
            WHERE id = ANY({product_ids}) AND (status <> {status} OR hidden_by_import)"""
    )
    await db.execute_atomically(*build_event_statements("catalog.status_changed", actor, count=count, status=status))
    return count
