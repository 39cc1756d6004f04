"""Helpers that dispatch orders and run parcel use cases."""

from shop.core.actor import SYSTEM
from shop.delivery.couriers import CourierDetails, add_courier
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.parcels import lock_parcel
from shop.orders.transitions import confirm_order, lock_order
from tests.support.factories import add_order
from tests.support.sql import query_row, query_value


async def run_in_transaction(context, use_case, *args, **options):
    """Run a use case in a transaction of its own."""
    async with context.pool.begin() as db:
        return await use_case(db, SYSTEM, *args, **options)


async def run_on_locked_parcel(context, order_id, use_case, *args, expected_version=None, **options):
    """Lock the parcel of `order_id` and run `use_case` on it in one transaction."""
    async with context.pool.begin() as db:
        return await use_case(db, SYSTEM, await lock_parcel(db, order_id, expected_version), *args, **options)


async def create_courier(context, name="Bekzod", **details):
    return await run_in_transaction(context, add_courier, CourierDetails(name, **details))


async def add_confirmed_order(context, *items, **recipient):
    order_id = await add_order(context, *items, **recipient)
    async with context.pool.begin() as db:
        await confirm_order(db, SYSTEM, await lock_order(db, order_id))
    return order_id


async def add_dispatched_order(context, courier_id, *items, **recipient):
    order_id = await add_confirmed_order(context, *items, **recipient)
    assert (await run_in_transaction(context, dispatch_orders, courier_id, {order_id: None})).done == [order_id]
    return order_id


async def get_shipment(db, order_id):
    return await query_row(
        db,
        """SELECT s.*, status, version FROM shipments s JOIN orders o ON o.id = order_id
           WHERE order_id = $1 AND state <> 'moved'""",
        order_id,
    )


async def get_balance(db, courier_id):
    return await query_value(db, "SELECT balance FROM couriers WHERE id = $1", courier_id)
