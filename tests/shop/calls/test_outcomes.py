import asyncio
from datetime import time, timedelta

import pytest

from shop.calls.outcomes import CallOutcome, merge_orders_during_call, record_call_outcome
from shop.calls.queue import claim_next_call
from shop.calls.tasks import find_open_task
from shop.calls.undo import UNDO_WINDOW, undo_last_call
from shop.core import clock
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.delivery.packing import report_missing_item
from shop.inventory.listing import list_missing_stock_levels
from shop.ops.consistency import run_consistency_checks
from shop.orders.clients import get_daily_ai_quota
from shop.orders.lines import read_lines
from shop.orders.transitions import lock_order, read_order
from tests.support.calls import apply_edit, record_call, simulate_failed_delivery
from tests.support.factories import PHONE, add_order, add_product, configure_shop, get_stock
from tests.support.jobs import run_jobs
from tests.support.parcels import add_confirmed_order, run_in_transaction
from tests.support.waiting import wait_for_lock_waiter


async def undo_outcome(context, operator, order_id):
    async with context.pool.begin() as db:
        await undo_last_call(db, context.settings, operator, order_id)


async def test_confirming_needs_an_address_and_records_the_operator_and_time(context, db, operator):
    order_id = await add_order(context, address="")
    with pytest.raises(InvalidArgumentError, match="address"):
        await record_call(context, operator, order_id, "confirmed")
    await apply_edit(context, operator, order_id, address="Navoiy 12")
    await record_call(context, operator, order_id, "confirmed")
    order = await read_order(db, order_id)
    assert (order.status, order.operator_id) == ("confirmed", operator.id)
    assert order.placed_at <= order.first_call_at <= order.confirmed_at
    assert await find_open_task(db, order_id) is None


async def test_unanswered_calls_are_retried_within_calling_hours_until_the_order_is_cancelled(
    context, db, operator, move_clock
):
    await configure_shop(context, calls__retry_minutes="20, 720")
    order_id, started_at = await add_order(context), clock.get_now()
    await record_call(context, operator, order_id, "no_answer")
    assert await claim_next_call(db, operator) is None
    move_clock(timedelta(minutes=21))
    assert await claim_next_call(db, operator) == order_id
    await record_call(context, operator, order_id, "busy")
    assert (await find_open_task(db, order_id)).due_at == clock.combine_local_datetime(
        clock.get_today() + timedelta(days=1), time(9)
    )

    await record_call(context, operator, order_id, "no_answer")
    order = await read_order(db, order_id)
    assert (order.status, order.cancel_reason) == ("cancelled", "no_answer")
    assert order.first_call_at - started_at < timedelta(minutes=20)
    assert await get_stock(db, "watch") == (100, 0)


async def test_one_unanswered_call_counts_once_for_each_of_the_phones_orders(context, db, operator):
    order_ids = [await add_order(context, code, phone=PHONE) for code in ("watch", "kettle")]
    await run_jobs(context)
    await record_call(context, operator, order_ids[0], "no_answer")
    with pytest.raises(ConcurrentUpdateError):
        async with db.begin():
            await record_call_outcome(
                db, context.settings, operator, order_ids[0], CallOutcome("no_answer"), expected_attempts=0
            )
    assert [(await find_open_task(db, order_id)).attempts for order_id in order_ids] == [1, 1]


@pytest.mark.parametrize("delay", [timedelta(minutes=-1), timedelta(hours=12), timedelta(days=15)])
async def test_a_callback_in_the_past_outside_calling_hours_or_too_distant_is_rejected(context, operator, delay):
    with pytest.raises(InvalidArgumentError) as error_info:
        await record_call(context, operator, await add_order(context), "callback", at=clock.get_now() + delay)
    assert error_info.value.field == "callback_at"


async def test_confirming_cannot_reopen_a_cancelled_order(context, db, operator):
    order_id = await add_order(context)
    await record_call(context, operator, order_id, "cancelled", reason="changed_mind")
    with pytest.raises(DomainError, match="Cancelled"):
        await record_call(context, operator, order_id, "confirmed")
    assert await get_stock(db, "watch") == (100, 0)


async def test_undo_restores_the_order_and_its_task_after_each_outcome(context, db, operator):
    order_id = await add_order(context)
    await run_jobs(context)
    task = await find_open_task(db, order_id)
    for kind, options in [
        ("confirmed", {}),
        ("no_answer", {}),
        ("callback", {"at": clock.get_now() + timedelta(hours=1), "is_own_callback": True}),
        ("cancelled", {"reason": "fake"}),
    ]:
        await record_call(context, operator, order_id, kind, **options)
        await run_jobs(context)
        await undo_outcome(context, operator, order_id)
        await run_jobs(context)
        order = await read_order(db, order_id)
        assert order.status == "received"
        assert {order.first_call_at, order.confirmed_at, order.operator_id, order.cancel_reason} == {None}
        assert await find_open_task(db, order_id) == task
        assert await claim_next_call(db, operator) == order_id
        assert await get_stock(db, "watch") == (100, 1)
        assert await get_daily_ai_quota(context.settings.limits, clock.get_today()).get_usage(db) == 1
    assert await run_consistency_checks(context.pool) == []


async def test_undo_is_rejected_after_the_window_after_an_edit_or_without_stock(context, db, operator, move_clock):
    expired_id, edited_id = await add_order(context), await add_order(context)
    await record_call(context, operator, expired_id, "confirmed")
    move_clock(UNDO_WINDOW)
    with pytest.raises(DomainError, match="too late"):
        await undo_outcome(context, operator, expired_id)

    await record_call(context, operator, edited_id, "confirmed")
    await apply_edit(context, operator, edited_id, landmark="By the school")
    with pytest.raises(DomainError, match="changed since"):
        await undo_outcome(context, operator, edited_id)

    last_unit_order_id = await add_order(context, await add_product(context, "rare", stock=1))
    await record_call(context, operator, last_unit_order_id, "cancelled", reason="other")
    await add_order(context, "rare")
    with pytest.raises(DomainError, match="sold out"):
        await undo_outcome(context, operator, last_unit_order_id)


async def test_merging_makes_one_parcel_with_one_fee_and_can_be_undone(context, db, operator):
    watch = await add_order(context, "watch", phone=PHONE, address="")
    kettle = await add_order(context, ("kettle", None, 2), phone=PHONE, address="Navoiy 12")
    await run_jobs(context)
    async with db.begin():
        await merge_orders_during_call(db, context.settings, operator, watch, {kettle: 1})
    target, source = await read_order(db, watch), await read_order(db, kettle)
    assert (target.total_to_pay, target.address) == (330_000, "Navoiy 12")
    assert (source.status, source.merged_into, await find_open_task(db, kettle)) == ("cancelled", watch, None)
    assert await get_stock(db, "kettle") == (100, 2)
    assert await run_consistency_checks(context.pool) == []

    await undo_outcome(context, operator, watch)
    assert [line.sku for line in await read_lines(db, watch)] == ["watch"]
    assert [(await read_order(db, order_id)).total_to_pay for order_id in (watch, kettle)] == [130_000, 230_000]
    assert await find_open_task(db, kettle)
    assert await run_consistency_checks(context.pool) == []


@pytest.mark.parametrize("action", ["merge", "cancel"])
async def test_a_missing_item_blocks_neither_a_merge_nor_an_undo(context, db, operator, action):
    watch, kettle = (await add_order(context, phone=PHONE), await add_confirmed_order(context, "kettle", phone=PHONE))
    await run_in_transaction(context, report_missing_item, kettle, "kettle")
    await run_jobs(context)
    if action == "merge":
        async with db.begin():
            await merge_orders_during_call(db, context.settings, operator, watch, {kettle: None})
    else:
        await record_call(context, operator, kettle, "cancelled", reason="fake")
    await undo_outcome(context, operator, watch if action == "merge" else kettle)

    assert (await read_order(db, kettle)).status == "received"
    assert [(level.sku, level.reserved) for level in await list_missing_stock_levels(db)] == [("kettle", 1)]
    assert await run_consistency_checks(context.pool) == []


async def test_another_phones_order_is_never_merged(context, db, operator):
    with pytest.raises(InvalidArgumentError):
        async with db.begin():
            await merge_orders_during_call(
                db, context.settings, operator, await add_order(context), {await add_order(context): None}
            )


async def test_a_failed_delivery_is_called_until_it_has_a_new_day(context, db, operator):
    await configure_shop(context, calls__retry_minutes="20")
    order_id = await add_order(context)
    await simulate_failed_delivery(context, operator, order_id)
    await run_jobs(context)
    assert await claim_next_call(db, operator) == order_id
    for _ in range(3):
        await record_call(context, operator, order_id, "no_answer")
    with pytest.raises(InvalidArgumentError, match="delivery day"):
        await record_call(context, operator, order_id, "redeliver")

    await apply_edit(context, operator, order_id, delivery_day=f"{clock.get_today() + timedelta(days=1)}")
    await record_call(context, operator, order_id, "redeliver")
    await run_jobs(context)
    assert ((await read_order(db, order_id)).status, await find_open_task(db, order_id)) == ("with_courier", None)
    await undo_outcome(context, operator, order_id)
    await run_jobs(context)
    assert (await find_open_task(db, order_id)).attempts == 3


async def test_undoing_a_merge_does_not_deadlock_with_the_worker(context, db, operator):
    """The worker locks both orders in id order, and the cancelled source order has the lower id."""
    source_id, target_id = sorted([await add_order(context, code, phone=PHONE) for code in ("watch", "lamp")])
    await run_jobs(context)
    async with db.begin():
        await merge_orders_during_call(db, context.settings, operator, target_id, {source_id: None})

    async with context.pool.begin() as worker:
        await lock_order(worker, source_id)
        undo_task = asyncio.create_task(undo_outcome(context, operator, target_id))
        await wait_for_lock_waiter(db)
        await lock_order(worker, target_id)
    await undo_task
    assert (await read_order(db, source_id)).status == "received"


async def test_merging_an_order_that_was_just_cancelled_is_rejected_without_a_deadlock(context, db, operator):
    source_id, target_id = sorted([await add_order(context, code, phone=PHONE) for code in ("watch", "lamp")])
    await record_call(context, operator, source_id, "cancelled", reason="other")

    async def merge_in_transaction():
        async with context.pool.begin() as transaction:
            await merge_orders_during_call(transaction, context.settings, operator, target_id, {source_id: None})

    async with context.pool.begin() as worker:
        await lock_order(worker, source_id)
        merge_task = asyncio.create_task(merge_in_transaction())
        await wait_for_lock_waiter(db)
        await lock_order(worker, target_id)
    with pytest.raises(DomainError, match="Cancelled"):
        await merge_task
