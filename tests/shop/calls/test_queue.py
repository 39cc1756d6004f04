import asyncio
from datetime import timedelta

import pytest

from shop.calls.leases import LEASE_DURATION, renew_phone_lease
from shop.calls.queue import CALLBACK_EXCLUSIVITY_PERIOD, claim_call, claim_next_call, get_queue_counts
from shop.core import clock
from shop.core.errors import DomainError
from shop.orders.tracking import cancel_order_by_shopper
from tests.support.calls import add_operator, record_call
from tests.support.factories import PHONE, add_order
from tests.support.jobs import run_jobs
from tests.support.sql import query_value

MINUTE = timedelta(minutes=1)


async def test_due_callbacks_come_first_and_then_the_oldest(context, db, operator, move_clock):
    first, second, third = [await add_order(context) for _ in range(3)]
    await run_jobs(context)
    await record_call(context, operator, third, "callback", at=clock.get_now() + 30 * MINUTE)
    counts = await get_queue_counts(db)
    assert (counts.due_count, counts.future_count) == (2, 1)
    move_clock(31 * MINUTE)

    claimed_ids = []
    while order_id := await claim_next_call(db, operator):
        claimed_ids.append(order_id)
        await record_call(context, operator, order_id, "confirmed")
    assert claimed_ids == [third, first, second]


async def test_ten_concurrent_operators_handle_each_task_exactly_once(context, db, operator):
    order_ids = [await add_order(context) for _ in range(40)]
    await run_jobs(context)

    async def drain_queue(operator):
        handled_ids = []
        while True:
            async with context.pool.acquire() as connection:
                order_id = await claim_next_call(connection, operator)
            if order_id is None:
                return handled_ids
            await record_call(context, operator, order_id, "no_answer")
            handled_ids.append(order_id)

    results = await asyncio.gather(*[drain_queue(await add_operator(db, f"operator{n}")) for n in range(10)])
    assert sorted(order_id for handled_ids in results for order_id in handled_ids) == sorted(order_ids)
    assert await query_value(db, "SELECT max(attempts) FROM call_tasks") == 1


async def test_a_lease_covers_all_orders_of_the_phone_and_expires_unless_renewed(context, db, operator, move_clock):
    colleague = await add_operator(db, "bobur")
    watch = await add_order(context, "watch", phone=PHONE)
    kettle = await add_order(context, "kettle", phone=PHONE)
    await run_jobs(context)
    assert await claim_next_call(db, operator) == await claim_next_call(db, operator) == watch
    assert await claim_next_call(db, colleague) is None
    with pytest.raises(DomainError, match="aziza is calling"):
        await record_call(context, colleague, kettle, "confirmed")

    move_clock(LEASE_DURATION - MINUTE)
    assert await renew_phone_lease(db, operator, PHONE)
    move_clock(LEASE_DURATION - MINUTE)
    assert await claim_next_call(db, colleague) is None
    move_clock(2 * MINUTE)
    assert await claim_next_call(db, colleague) == watch
    assert not await renew_phone_lease(db, operator, PHONE)


async def test_the_shoppers_other_order_comes_next_while_the_lease_is_held(context, db, operator):
    watch, _, kettle = [
        await add_order(context, "watch", phone=PHONE),
        await add_order(context),
        await add_order(context, "kettle", phone=PHONE),
    ]
    await run_jobs(context)
    await record_call(context, operator, watch, "confirmed")
    assert await claim_next_call(db, operator) == kettle


async def test_an_own_callback_is_offered_to_other_operators_once_overdue(context, db, operator, move_clock):
    colleague, order_id = await add_operator(db, "bobur"), await add_order(context)
    await record_call(context, operator, order_id, "callback", at=clock.get_now() + MINUTE, is_own_callback=True)
    move_clock(2 * MINUTE)
    assert await claim_next_call(db, colleague) is None
    move_clock(CALLBACK_EXCLUSIVITY_PERIOD)
    assert await claim_next_call(db, colleague) == order_id


async def test_a_call_is_claimed_before_it_is_due_without_the_worker(context, db, operator):
    colleague, order_id = await add_operator(db, "bobur"), await add_order(context)
    await record_call(context, operator, order_id, "no_answer")
    async with db.begin():
        await claim_call(db, colleague, order_id)
    assert await claim_next_call(db, colleague) == order_id
    async with db.begin():
        await claim_call(db, operator, order_id, take_over=True)
    assert await claim_next_call(db, colleague) is None


async def test_an_order_that_the_shopper_has_just_cancelled_is_not_offered(context, db, operator):
    order_id = await add_order(context)
    await run_jobs(context)
    async with db.begin():
        await cancel_order_by_shopper(db, context.settings, order_id)
    assert await claim_next_call(db, operator) is None
