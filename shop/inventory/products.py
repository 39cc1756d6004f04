"""Saves a product and its stock in one transaction."""

from collections.abc import Mapping
from typing import NamedTuple

from shop.catalog.editing import ProductDraft, save_product
from shop.core.actor import Actor
from shop.db.connection import Transaction
from shop.inventory.adjustments import lock_stock_level, set_stock_level
from shop.inventory.counts import create_stock_levels


class StockEdit(NamedTuple):
    """The values of a stock field when its form was rendered and submitted. None is untracked."""

    initial: int | None
    submitted: int | None


async def save_product_with_stock(
    db: Transaction, actor: Actor, draft: ProductDraft, revision: str, stock: Mapping[str, StockEdit]
) -> int:
    """`stock` is keyed by `row_key`. Only the difference is applied, which preserves a concurrent sale."""
    stored_keys = sorted((variant.id, variant.row_key) for variant in draft.variants if variant.id)  # in lock order
    new_variants = [variant for variant in draft.variants if not variant.id]
    product_id = await save_product(db, actor, draft, revision)
    await create_stock_levels(db, actor, {v.id: stock[v.row_key].submitted for v in new_variants if v.id})
    for variant_id, row_key in stored_keys:
        initial, on_hand = stock[row_key]
        if on_hand != initial:
            level = await lock_stock_level(db, variant_id)
            if on_hand is not None and initial is not None and level.on_hand is not None:
                on_hand += level.on_hand - initial
            await set_stock_level(db, actor, level, on_hand, "correction", field=f"stock-{row_key}")
    return product_id
