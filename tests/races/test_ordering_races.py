"""Races on real connections. Each runs with its guard, and as a control without it, where it must fail."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from string.templatelib import Template

import pytest

from shop.core.actor import SYSTEM
from shop.core.errors import AppError, DomainError
from shop.db.connection import Connection
from shop.db.pool import ConnectionPool
from shop.db.statements import Statement
from shop.limits.quotas import Quota
from shop.ops.consistency import run_consistency_checks
from shop.orders.checkout import confirmation
from shop.orders.clients import identify_client
from shop.orders.placement import pipeline
from shop.orders.transitions import cancel_order, lock_order
from tests.support.factories import (
    PHONE,
    add_checkout,
    add_order,
    add_product,
    build_order_request,
    configure_shop,
    generate_phone,
    get_stock,
)
from tests.support.sql import execute_sql, query_row, query_value
from tests.support.waiting import wait_for_lock_waiters

TASK_COUNT = 20
NO_OP = Statement(t"SELECT")


@pytest.fixture(params=["guarded", "unguarded"])
def is_guarded(request):
    return request.param == "guarded"


@pytest.fixture
def run_race(context, monkeypatch):
    """Run each task on its own connection. A barrier delays every write until all tasks have read."""

    async def run_race(tasks):
        read_barrier, synchronized, write = asyncio.Barrier(len(tasks)), set(), Connection.execute_atomically

        async def write_after_barrier(db, *statements):
            if db not in synchronized:
                synchronized.add(db)
                await read_barrier.wait()
            await write(db, *statements)

        async def run_on_connection(run_task):
            async with pool.acquire() as db:
                try:
                    return await run_task(db)
                except AppError as error:
                    return error.code

        with monkeypatch.context() as patch:
            patch.setattr(Connection, "execute_atomically", write_after_barrier)
            async with ConnectionPool.open(context.config.database_url, size=len(tasks)) as pool:
                return await asyncio.gather(*map(run_on_connection, tasks))

    return run_race


async def create_confirmation_task(context, order, ip, is_optimistic=False):
    """Return a task that confirms a new checkout and returns the order id.

    With `is_optimistic` it tries the optimistic path first. Repeated runs alternate between the two paths.
    """
    checkout = await add_checkout(context, order)
    client, path_choices = identify_client(context, ip), cycle([is_optimistic, not is_optimistic])

    async def run_task(db):
        if next(path_choices):
            with suppress(DomainError):
                return await confirmation.confirm_checkout_optimistically(db, context.settings, checkout, client)
        return (await confirmation.confirm_checkout(db, context.settings, checkout, 1, "app", client)).order_id

    return run_task


async def create_tasks_for_distinct_clients(context, *items, phone=None):
    return [
        await create_confirmation_task(
            context,
            build_order_request(*items, phone=phone or generate_phone()),
            f"198.51.{index}.1",
            is_optimistic=index % 2,
        )
        for index in range(TASK_COUNT)
    ]


def remove_stock_condition(statement):
    parts = (
        part.replace("AND (on_hand IS NULL", "AND (true") if isinstance(part, str) else part for part in statement.query
    )
    return replace(statement, query=Template(*parts))


def count_outcomes(outcomes):
    return Counter("placed" if isinstance(outcome, int) else outcome for outcome in outcomes)


async def test_twenty_buyers_for_the_last_unit_make_one_order(context, db, run_race, is_guarded, monkeypatch):
    await add_product(context, stock=1)
    if not is_guarded:
        reserve = pipeline.build_reservation_statements
        monkeypatch.setattr(
            pipeline,
            "build_reservation_statements",
            lambda *args, **kwargs: map(remove_stock_condition, reserve(*args, **kwargs)),
        )
        await execute_sql(db, "DROP TRIGGER stock_not_oversold ON stock_levels")
    outcomes = count_outcomes(await run_race(await create_tasks_for_distinct_clients(context)))
    assert outcomes == ({"placed": 1, "out_of_stock": 19} if is_guarded else {"placed": 20})
    assert await get_stock(db, "watch") == (1, outcomes["placed"])


async def test_constraint_rejects_overselling_without_the_stock_guard(context, db):
    await add_product(context, stock=1)
    with pytest.raises(Exception, match="stock_not_oversold"):
        await execute_sql(db, "UPDATE stock_levels SET reserved = 2")


async def test_one_token_sent_twenty_times_is_one_order_and_twenty_successes(
    context, db, run_race, is_guarded, monkeypatch
):
    await add_product(context, stock=1)
    if not is_guarded:
        monkeypatch.setattr(confirmation, "build_checkout_completion_guard", lambda *_: NO_OP)
    outcomes = await run_race(
        [await create_confirmation_task(context, build_order_request(), "198.51.100.1")] * TASK_COUNT
    )
    assert (outcomes == [await query_value(db, "SELECT id FROM orders")] * TASK_COUNT) == is_guarded


async def test_twenty_orders_from_one_phone_for_one_product_make_one(context, run_race, is_guarded, monkeypatch):
    await add_product(context, stock=100)
    if not is_guarded:
        monkeypatch.setattr(pipeline, "build_phone_guard", lambda *_: NO_OP)
    outcomes = count_outcomes(await run_race(await create_tasks_for_distinct_clients(context, phone=PHONE)))
    assert outcomes == ({"placed": 1, "duplicate_order": 19} if is_guarded else {"placed": 20})


async def test_twenty_products_from_one_phone_make_three_orders(context, run_race):
    tasks = [
        await create_confirmation_task(
            context, build_order_request(await add_product(context, f"p{index}")), f"198.51.{index}.1", index % 2
        )
        for index in range(TASK_COUNT)
    ]
    assert count_outcomes(await run_race(tasks)) == {"placed": 3, "too_many_products": 17}


@pytest.mark.parametrize("quota", ["ai_orders_per_day", "orders_per_ip_per_hour", "orders_per_network_per_day"])
async def test_quota_of_five_admits_exactly_five(context, db, run_race, quota, is_guarded, monkeypatch):
    await add_product(context, stock=100)
    await configure_shop(context, **{"limits__orders_per_ip_per_hour": 100, f"limits__{quota}": 5})
    if not is_guarded:  # check without a lock, then increment
        consume = Quota.build_consume_statements
        monkeypatch.setattr(
            Quota,
            "build_consume_statements",
            lambda quota, error: [quota.build_capacity_guard(error), *consume(replace(quota, limit=1000), error)],
        )
    tasks = [
        await create_confirmation_task(context, build_order_request(phone=generate_phone()), "198.51.100.1", index % 2)
        for index in range(TASK_COUNT)
    ]
    assert (
        count_outcomes(await run_overlapping_race(db, run_race, tasks)) == {"placed": 5, "rate_limited": 15}
    ) == is_guarded


async def test_the_unconfirmed_value_limit_admits_exactly_five(context, db, run_race, is_guarded, monkeypatch):
    """With separate products and without the other quotas, only this limit's lock serializes the tasks."""
    await configure_shop(context, limits__unconfirmed_value_per_address=500_000)
    monkeypatch.setattr(pipeline, "_build_order_quota_statements", lambda *_: [])
    if not is_guarded:
        definition = await query_value(db, "SELECT pg_get_functiondef('add_unconfirmed_value'::regproc)")
        await execute_sql(db, definition.replace("pg_advisory_xact_lock(", "pg_advisory_xact_lock_shared("))
    products = [await add_product(context, f"p{index}") for index in range(TASK_COUNT)]
    tasks = [
        await create_confirmation_task(
            context, build_order_request(code, phone=generate_phone()), "198.51.100.1", is_optimistic=index % 2
        )
        for index, code in enumerate(products)
    ]
    # Every task blocks inside add_unconfirmed_value() before the first one commits.
    outcomes = count_outcomes(await run_overlapping_race(db, run_race, tasks, paused_at="INSERT ON tallies"))
    assert outcomes == ({"placed": 5, "rate_limited": 15} if is_guarded else {"placed": 20})


async def test_opposite_item_orders_do_not_deadlock(context, db, run_race, is_guarded, monkeypatch):
    first, second = await add_product(context, "first"), await add_product(context, "second")
    if not is_guarded:
        reserve = pipeline.build_reservation_statements

        def reserve_in_request_order(actor, order_id, current_units, target_units):
            return [
                statement
                for variant_id, units in target_units.items()
                for statement in reserve(actor, order_id, current_units={}, target_units={variant_id: units})
            ]

        monkeypatch.setattr(pipeline, "build_reservation_statements", reserve_in_request_order)
    requests = [
        build_order_request(first, second, phone=generate_phone()),
        build_order_request(second, first, phone=generate_phone()),
    ]
    outcomes = count_outcomes(
        await run_overlapping_race(
            db, run_race, [await create_confirmation_task(context, request, "198.51.100.1") for request in requests]
        )
    )
    assert outcomes == ({"placed": 2} if is_guarded else {"placed": 1, "unavailable": 1})


async def test_cancelling_twice_releases_stock_once(context, db, is_guarded):
    await add_product(context)
    order_id, _other_order_id = await add_order(context), await add_order(context)
    read_barrier = asyncio.Barrier(2)

    async def run_cancellation():
        async with context.pool.begin() as db:
            write = db.execute_atomically
            if is_guarded:
                order = await lock_order(db, order_id)
                await asyncio.sleep(0.1)
                return await cancel_order(db, context.settings, SYSTEM, order, "other")

            class BarrierConnection(Connection):
                async def execute_atomically(self, *statements):
                    await read_barrier.wait()
                    await write(*statements)

            order = await query_row(db, "SELECT * FROM orders WHERE id = $1", order_id)
            return await cancel_order(BarrierConnection(db.raw), context.settings, SYSTEM, order, "other")

    await asyncio.gather(run_cancellation(), run_cancellation(), return_exceptions=True)
    assert await get_stock(db, "watch") == (10, 1 if is_guarded else 0)
    assert (await run_consistency_checks(context.pool) == []) == is_guarded


async def run_overlapping_race(db, run_race, tasks, paused_at="UPDATE ON stock_levels"):
    """Block at the trigger event `paused_at` until every task is waiting for a lock in PostgreSQL."""
    await execute_sql(
        db,
        f"""SELECT pg_advisory_lock(1);
            CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
            CREATE TRIGGER pause BEFORE {paused_at} FOR EACH ROW EXECUTE FUNCTION pause()""",
    )
    race_task = asyncio.create_task(run_race(tasks))
    await wait_for_lock_waiters(db, len(tasks))
    await execute_sql(db, "SELECT pg_advisory_unlock(1)")
    return await race_task
