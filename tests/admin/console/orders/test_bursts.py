"""Listing a burst of orders from one IP address, and cancelling it as fake."""

import asyncio

import pytest
from playwright.async_api import expect

from shop.calls import bursts
from shop.calls.leases import find_lease_holder
from shop.calls.queue import claim_call
from shop.core import clock
from shop.ops.consistency import run_consistency_checks
from shop.orders.clients import get_daily_ai_quota
from shop.orders.editing.reopening import reopen_order
from shop.orders.transitions import read_order
from tests.support.callers import add_order_from
from tests.support.calls import add_operator, apply_edit, record_call
from tests.support.console import extract_form_values
from tests.support.factories import PHONE, add_order, add_product, configure_shop, get_stock
from tests.support.jobs import run_jobs
from tests.support.node_tools import find_accessibility_violations
from tests.support.sql import execute_sql, query_rows, query_value

IP = "198.51.100.7"
NOTICE = "Unconfirmed orders from this IP address"


@pytest.fixture(autouse=True)
async def products(context):
    for code in ("watch", "kettle", "lamp"):
        await add_product(context, code, stock=100)


async def add_burst(context, order_count, ip=IP, **options):
    return [await add_order_from(context, ip, **options) for _ in range(order_count)]


async def read_burst_form(client, order_id):
    """Return the form's action and its default values."""
    action = f"/admin/orders/{order_id}/cancel-burst"
    return action, extract_form_values(await client.get(f"/admin/orders/{order_id}"), action)


async def get_fake_ids(db):
    return {order_id for (order_id,) in await query_rows(db, "SELECT id FROM orders WHERE cancel_reason = 'fake'")}


async def test_an_operator_cancels_a_burst_from_the_call_screen(context, db, console_page):
    order_ids = await add_burst(context, 4, name="<b>Bot</b>")
    await add_order_from(context, "198.51.100.8")
    await run_jobs(context)
    page = await console_page("operator")
    await page.goto("/admin/calls")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text(f"{NOTICE}: 4, for 400")).to_be_visible()
    await page.get_by_role("button", name="Review these orders").click()
    await expect(page.locator("#burst").get_by_text("<b>Bot</b>")).to_have_count(4)
    assert await find_accessibility_violations(page) == []
    await page.locator(f"#burst [name=ids][value='{order_ids[3]}']").uncheck()
    await page.get_by_role("button", name="Cancel the selected as fake").click()
    await expect(page.get_by_text("Orders cancelled: 3 of 3.")).to_be_visible()

    assert page.url.endswith("/admin/calls")
    assert await get_fake_ids(db) == set(order_ids[:3])
    assert await find_lease_holder(db, (await read_order(db, order_ids[0])).phone) is None
    assert await get_stock(db, "watch") == (100, 2)
    assert await get_daily_ai_quota(context.settings.limits, clock.get_today()).get_usage(db) == 2
    assert await run_consistency_checks(context.pool) == []


async def test_a_stale_page_cancels_only_what_it_showed_and_is_still_unconfirmed(context, db, console):
    client, colleague = await console("operator"), await add_operator(db)
    untouched, unanswered, confirmed, edited = await add_burst(context, 4)
    action, values = await read_burst_form(client, untouched)
    await add_order_from(context, IP)
    await record_call(context, colleague, unanswered, "no_answer")
    await record_call(context, colleague, confirmed, "confirmed")
    await apply_edit(context, colleague, edited, address="Navoiy 1")
    response = await client.post(action, data=values)
    assert f"cancelled: 2 of 4. Changed meanwhile, and left as they are: {confirmed}, {edited}." in response.text
    assert await get_fake_ids(db) == {untouched, unanswered}


async def test_a_repeat_cancels_nothing_twice_and_skips_a_reopened_order(context, db, console):
    client = await console("operator")
    await add_order(context)
    order_ids = await add_burst(context, 3)
    action, values = await read_burst_form(client, order_ids[0])
    responses = await asyncio.gather(*(client.post(action, data=values) for _ in range(3)))
    assert [response.status_code for response in responses] == [200] * 3
    assert "Orders cancelled: 3 of 3." in (await client.post(action, data=values)).text
    assert await query_value(db, "SELECT count(*) FROM events WHERE code = 'order.cancelled'") == 3
    assert await get_daily_ai_quota(context.settings.limits, clock.get_today()).get_usage(db) == 1
    async with db.begin():
        await reopen_order(db, context.settings, client.member.actor, order_ids[1])
    await client.post(action, data=values)
    assert await get_fake_ids(db) == {order_ids[0], order_ids[2]}


async def test_only_orders_of_one_identifiable_shopper_are_a_burst(context, console):
    await configure_shop(context, ai__openai_ranges="203.0.113.0/24")
    client = await console("operator")

    async def has_burst_notice(order_ids):
        return NOTICE in (await client.get(f"/admin/orders/{order_ids[0]}")).text

    assert not await has_burst_notice([await add_order(context) for _ in range(3)])
    assert not await has_burst_notice(await add_burst(context, 3, ip="160.79.104.10"))
    assert not await has_burst_notice(await add_burst(context, 3, ip="203.0.113.10"))
    assert not await has_burst_notice([await add_order_from(context, "203.0.113.10", subject=name) for name in "abc"])
    assert await has_burst_notice(await add_burst(context, 2, ip="203.0.113.10", subject="d"))
    assert not await has_burst_notice(
        [await add_order_from(context, IP, code, phone=PHONE) for code in ("watch", "kettle")]
    )
    assert await has_burst_notice([await add_order_from(context, IP, "lamp", phone=PHONE)])


async def test_known_customers_and_colleagues_calls_are_not_preselected(context, db, console):
    await add_order(context, "kettle", phone=PHONE)
    await execute_sql(db, "UPDATE orders SET status = 'delivered'")
    await add_order_from(context, IP, phone=PHONE)
    unknown, on_call = await add_burst(context, 2)
    async with db.begin():
        await claim_call(db, await add_operator(db), on_call)
    _, values = await read_burst_form(await console("operator"), unknown)
    assert values["ids"] == [str(unknown)]


async def test_a_long_burst_is_cancelled_only_as_far_as_it_was_listed(context, db, console, monkeypatch):
    monkeypatch.setattr(bursts, "MAX_LISTED_ORDERS", 3)
    client, order_ids = await console("operator"), await add_burst(context, 5)
    assert "Listed: 3 of 5." in (await client.get(f"/admin/orders/{order_ids[4]}")).text
    action, values = await read_burst_form(client, order_ids[4])
    await client.post(action, data=values)
    assert await get_fake_ids(db) == {order_ids[4], *order_ids[:2]}


async def test_invalid_requests_cancel_nothing(context, db, console):
    client, dispatcher = await console("operator"), await console("dispatcher")
    order_ids, other_ids = await add_burst(context, 2), await add_burst(context, 2, ip="198.51.100.8")
    action, values = await read_burst_form(client, order_ids[0])
    assert (await dispatcher.post(action, data=values)).status_code == 403
    assert "Select at least one order." in (await client.post(action, data=values | {"ids": []})).text
    _, other_values = await read_burst_form(client, other_ids[0])
    assert "Orders cancelled: 0 of 2." in (await client.post(action, data=other_values)).text
    assert await get_fake_ids(db) == set()
