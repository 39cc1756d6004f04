"""Stock changes for tests, each in its own transaction."""

from shop.core.actor import SYSTEM
from shop.inventory.adjustments import lock_stock_level, set_stock_level
from shop.orders.transitions import cancel_order, lock_order
from tests.support.sql import query_value


async def get_variant_id(db, sku):
    return await query_value(db, "SELECT id FROM variants WHERE sku = $1", sku)


async def set_stock(context, sku, on_hand, reason="correction"):
    async with context.pool.begin() as db:
        level = await lock_stock_level(db, await get_variant_id(db, sku))
        await set_stock_level(db, SYSTEM, level, on_hand, reason, field="units")


async def cancel_order_by_id(context, order_id):
    async with context.pool.begin() as db:
        await cancel_order(db, context.settings, SYSTEM, await lock_order(db, order_id), "out_of_stock")
