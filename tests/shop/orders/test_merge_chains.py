"""Limits and notes follow an order through any number of merges."""

from datetime import timedelta
from itertools import pairwise

import pytest

from shop.calls.undo import undo_last_call
from shop.core import clock
from shop.core.errors import DomainError
from shop.order_queries.timeline import read_timeline
from shop.orders.clients import get_daily_ai_quota
from shop.orders.editing.merging import merge_orders
from shop.orders.editing.notes import build_note_statements
from shop.orders.editing.reopening import reopen_order
from shop.orders.transitions import read_order
from tests.support.calls import add_operator, record_call
from tests.support.factories import PHONE, add_order, add_product, configure_shop


@pytest.fixture
async def operator(context, db):
    for code in ("watch", "kettle", "lamp", "iron"):
        await add_product(context, code)
    return await add_operator(db)


async def merge_chain(context, operator, *order_ids):
    """Merge each order into the next."""
    for source, target in pairwise(order_ids):
        async with context.pool.begin() as db:
            await merge_orders(db, context.settings, operator, target, {source: None})


async def test_a_chain_keeps_the_products_in_the_phones_limit_until_it_is_cancelled(context, operator, move_clock):
    last, middle = [await add_order(context, code, phone=PHONE) for code in ("watch", "kettle")]
    move_clock(timedelta(hours=25))
    await merge_chain(context, operator, await add_order(context, "lamp", phone=PHONE), middle, last)
    with pytest.raises(DomainError, match="already ordered"):
        await add_order(context, "lamp", phone=PHONE)
    await record_call(context, operator, last, "cancelled", reason="other")
    assert await add_order(context, "lamp", phone=PHONE)


async def test_a_chain_keeps_the_notes(context, db, operator):
    order_ids = [await add_order(context, code, phone=PHONE) for code in ("watch", "kettle", "lamp")]
    await db.execute_atomically(*build_note_statements(operator, order_ids[0], "Ring twice"))
    await merge_chain(context, operator, *order_ids)
    assert "Ring twice" in [entry.data.get("text") for entry in await read_timeline(db, order_ids[-1])]


@pytest.mark.parametrize("restore_order", [undo_last_call, reopen_order])
@pytest.mark.parametrize("last_channel", ["ai", "web"])
async def test_cancelling_as_fake_refunds_each_ai_order_to_its_own_daily_quota(
    context, db, operator, move_clock, restore_order, last_channel
):
    await configure_shop(context, limits__products_per_phone=4)
    days = [clock.get_today(), clock.get_today() + timedelta(days=1)]

    async def get_used_units():
        return [await get_daily_ai_quota(context.settings.limits, day).get_usage(db) for day in days]

    await add_order(context)
    order_ids = [await add_order(context, code, phone=PHONE) for code in ("watch", "kettle")]
    move_clock(timedelta(days=1))
    await add_order(context)
    order_ids.append(await add_order(context, "lamp", phone=PHONE, channel="web"))
    order_ids.append(await add_order(context, "iron", phone=PHONE, channel=last_channel))
    await merge_chain(context, operator, *order_ids)
    expected_units = [3, 2 if last_channel == "ai" else 1]
    assert await get_used_units() == expected_units

    await record_call(context, operator, order_ids[-1], "cancelled", reason="fake")
    assert await get_used_units() == [1, 1]
    async with db.begin():
        await restore_order(db, context.settings, operator, order_ids[-1])
    assert await get_used_units() == expected_units


async def test_merged_fake_reopens_only_if_the_quota_has_capacity_for_all_its_orders(context, db, operator):
    await configure_shop(context, limits__ai_orders_per_day=2)
    source, target = [await add_order(context, code, phone=PHONE) for code in ("watch", "kettle")]
    await merge_chain(context, operator, source, target)
    await record_call(context, operator, target, "cancelled", reason="fake")
    await add_order(context)
    with pytest.raises(DomainError, match="for that day is full"):
        async with db.begin():
            await reopen_order(db, context.settings, operator, target)
    assert (await read_order(db, target)).status == "cancelled"
    assert await get_daily_ai_quota(context.settings.limits, clock.get_today()).get_usage(db) == 1
