"""What the set-up checklist needs to know about a shop."""

from shop.db.connection import Connection, Row


class SetupState(Row):
    has_products: bool
    has_delivery_settings: bool
    has_call_settings: bool
    has_staff: bool
    has_orders: bool


async def read_setup_state(db: Connection) -> SetupState:
    return await db.fetch_one(
        SetupState,
        t"""SELECT EXISTS (SELECT FROM products WHERE status = 'active') AS has_products,
                EXISTS (SELECT FROM settings WHERE key LIKE 'delivery.%') AS has_delivery_settings,
                EXISTS (SELECT FROM settings WHERE key LIKE 'calls.%') AS has_call_settings,
                EXISTS (SELECT FROM staff WHERE role <> 'owner') AS has_staff,
                EXISTS (SELECT FROM test_orders) OR EXISTS (SELECT FROM orders) AS has_orders""",
    )
