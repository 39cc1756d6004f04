"""Editing, reopening and staff entry of orders."""

from datetime import timedelta
from unittest.mock import AsyncMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core import clock
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError, ServiceUnavailableError
from shop.core.money import format_thousands
from shop.customers.blocklist import block_phone, unblock_phone
from shop.ops.consistency import run_consistency_checks
from shop.order_queries.timeline import read_timeline
from shop.orders.editing.edit import EditRequest, parse_discount
from shop.orders.editing.phone_limits import OverrideReasonRequiredError
from shop.orders.editing.reopening import reopen_order
from shop.orders.lines import read_lines
from shop.orders.models import RequestedItem
from shop.orders.placement.staff_entry import place_staff_order
from shop.orders.rules import build_rate_limit_error
from shop.orders.transitions import read_order
from tests.support.calls import add_operator, apply_edit, record_call, simulate_failed_delivery
from tests.support.factories import PHONE, add_order, add_product, configure_shop, get_stock
from tests.support.sql import execute_sql, query_value

WATCH, SMALL, LARGE = ("watch", "watch"), ("dress", "dress-s"), ("dress", "dress-l")


@pytest.fixture
async def operator(context, db):
    await add_product(context)
    sizes = [("dress-s", "Size: S", 200_000, 3), ("dress-l", "Size: L", 220_000, 2)]
    await add_product(context, "dress", variants=sizes)
    return await add_operator(db)


async def run_reopen(context, operator, order_id, **options):
    async with context.pool.begin() as db:
        await reopen_order(db, context.settings, operator, order_id, **options)


async def test_fixing_an_address_after_a_price_rise_keeps_the_total(context, db, operator):
    order_id = await add_order(context)
    await execute_sql(db, "UPDATE variants SET price = price * 2")
    await configure_shop(context, delivery__fee=50_000)
    await apply_edit(
        context, operator, order_id, address="Navoiy 12", region="UZ-TK", items=[RequestedItem(*WATCH)], discount="0"
    )
    order = await read_order(db, order_id)
    assert (order.address, order.total_to_pay, order.version) == ("Navoiy 12", 130_000, 2)
    assert not await apply_edit(context, operator, order_id, address=" Navoiy  12 ")
    with pytest.raises(ConcurrentUpdateError):
        await apply_edit(context, operator, order_id, expected_version=1, address="Elsewhere")


async def test_stock_and_total_follow_the_items_and_old_lines_keep_their_price(context, db, operator):
    order_id = await add_order(context, "watch", (*SMALL, 1))
    await execute_sql(db, "UPDATE variants SET price = price + 1000")
    await apply_edit(
        context,
        operator,
        order_id,
        items=[RequestedItem(*WATCH, 2), RequestedItem(*LARGE, 2), RequestedItem(*SMALL, 0)],
    )
    lines = [(line.sku, line.price, line.quantity) for line in await read_lines(db, order_id)]
    assert lines == [("watch", 100_000, 2), ("dress-l", 221_000, 2)]
    assert (await read_order(db, order_id)).total_to_pay == 672_000
    assert [await get_stock(db, sku) for sku in ("watch", "dress-s", "dress-l")] == [(10, 2), (3, 0), (2, 2)]
    with pytest.raises(DomainError, match="Only 2 left"):
        await apply_edit(context, operator, order_id, items=[RequestedItem(*LARGE, 3)])
    with pytest.raises(DomainError, match="at least one item"):
        await apply_edit(context, operator, order_id, items=[RequestedItem(*LARGE, 0)])
    assert await run_consistency_checks(context.pool) == []


async def test_archived_line_quantity_may_decrease_but_not_increase(context, db, operator):
    order_id = await add_order(context, (*WATCH, 3))
    await execute_sql(db, "UPDATE variants SET status = 'archived'")
    await apply_edit(context, operator, order_id, items=[RequestedItem(*WATCH, 2)])
    with pytest.raises(DomainError, match="not on sale"):
        await apply_edit(context, operator, order_id, items=[RequestedItem(*WATCH, 3)])


async def test_the_fee_follows_the_region_and_the_free_threshold(context, db, operator):
    await configure_shop(context, delivery__free_from=300_000, delivery__regions={"UZ-XO": {"fee": 45_000}})
    order_id, fees = await add_order(context), []
    for change in ({"region": "UZ-XO"}, {"items": [RequestedItem(*WATCH, 3)]}, {"items": [RequestedItem(*WATCH, 2)]}):
        await apply_edit(context, operator, order_id, **change)
        fees.append((await read_order(db, order_id)).delivery_fee)
    assert fees == [45_000, 0, 45_000]


async def test_a_discount_stays_within_the_limit_when_goods_are_removed(context, db, operator):
    order_id = await add_order(context, (*WATCH, 2))
    await apply_edit(context, operator, order_id, discount="10%")
    assert (await read_order(db, order_id)).total_to_pay == 210_000
    for change in ({"discount": "20 001"}, {"items": [RequestedItem(*WATCH, 1)]}, {"discount": "-5"}):
        with pytest.raises(InvalidArgumentError, match="discount"):
            await apply_edit(context, operator, order_id, **change)


@given(st.integers(0, 10**11), st.sampled_from([" ", ".", ",", "", "\xa0"]))
def test_discount_parses_with_any_thousands_separator(amount, separator):
    assert parse_discount(format_thousands(amount).replace(" ", separator), 0) == amount


async def test_exceeding_a_phone_limit_requires_a_logged_reason(context, db, operator):
    await add_order(context, (*SMALL, 1), phone=PHONE)
    order_id = await add_order(context, "watch", phone=PHONE)
    for items in ([RequestedItem(*WATCH, 6)], [RequestedItem(*WATCH), RequestedItem(*LARGE)]):
        with pytest.raises(OverrideReasonRequiredError):
            await apply_edit(context, operator, order_id, items=items, past_limit=" ")
    await apply_edit(context, operator, order_id, items=[RequestedItem(*WATCH, 7)], past_limit="For a wedding")
    await apply_edit(context, operator, order_id, items=[RequestedItem(*WATCH, 6)])
    timeline = {entry.code: entry for entry in await read_timeline(db, order_id)}
    assert "order.limit_passed" in timeline
    assert (timeline["note.past_limit"].data["text"], timeline["note.past_limit"].actor_name) == (
        "For a wedding",
        "aziza",
    )


async def test_only_delivery_details_can_change_after_dispatch(context, db, operator):
    order_id = await add_order(context)
    await simulate_failed_delivery(context, operator, order_id)
    await apply_edit(context, operator, order_id, landmark="Blue gate", second_phone="8 93 765 43 21")
    assert (await read_order(db, order_id)).second_phone == "+998937654321"
    for change in ({"items": [RequestedItem(*WATCH, 2)]}, {"discount": "1%"}, {"region": "UZ-XO"}, {"address": ""}):
        with pytest.raises(DomainError):
            await apply_edit(context, operator, order_id, **change)
    with pytest.raises(InvalidArgumentError, match="from today"):
        await apply_edit(context, operator, order_id, delivery_day=f"{clock.get_today() - timedelta(days=1)}")


async def test_a_cancelled_order_reopens_only_if_stock_and_limits_allow(context, db, operator):
    await configure_shop(context, limits__ai_orders_per_day=1)
    order_id = await add_order(context, (*LARGE, 2), phone=PHONE)
    await record_call(context, operator, order_id, "cancelled", reason="fake")
    competing_id = await add_order(context, (*LARGE, 1), channel="web")
    with pytest.raises(DomainError, match="Only 1 left"):
        await run_reopen(context, operator, order_id)
    await record_call(context, operator, competing_id, "cancelled", reason="other")

    duplicate_id = await add_order(context, (*SMALL, 1), phone=PHONE)
    with pytest.raises(DomainError, match="AI orders for that day"):
        await run_reopen(context, operator, order_id, override_reason="Wants both")
    await configure_shop(context, limits__ai_orders_per_day=2)
    with pytest.raises(OverrideReasonRequiredError):
        await run_reopen(context, operator, order_id)
    await record_call(context, operator, duplicate_id, "cancelled", reason="duplicate")
    await run_reopen(context, operator, order_id)
    assert await get_stock(db, "dress-l") == (2, 2)
    with pytest.raises(DomainError, match="already ordered"):
        await add_order(context, (*SMALL, 1), phone=PHONE, channel="web")


async def test_staff_order_shares_the_limits_and_is_idempotent(context, db, operator):
    async def submit_form(key, override_reason=""):
        details = {"customer_name": "Али", "region": "UZ-SA", "address": "Registon 1", "landmark": "Bozor"}
        edit = EditRequest(details, [RequestedItem(*WATCH)], "5%", override_reason)
        return await place_staff_order(
            db, context.settings, operator, "90 123 45 67", edit, "ru", form_key=key, is_confirmed=True
        )

    await add_order(context, phone=PHONE)
    with pytest.raises(OverrideReasonRequiredError, match="already ordered"):
        await submit_form("one")
    order_id = await submit_form("one", "A gift")
    assert await submit_form("one", "A gift") == order_id
    order = await read_order(db, order_id)
    assert (order.status, order.channel, order.confirmed_via) == ("confirmed", "phone", "staff")
    assert (order.landmark, order.total_to_pay) == ("Bozor", 125_000)


async def test_blocked_phone_gets_the_generic_rate_limit_error(context, db, operator):
    await block_phone(db, operator, PHONE, "Rude to couriers")
    with pytest.raises(DomainError) as raised:
        await add_order(context, phone=PHONE)
    assert (raised.value.code, str(raised.value)) == (build_rate_limit_error().code, str(build_rate_limit_error()))
    await unblock_phone(db, operator, PHONE)
    assert await add_order(context, phone=PHONE)


async def test_resubmitting_completes_an_interrupted_staff_order(context, db, operator, monkeypatch):
    async def submit_form():
        edit = EditRequest(
            {"customer_name": "Ali", "region": "UZ-SA", "address": "Bozor"}, [RequestedItem(*WATCH)], "5%"
        )
        return await place_staff_order(
            db, context.settings, operator, PHONE, edit, "uz", form_key="one", is_confirmed=True
        )

    monkeypatch.setattr(
        "shop.orders.placement.staff_entry.confirm_order", AsyncMock(side_effect=ServiceUnavailableError)
    )
    with pytest.raises(ServiceUnavailableError):
        await submit_form()
    monkeypatch.undo()
    order = await read_order(db, await submit_form())
    assert (order.status, order.total_to_pay) == ("confirmed", 125_000)
    assert await query_value(db, "SELECT count(*) FROM orders") == 1
