"""Periodic jobs on orders, checkouts and test orders."""

from datetime import datetime, timedelta

import pytest

from shop.calls.leases import acquire_phone_lease
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.order_queries.order_expiry import cancel_unconfirmed_orders
from shop.orders import jobs, reviewer_orders
from shop.orders.checkout import store
from shop.orders.public_status import read_public_status
from shop.orders.transitions import confirm_order, lock_order
from tests.support.calls import add_operator, record_call
from tests.support.factories import (
    PHONE,
    add_checkout,
    add_order,
    add_product,
    build_order_request,
    configure_shop,
    get_stock,
)
from tests.support.sql import execute_sql, query_rows, query_value

REVIEWER_PHONE = "+998000000001"


@pytest.fixture(autouse=True)
async def add_default_product(context):
    await add_product(context)


def freeze_local_time(text):
    return clock.freeze_time(datetime.fromisoformat(text).replace(tzinfo=clock.TASHKENT))


@pytest.mark.parametrize(
    ("placed_at", "before_expiry", "expires_at"),
    [
        ("2027-03-01 15:00", "2027-03-04 14:59", "2027-03-04 15:00"),
        ("2027-03-05 15:00", "2027-03-10 14:59", "2027-03-10 15:00"),  # over a Sunday and the 8th of March
        ("2027-03-07 15:00", "2027-03-11 23:00", "2027-03-12 00:00"),  # placed on a day off
    ],
)
async def test_unconfirmed_order_expires_after_three_working_days(context, db, placed_at, before_expiry, expires_at):
    await configure_shop(context, calls__closed_weekdays="sun")
    with freeze_local_time(placed_at):
        unconfirmed_id, confirmed_id = await add_order(context), await add_order(context)
        async with db.begin() as transaction:
            await confirm_order(transaction, SYSTEM, await lock_order(transaction, confirmed_id))
    with freeze_local_time(before_expiry):
        await cancel_unconfirmed_orders(context)
    assert await get_stock(db, "watch") == (10, 2)
    with freeze_local_time(expires_at):
        await cancel_unconfirmed_orders(context)
    assert await get_stock(db, "watch") == (10, 1)
    assert await query_value(db, "SELECT cancel_reason FROM orders WHERE id = $1", unconfirmed_id) == "expired"


async def test_an_order_does_not_expire_before_its_promised_callback_or_during_a_call(context, db):
    operator = await add_operator(db)
    with freeze_local_time("2027-02-01 15:00"):
        callback_id, leased_id = await add_order(context), await add_order(context, phone=PHONE)
        await record_call(context, operator, callback_id, "callback", at=clock.get_now() + timedelta(days=7))
    for timestamp, expected_ids in [
        ("2027-02-08 15:00", {callback_id, leased_id}),
        ("2027-02-11 14:59", {callback_id}),
        ("2027-02-11 15:01", set()),
    ]:
        with freeze_local_time(timestamp):
            if leased_id in expected_ids:
                await acquire_phone_lease(db, operator, PHONE)
            await cancel_unconfirmed_orders(context)
        assert {
            order_id for (order_id,) in await query_rows(db, "SELECT id FROM orders WHERE status = 'received'")
        } == expected_ids


async def test_only_long_expired_checkouts_are_purged(context, db, move_clock):
    await add_checkout(context, build_order_request())
    used = await add_checkout(context, build_order_request())
    await execute_sql(db, "UPDATE checkouts SET order_id = 10000000 WHERE id = $1", used.id)
    move_clock(timedelta(hours=3))
    fresh = await add_checkout(context, build_order_request())
    await jobs.purge_expired_rows(context)
    assert {row.id for row in await query_rows(db, "SELECT id FROM checkouts")} == {used.id, fresh.id}


async def test_open_checkouts_beyond_the_maximum_are_purged_oldest_first(context, db, monkeypatch):
    monkeypatch.setattr(store, "MAX_OPEN_CHECKOUTS", 2)
    checkout_ids = [(await add_checkout(context, build_order_request())).id for _ in range(5)]
    await jobs.purge_expired_rows(context)
    assert {row.id for row in await query_rows(db, "SELECT id FROM checkouts")} == set(checkout_ids[3:])


async def test_reviewer_order_advances_through_its_statuses(context, db, move_clock):
    order_id, statuses = await add_order(context, phone=REVIEWER_PHONE), []
    for _ in range(5):
        await jobs.maintain_test_orders(context)
        statuses.append((await read_public_status(db, order_id)).status)
        move_clock(reviewer_orders.STATUS_INTERVAL)
    assert statuses == ["received", "confirmed", "with_courier", "delivered", "delivered"]
    assert all(step.at for step in (await read_public_status(db, order_id)).build_timeline())


async def test_reviewer_orders_are_pruned_by_count_and_age(context, db, move_clock, monkeypatch):
    monkeypatch.setattr(reviewer_orders, "MAX_TEST_ORDERS", 2)
    order_ids = [await add_order(context, phone=REVIEWER_PHONE) for _ in range(3)]
    await jobs.maintain_test_orders(context)
    assert {row.id for row in await query_rows(db, "SELECT id FROM test_orders")} == set(order_ids[1:])
    move_clock(timedelta(days=31))
    await jobs.maintain_test_orders(context)
    assert await query_value(db, "SELECT count(*) FROM test_orders") == 0
