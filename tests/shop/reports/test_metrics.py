import asyncio
from datetime import date, datetime, time, timedelta
from random import Random

import pytest

from shop.calls.undo import undo_last_call
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.delivery.cash.corrections import reverse_entry
from shop.delivery.cash.settlement import settle_account
from shop.delivery.outcomes import record_delivery
from shop.delivery.returns import record_customer_return
from shop.ops.consistency import run_consistency_checks
from shop.orders.editing.merging import merge_orders
from shop.orders.transitions import confirm_order, lock_order
from shop.reports import aggregation
from shop.reports.call_waits import read_call_wait_histogram
from shop.reports.metrics import (
    ALL_TIME,
    OrderMetrics,
    Period,
    get_metrics_by_dimension,
    get_metrics_over_time,
    get_total_metrics,
)
from tests.support.calls import TEST_START_TIME, add_operator, record_call
from tests.support.factories import PHONE, add_order, add_product
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql, query_value


@pytest.fixture(autouse=True)
async def products(context):
    for code in ("watch", "strap"):
        await add_product(context, code, stock=None)


async def read_report(context, query_function=get_total_metrics, *args):
    async with aggregation.open_report_snapshot(context.pool) as db:
        return await query_function(db, *(args or [ALL_TIME]))


async def test_a_period_includes_exactly_the_orders_of_its_tashkent_dates(context):
    rng, start = Random(1), date(2026, 12, 20)
    days = [start + timedelta(days=rng.randrange(45)) for _ in range(60)]
    for day in days:
        with clock.freeze_time(clock.combine_local_datetime(day, rng.choice([time.min, time.max]))):
            await add_order(context)

    def count_placed(period):
        return sum(period.first <= day <= period.last for day in days)

    for _ in range(60):
        period = Period.from_last_day(start + timedelta(days=rng.randrange(50)), rng.randint(1, 30))
        assert (await read_report(context, get_total_metrics, period)).placed == count_placed(period), period
        parts = await read_report(context, get_metrics_over_time, period, rng.choice(["day", "week", "month", "year"]))
        assert sum(part.days for part in parts) == period.days
        assert all(metrics.placed == count_placed(part) for part, metrics in parts.items())


async def test_revenue_follows_delivery_settlement_and_returns(context, db):
    async def get_revenue():
        metrics = await read_report(context)
        return metrics.revenue, metrics.settled_revenue

    courier = await create_courier(context)
    order = await add_dispatched_order(context, courier, "watch", "strap")
    assert await get_revenue() == (0, 0)
    await run_on_locked_parcel(context, order, record_delivery)
    assert await get_revenue() == (230_000, 0)
    await run_in_transaction(context, settle_account, courier, handed_in=230_000)
    assert await get_revenue() == (230_000, 230_000)
    await run_in_transaction(
        context, reverse_entry, await query_value(db, "SELECT max(id) FROM cash_entries"), "Wrong courier"
    )
    assert await get_revenue() == (230_000, 0)
    await run_on_locked_parcel(
        context, order, record_customer_return, reason="damaged", refund=100_000, units={"strap": 1}
    )
    assert await get_revenue() == (130_000, 0)
    await run_on_locked_parcel(context, order, record_customer_return, reason="damaged", refund=100_000)
    assert await get_revenue() == (0, 0)
    assert list(await read_report(context, get_metrics_by_dimension, "return_reason", ALL_TIME)) == ["taken_back"]


async def test_a_merged_order_is_neither_an_order_nor_a_cancellation(context):
    target_id, source_id = [await add_order(context, code, phone=PHONE) for code in ("watch", "strap")]
    assert (await read_report(context)).placed == 2
    async with context.pool.begin() as db:
        await merge_orders(db, context.settings, SYSTEM, target_id, {source_id: None})
    assert await read_report(context) == OrderMetrics(placed=1, waiting=1, units=2, worth=230_000)


async def test_a_test_order_is_in_no_report(context):
    await add_order(context, phone=context.settings.reviewer.phone)
    assert await read_report(context) == OrderMetrics()


async def test_a_call_that_is_undone_is_not_counted(context, db):
    with clock.freeze_time(TEST_START_TIME):
        operator, order = await add_operator(db), await add_order(context)
        for kind in ("no_answer", "busy"):
            await record_call(context, operator, order, kind)
        assert (await read_report(context)).calls == 2
        async with db.begin():
            await undo_last_call(db, context.settings, operator, order)
        assert (await read_report(context)).calls == 1
        await record_call(context, operator, order, "confirmed")
    assert (await read_report(context)).calls == 2


async def test_a_wait_on_a_boundary_belongs_to_the_lower_bucket(context, db):
    operator = await add_operator(db)
    for seconds in (0, 300, 301, 900, 901, 4 * 3600, 4 * 3600 + 1):
        with clock.freeze_time(TEST_START_TIME):
            order = await add_order(context)
        with clock.freeze_time(TEST_START_TIME + timedelta(seconds=seconds)):
            await record_call(context, operator, order, "confirmed")
    histogram = await read_report(context, read_call_wait_histogram)
    assert [bucket.order_count for bucket in histogram.buckets] == [2, 2, 1, 0, 1, 1, 0]
    assert (
        histogram.get_percentile(50),
        histogram.get_percentile(90),
        (await read_report(context)).called_promptly,
    ) == (15, 300, 4)


async def test_a_slow_transaction_is_counted_when_it_commits(context):
    slow_order_id = await add_order(context)
    async with context.pool.begin() as db:
        await confirm_order(db, SYSTEM, await lock_order(db, slow_order_id))
        await add_confirmed_order(context, "strap")
        assert (await read_report(context)).confirmed == 1
    assert (await read_report(context)).confirmed == 2


async def test_concurrent_readers_and_writers_count_each_order_once(context):
    await asyncio.gather(*(task for _ in range(4) for task in (add_confirmed_order(context), read_report(context))))
    assert {metrics.confirmed for metrics in await asyncio.gather(*(read_report(context) for _ in range(4)))} == {4}
    assert await run_consistency_checks(context.pool) == []


async def test_placement_enqueues_no_change_and_is_counted_with_or_without_the_worker(context, db):
    await add_order(context)
    assert await query_value(db, "SELECT count(*) FROM changed_orders") == 0
    assert (await read_report(context)).placed == 1
    await add_order(context)
    await run_jobs(context)
    assert (await read_report(context)).placed == 2


async def test_open_orders_are_counted_by_stage(context):
    await add_order(context)
    for _ in range(2):
        await add_confirmed_order(context)
    courier = await create_courier(context)
    delivered, *_ = [await add_dispatched_order(context, courier) for _ in range(4)]
    await run_on_locked_parcel(context, delivered, record_delivery)
    metrics = await read_report(context)
    assert (metrics.waiting, metrics.awaiting_dispatch, metrics.in_transit, metrics.in_progress) == (1, 2, 3, 6)


@pytest.mark.parametrize(
    "corrupting_sql",
    [
        "UPDATE report_sums SET confirmed = 5 WHERE dimension = 'region' AND days = 7",
        "DELETE FROM report_sums WHERE dimension = 'product'",
        "TRUNCATE counted_orders, report_sums",
        "UPDATE orders SET channel = 'web'; DELETE FROM changed_orders",
    ],
)
async def test_the_consistency_check_detects_corrupt_aggregates_and_a_rebuild_repairs_them(context, db, corrupting_sql):
    await add_confirmed_order(context)
    await run_jobs(context)
    await aggregation.update_aggregates(db)
    await execute_sql(db, corrupting_sql)
    assert {finding.partition(":")[0] for finding in await run_consistency_checks(context.pool)} == {"reports"}
    await aggregation.rebuild_aggregates(db)
    assert await run_consistency_checks(context.pool) == []
    assert (await read_report(context)).confirmed == 1


async def test_a_wait_counts_only_calling_hours(context, db):
    """Calls run from 09:00 to 20:00, and 8 March is closed."""
    operator = await add_operator(db)
    for placed, called in [
        ("03-02 23:00", "03-03 09:04"),
        ("03-02 19:50", "03-03 09:10"),
        ("03-07 21:00", "03-09 09:01"),
        ("03-03 06:00", "03-03 08:30"),
    ]:
        with clock.freeze_time(datetime.fromisoformat(f"2027-{placed}+05:00")):
            order = await add_order(context)
        with clock.freeze_time(datetime.fromisoformat(f"2027-{called}+05:00")):
            await record_call(context, operator, order, "confirmed")
    assert list((await read_report(context, read_call_wait_histogram)).order_counts) == [0, 1, 4, 20]
