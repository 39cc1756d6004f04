"""Deletes products that no order references."""

from shop.catalog.locking import acquire_catalog_lock
from shop.core.actor import Actor
from shop.db.connection import Transaction
from shop.events.record import build_event_statements
from shop.inventory.counts import lock_levels


async def delete_unsold_products(db: Transaction, actor: Actor, product_ids: list[int]) -> int:
    """Delete those of `product_ids` that are archived and were never ordered, and return their number."""
    await acquire_catalog_lock(db)
    unsold_ids = await db.fetch_column(
        int,
        t"""SELECT id FROM products p WHERE id = ANY({product_ids}) AND status = 'archived' AND NOT EXISTS (
                SELECT FROM variants v WHERE product_id = p.id AND (
                    EXISTS (SELECT FROM order_lines WHERE variant_id = v.id)
                    OR EXISTS (SELECT FROM stock_movements WHERE variant_id = v.id AND order_id IS NOT NULL)))""",
    )
    select_variants = t"SELECT id FROM variants WHERE product_id = ANY({unsold_ids})"
    # Prevents a concurrent adjustment or pending count from adding a movement between the deletes.
    await lock_levels(db, await db.fetch_column(int, select_variants))
    await db.execute(t"DELETE FROM stock_movements WHERE variant_id IN ({select_variants:sql})")
    await db.execute(t"DELETE FROM variants WHERE product_id = ANY({unsold_ids})")
    product_count = await db.execute(t"DELETE FROM products WHERE id = ANY({unsold_ids})")
    await db.execute_atomically(*build_event_statements("catalog.deleted", actor, count=product_count))
    return product_count
