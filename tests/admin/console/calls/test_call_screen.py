from datetime import timedelta

import pytest
from playwright.async_api import expect

from shop.calls.queue import claim_call
from shop.core import clock
from shop.ops.consistency import run_consistency_checks
from shop.orders.lines import read_lines
from shop.orders.transitions import read_order
from tests.support.calls import add_operator, apply_edit, record_call, simulate_failed_delivery
from tests.support.factories import PHONE, add_order, add_product, configure_shop
from tests.support.jobs import run_jobs
from tests.support.node_tools import find_accessibility_violations
from tests.support.sql import query_value

LAPTOP_VIEWPORT = {"width": 1366, "height": 657}


@pytest.fixture(autouse=True)
async def products(context):
    await add_product(context, stock=100)
    await add_product(
        context, "kettle", variants=[("small", "Size: 1 l", 150_000, 5), ("big", "Size: 2 l", 190_000, 5)]
    )


async def press_and_navigate(page, *keys):
    """Press `keys` in order, and wait for the navigation that the last one triggers."""
    async with page.expect_navigation():
        for key in keys:
            await page.keyboard.press(key)


async def open_first_call(context, console_page):
    await run_jobs(context)
    page = await console_page("operator", viewport=LAPTOP_VIEWPORT)
    await page.goto("/admin/calls")
    await press_and_navigate(page, "Enter")
    return page


async def test_an_operator_handles_ten_orders_by_keyboard_alone(context, db, console_page):
    orders = [await add_order(context, address="" if index == 3 else "Navoiy 1") for index in range(10)]
    page = await open_first_call(context, console_page)
    for _ in range(3):
        await press_and_navigate(page, "c")
    await expect(page.get_by_label("Address")).to_be_focused()
    await press_and_navigate(page, "n", "Alt+q")  # a shortcut key typed into the field is not saved as the address
    await press_and_navigate(page, "Enter")
    await expect(page.get_by_label("Address")).to_have_value("")
    await page.keyboard.type("Bunyodkor 7")
    await press_and_navigate(page, "Enter", "c")
    await press_and_navigate(page, "f")
    await press_and_navigate(page, "u")
    for keys in (["n"], ["b"], ["l", "m", "2"], ["x", "2"], ["w"], ["f"]):
        await press_and_navigate(page, *keys)
    await expect(page.get_by_text("Everybody has been called")).to_be_visible()

    rows = [await read_order(db, order_id) for order_id in orders]
    assert [order.cancel_reason or order.status for order in rows] == [
        *["confirmed"] * 4,
        *["received"] * 3,
        *["too_expensive", "wrong_number", "fake"],
    ]
    assert rows[3].address == "Bunyodkor 7"
    assert await query_value(db, "SELECT promised_by FROM call_tasks WHERE order_id = $1", orders[6]) == page.member.id
    assert await run_consistency_checks(context.pool) == []


async def test_items_are_merged_and_changed_during_the_call_and_the_total_updates(context, db, console_page):
    await configure_shop(context, calls__script="Assalomu alaykum! " * 80)
    order_id = await add_order(context, "watch", phone=PHONE, name="<b>Ali</b>")
    await add_order(context, ("kettle", "small", 1), phone=PHONE)
    page = await open_first_call(context, console_page)
    total = page.locator("[data-amount=total_to_pay]")
    await expect(page.get_by_role("heading", name="<b>Ali</b>")).to_be_visible()
    assert await page.evaluate("document.documentElement.scrollHeight") == LAPTOP_VIEWPORT["height"]
    assert await find_accessibility_violations(page) == []

    await press_and_navigate(page, "m")
    await expect(total).to_have_text("280 000 UZS")
    await page.set_viewport_size(LAPTOP_VIEWPORT | {"height": 560})
    await expect(total).to_be_in_viewport()
    await page.get_by_label("Remove: Kettle").click()
    await expect(total).to_have_text("130 000 UZS")
    await page.keyboard.press("i")
    await page.keyboard.type("kettle")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Variant: Kettle")).to_be_focused()
    await page.keyboard.press("ArrowDown")
    await page.get_by_label("Discount").fill("50%")
    await expect(page.get_by_text("at most 10%")).to_be_visible()
    await page.get_by_label("Discount").fill("10%")
    await expect(total).to_have_text("291 000 UZS")
    await press_and_navigate(page, "Control+Enter")

    order = await read_order(db, order_id)
    assert (order.status, order.total_to_pay) == ("confirmed", 291_000)
    assert [line.sku for line in await read_lines(db, order_id)] == ["watch", "big"]


async def test_a_stale_tab_preserves_input_and_cannot_reopen_a_cancelled_order(context, db, console_page):
    order_id = await add_order(context)
    page = await open_first_call(context, console_page)
    await page.get_by_label("Landmark").fill("Blue gate")
    await page.get_by_label("Note for staff").fill("After six")
    await apply_edit(context, await add_operator(db), order_id, address="Moved 2")
    await press_and_navigate(page, "Alt+c")
    await expect(page.get_by_text("Someone else changed this")).to_be_visible()
    await expect(page.get_by_label("Address")).to_have_value("Moved 2")

    await record_call(context, page.member.actor, order_id, "cancelled", reason="other")
    await press_and_navigate(page, "c")
    await expect(page.get_by_text("is now “Cancelled”")).to_be_visible()
    await expect(page.get_by_label("Landmark")).to_have_value("Blue gate")
    await expect(page.get_by_label("Note for staff")).to_have_value("After six")
    assert (await read_order(db, order_id)).status == "cancelled"


async def test_input_survives_a_takeover_and_leaving_asks_for_confirmation(context, db, console_page):
    order_id = await add_order(context)
    await add_order(context)
    page = await open_first_call(context, console_page)
    await page.get_by_label("Landmark").fill("Blue gate")
    async with db.begin():
        await claim_call(db, await add_operator(db), order_id, take_over=True)
    await press_and_navigate(page, "Alt+c")
    async with page.expect_navigation():
        await page.get_by_role("button", name="Take the call over").click()
    await press_and_navigate(page, "c")
    order = await read_order(db, order_id)
    assert (order.status, order.landmark) == ("confirmed", "Blue gate")

    await page.get_by_label("Landmark").fill("Red gate")
    page.on("dialog", lambda dialog: dialog.dismiss())
    async with page.expect_event("dialog") as dialog_info:
        await page.keyboard.press("Alt+u")
    assert (await dialog_info.value).type == "beforeunload"


async def test_a_failed_delivery_gets_a_new_day_or_is_declined(context, db, console_page):
    operator, orders = await add_operator(db), [await add_order(context), await add_order(context)]
    for order_id in orders:
        await simulate_failed_delivery(context, operator, order_id)
        await run_jobs(context)
    page = await open_first_call(context, console_page)
    await expect(page.get_by_text("Nobody was at the address")).to_be_visible()
    await press_and_navigate(page, "c")
    await expect(page.get_by_label("Delivery day")).to_be_focused()
    await press_and_navigate(page, "Alt+1", "c")
    assert (await read_order(db, orders[0])).delivery_day == clock.get_today() + timedelta(days=1)
    await press_and_navigate(page, "x", "1")
    await run_jobs(context)
    assert [(await read_order(db, order_id)).status for order_id in orders] == ["with_courier", "returned"]
    assert await run_consistency_checks(context.pool) == []


async def test_on_mobile_the_call_opens_at_the_dial_button_and_is_confirmed_by_touch(context, db, console_page):
    order_id = await add_order(context, address="")
    await run_jobs(context)
    page = await console_page("operator", viewport={"width": 360, "height": 640}, has_touch=True)
    await page.goto("/admin/calls")
    await page.get_by_role("button", name="Next call").tap()
    await expect(page.locator("a[href^='tel:']")).to_be_in_viewport()
    await page.wait_for_load_state()
    assert await page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 360]
    await page.get_by_role("button", name="Confirm").tap()
    await expect(page.get_by_text("Enter the address before confirming")).to_be_in_viewport()
    await page.get_by_label("Address").fill("Bunyodkor 7")
    await page.get_by_role("button", name="Confirm").tap()
    await expect(page.get_by_text("Everybody has been called")).to_be_visible()
    assert (await read_order(db, order_id)).status == "confirmed"
