"""Factories for settings, products, orders and checkouts."""

from itertools import count

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.inventory.movements import build_movement_statements
from shop.orders.checkout.store import create_checkout
from shop.orders.models import OrderRequest, Recipient, RequestedItem
from shop.orders.placement.pipeline import PlacementContext, place_order
from shop.orders.pricing import load_quote
from shop.settings.updates import change_settings
from tests.support.sql import execute_sql, query_row, query_value

PHONE = "+998901234567"
_phones = count(998931000000)


def generate_phone():
    return f"+{next(_phones)}"


async def configure_shop(context, **changes):
    """Change settings, with `__` for `.` in keys. A running `server` reloads them asynchronously."""
    async with context.pool.begin() as db:
        await change_settings(
            db, SYSTEM, {key.replace("__", "."): value for key, value in changes.items()}, context.cipher
        )
    await context.reload_settings()


async def add_product(context, code="watch", *, name=None, price=100_000, stock=10, variants=None, category=""):
    """`name` is a text or {language: text}; `variants` are (sku, options, price, stock). Returns `code`."""
    names = name if isinstance(name, dict) else {"uz": name or code.capitalize()}
    async with context.pool.begin() as db:
        product_id = await query_value(
            db,
            "INSERT INTO products (code, names, category, created_at) VALUES ($1, $2, $3, $4) RETURNING id",
            *(code, names, category, clock.get_now()),
        )
        for position, (sku, options, variant_price, units) in enumerate(variants or [(code, "", price, stock)]):
            variant_id = await query_value(
                db,
                """INSERT INTO variants (product_id, sku, options, price, position)
                   VALUES ($1, $2, $3, $4, $5) RETURNING id""",
                *(product_id, sku, options, variant_price, position),
            )
            await execute_sql(
                db, "INSERT INTO stock_levels (variant_id, on_hand) VALUES ($1, $2)", variant_id, units and 0
            )
            if units:
                await db.execute_atomically(*build_movement_statements(SYSTEM, variant_id, "receipt", on_hand=units))
    return code


def build_order_request(
    *items, phone=PHONE, name="Dilnoza Karimova", region="UZ-TK", address="Chilonzor 5", language="uz"
):
    """An item is a product's code, or (code, sku, quantity)."""
    requested_items = tuple(
        RequestedItem(item) if isinstance(item, str) else RequestedItem(*item) for item in items or ["watch"]
    )
    return OrderRequest(requested_items, Recipient(name, phone, region, address), language)


async def add_order(context, *items, channel="ai", via="app", **recipient):
    """Place an order and return its id. `phone` defaults to a new number."""
    order = build_order_request(*items, **{"phone": generate_phone(), **recipient})
    async with context.pool.acquire() as db:
        return (await place_order(db, context.settings, order, PlacementContext(SYSTEM, channel, via))).order_id


async def add_checkout(context, order):
    async with context.pool.acquire() as db:
        return await create_checkout(db, context.settings, await load_quote(db, context.settings, order, "ai"))


async def get_stock(db, sku):
    """Return (on_hand, reserved) for `sku`."""
    sql = "SELECT on_hand, reserved FROM stock_levels JOIN variants ON id = variant_id WHERE sku = $1"
    return tuple(await query_row(db, sql, sku))
