"""In each race the first transaction holds its lock until the second is observed waiting for it."""

import asyncio

import pytest

from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.delivery.batches import apply_to_orders
from shop.delivery.cash.settlement import settle_account
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import record_delivery, record_refusal
from shop.delivery.parcels import lock_parcel
from shop.orders.transitions import cancel_order, lock_order
from tests.support.factories import get_stock
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    get_balance,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import query_value
from tests.support.waiting import wait_for_lock_waiter


async def run_race(context, db, first, second):
    """Return the result of `second`, or the DomainError that it raised."""

    async def run_second():
        try:
            async with context.pool.begin() as second_db:
                return await second(second_db)
        except DomainError as error:
            return error

    async with context.pool.begin() as first_db:
        await first(first_db)
        second_task = asyncio.create_task(run_second())
        await wait_for_lock_waiter(db)
    return await second_task


@pytest.mark.parametrize("winner", ["cancel", "dispatch"])
async def test_cancel_racing_dispatch_has_exactly_one_winner(context, db, courier, winner):
    order = await add_confirmed_order(context)

    async def run_cancel(db):
        await cancel_order(db, context.settings, SYSTEM, await lock_order(db, order), "changed_mind")

    async def run_dispatch(db):
        return await dispatch_orders(db, SYSTEM, courier, {order: None})

    if winner == "cancel":
        assert "Cancelled" in str((await run_race(context, db, run_cancel, run_dispatch)).rejected[order])
    else:
        assert "With the courier" in str(await run_race(context, db, run_dispatch, run_cancel))

    shipment_count = await query_value(db, "SELECT count(*) FROM shipments")
    expected = ("cancelled", 0, (10, 0)) if winner == "cancel" else ("with_courier", 1, (9, 0))
    assert (
        await query_value(db, "SELECT status FROM orders"),
        shipment_count,
        await get_stock(db, "watch"),
    ) == expected


async def test_two_people_closing_one_parcel_record_one_outcome(context, db, courier):
    order = await add_dispatched_order(context, courier)

    async def run_delivery(db):
        await record_delivery(db, SYSTEM, await lock_parcel(db, order))

    async def run_refusal(db):
        await record_refusal(db, SYSTEM, await lock_parcel(db, order), "fake")

    assert "Delivered" in str(await run_race(context, db, run_delivery, run_refusal))
    assert await get_balance(db, courier) == 115_000


async def test_two_people_counting_one_couriers_cash_record_it_once(context, db, courier):
    await run_on_locked_parcel(context, await add_dispatched_order(context, courier), record_delivery)

    async def run_settlement(db):
        await settle_account(db, SYSTEM, courier, handed_in=100_000, expected_version=1)

    assert (await run_race(context, db, run_settlement, run_settlement)).code == "conflict"
    assert await get_balance(db, courier) == 15_000


async def test_overlapping_batches_never_deadlock_and_take_each_parcel_once(context, db, courier):
    orders = [await add_confirmed_order(context, *items) for items in [("watch", "strap"), ("strap", "watch")] * 4]
    other = await create_courier(context, "Sardor")
    batches = [(courier, orders[:6]), (other, orders[:1:-1]), (courier, orders[::2]), (other, orders[::-2])]

    async def deliver_all(ids):
        async with context.pool.begin() as db:

            async def deliver_order(order_id):
                await record_delivery(db, SYSTEM, await lock_parcel(db, order_id))

            return await apply_to_orders(db, ids, deliver_order)

    sent = await asyncio.gather(
        *(run_in_transaction(context, dispatch_orders, courier_id, dict.fromkeys(ids)) for courier_id, ids in batches)
    )
    delivered = await asyncio.gather(*(deliver_all(ids) for _, ids in batches))

    for results in (sent, delivered):
        assert sorted(order for result in results for order in result.done) == sorted(orders)
