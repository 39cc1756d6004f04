import json
from datetime import timedelta

import pytest
from playwright.async_api import expect

from tests.mcp_channel.view.steps import (
    CONFIRM_LABEL,
    count_orders,
    expect_text,
    fill_form,
    open_product,
    open_search,
    start_order_as_assistant,
)
from tests.support.chat import TOKEN, build_order_arguments
from tests.support.factories import configure_shop
from tests.support.sql import execute_sql, query_row, query_value
from tests.support.waiting import wait_until


@pytest.mark.parametrize("loading", ["srcdoc", "write"])
async def test_a_shopper_goes_from_search_to_variant_to_a_confirmed_order(host, db, loading):
    await open_search(host, loading=loading)
    await open_product(host, "Shirt")
    await host.get_button("Order now").click()
    await expect_text(host, "Choose a variant first")
    await host.view.get_by_role("radio", name="Sold out").check()
    await expect(host.get_button("Sold out")).to_be_disabled()
    await host.view.get_by_role("radio", name="Blue").check()
    await host.view.get_by_role("radio", name="Only 2 left").check()
    await host.get_button("Order now").click()
    await fill_form(host)

    await expect(host.view.locator(".total")).to_contain_text("195 000 UZS")
    await expect_text(host, "refuse at the door")
    assert (await host.wait_for_snapshot("s.screen === 'review'"))["basket"]["status"] == "not ordered"
    assert await count_orders(db) == 0
    await host.get_button(CONFIRM_LABEL).click()

    await expect_text(host, "Your order is placed")
    order = await query_row(db, "SELECT * FROM orders")
    assert (order.phone, order.region, order.confirmed_via) == ("+998901234567", "UZ-SA", "app")
    assert await query_value(db, "SELECT sku FROM order_lines") == "shirt-blue-l"
    note = (await host.wait_for_snapshot("s.order"))["note"]
    assert f"Order {order.id} was placed: do not place this order again" in note
    shared_state = json.dumps([await host.get_log("snapshots"), await host.page.evaluate("chat.viewState")])
    for secret in (
        host.get_call_arguments("place_order")[0]["confirmation_token"],
        "1234567",
        "123 45",
        "Registon",
        "Dilnoza",
    ):
        assert secret not in shared_state

    await host.get_button("Track the order").click()
    await expect(host.view.locator(".timeline li")).to_have_count(4)


async def test_the_basket_holds_three_products_and_no_more_units_than_there_are(host):
    await open_search(host)
    for name in ("Shirt", "Mug", "Kettle", "Watch"):
        await open_product(host, name)
        if name == "Shirt":
            await host.view.get_by_role("radio", name="Only 4 left").check()
        await host.get_button("Add to basket").click()
        if name == "Watch":
            await expect_text(host, "up to 3 different products")
        await host.get_button("Back").click()

    await host.get_button("Basket: 3").click()
    increment_button = host.view.get_by_role("group", name="Shirt").get_by_role("button", name="One more")
    for _ in range(3):
        await increment_button.click()
    await host.get_button("Remove Mug").click()

    await expect(increment_button).to_be_disabled()
    await expect(host.view.locator(".total")).to_contain_text("850 000 UZS")


async def test_errors_appear_beside_their_fields_and_the_test_number_places_a_test_order(host, db):
    await host.simulate_tool_call("get_product", {"product_id": "mug", "language": "en"})
    await host.get_button("Order now").click()

    await host.get_button("Review the order").click()
    await expect(host.view.get_by_label("Your name")).to_have_accessible_description("Enter your name.")
    await fill_form(host, phone="71 123 45 67")
    await expect(host.view.get_by_label("Phone")).to_have_attribute("aria-invalid", "true")
    await expect(host.view.get_by_label("Address")).to_have_value("Registon 5")
    await fill_form(host, phone="+998 00 000 00 01")
    await host.get_button(CONFIRM_LABEL).click()

    await expect(host.get_heading("Test order")).to_be_visible()
    assert await count_orders(db) == 0


async def test_an_order_that_the_assistant_started_can_be_edited(host, db):
    _, started = await start_order_as_assistant(host)

    await host.get_button("Change the delivery details").click()
    await host.view.get_by_label("Address").fill("Navoiy 12")
    await host.get_button("Review the order").click()
    await host.get_button(CONFIRM_LABEL).click()

    done = await host.wait_for_snapshot("s.order")
    assert done["order"]["checkout_id"] == started["structuredContent"]["checkout_id"]
    assert await query_value(db, "SELECT address FROM orders") == "Navoiy 12"


async def test_the_assistants_mistake_opens_the_form_on_that_field(host):
    await host.simulate_tool_call("place_order", build_order_arguments(region="Tashkent", language="en"))

    await expect(host.view.get_by_label("Region")).to_have_attribute("aria-invalid", "true")
    await host.view.get_by_label("Region").select_option("UZ-TO")
    await host.get_button("Review the order").click()

    await expect(host.view.locator(".total")).to_contain_text("430 000 UZS")


async def test_a_variant_that_the_assistant_left_out_is_asked_of_the_shopper(host):
    await host.simulate_tool_call("place_order", build_order_arguments("shirt", "mug", language="en"))

    await host.view.get_by_role("radio", name="Only 4 left").check()
    await host.get_button("Order now").click()
    await host.get_button("Check out").click()
    await host.get_button("Review the order").click()

    await expect(host.view.locator(".total")).to_contain_text("220 000 UZS")


async def test_a_double_click_sends_one_order(host, db):
    await start_order_as_assistant(host)

    await host.get_button(CONFIRM_LABEL).evaluate("(button) => { button.click(); button.click() }")

    await expect_text(host, "Your order is placed")
    assert (len(host.get_call_arguments("place_order")), await count_orders(db)) == (1, 1)


@pytest.mark.parametrize("recovery_tool", ["place_order", "get_order_status"])
async def test_a_confirmation_with_a_lost_result_yields_one_order_by_retry_or_polling(host, db, recovery_tool):
    await start_order_as_assistant(host)
    working_tools = set()

    async def drop_result(name, arguments):
        result = await host.shop.call(name, arguments)
        if name in working_tools:
            return result
        return {"isError": True, "content": [{"type": "text", "text": "Connection lost."}]}

    host.relay = drop_result
    await host.get_button(CONFIRM_LABEL).click()
    await expect_text(host, "Connection lost. Tap again")
    await host.wait_for_snapshot("s.note?.includes('outcome is not known')")
    working_tools.add(recovery_tool)
    await (
        host.get_button(CONFIRM_LABEL).click() if recovery_tool == "place_order" else host.page.clock.fast_forward(3000)
    )

    await expect_text(host, "Your order is placed")
    assert await count_orders(db) == 1


async def test_a_new_price_is_shown_and_needs_a_new_confirmation(host, db):
    await start_order_as_assistant(host)
    await execute_sql(db, "UPDATE variants SET price = 450000 WHERE sku = 'watch'")

    await host.get_button(CONFIRM_LABEL).click()
    await expect_text(host, "The total changed from 430 000 UZS to 480 000 UZS")
    assert await count_orders(db) == 0
    await host.get_button(CONFIRM_LABEL).click()

    await expect_text(host, "Your order is placed")
    assert await query_value(db, "SELECT total_to_pay FROM orders") == 480_000


@pytest.mark.parametrize("purged", [False, True])
async def test_an_expired_checkout_is_renewed_with_the_same_fields(host, db, move_clock, purged):
    await start_order_as_assistant(host, address="Registon 5")
    move_clock(timedelta(minutes=31))
    if purged:
        await execute_sql(db, "DELETE FROM checkouts")

    await host.get_button(CONFIRM_LABEL).click()
    await expect_text(host, "has been renewed")
    await host.get_button(CONFIRM_LABEL).click()

    await expect_text(host, "Your order is placed")
    assert await query_value(db, "SELECT address FROM orders") == "Registon 5"


async def test_a_rejected_confirmation_shows_the_reason(host, context, chat, db):
    await start_order_as_assistant(host)
    await configure_shop(context, ai__paused=True)

    async def is_paused():
        return not (await chat.call("store_info"))["accepting_orders"]

    await wait_until(is_paused)
    await host.get_button(CONFIRM_LABEL).click()

    await expect_text(host, "not taking orders")
    assert await count_orders(db) == 0


@pytest.mark.parametrize("can_open_links", [True, False])
async def test_without_the_token_the_shops_page_confirms_and_the_view_follows(host, chat, db, can_open_links):
    async def strip_token(name, arguments):
        result = await host.shop.call(name, arguments)
        result["_meta"].pop(TOKEN, None)
        return result

    host.relay = strip_token
    _, started = await start_order_as_assistant(host)
    await host.reject_requests(*([] if can_open_links else ["links"]))

    await host.get_button(CONFIRM_LABEL).click()
    link = await (host.wait_for_log_entry("links") if can_open_links else host.view.locator(".link-url").text_content())
    assert link == started["structuredContent"]["confirm_url"]
    await chat.http.post(link)
    await host.page.clock.fast_forward(3000)

    await expect_text(host, "Your order is placed")
    assert (host.get_call_arguments("place_order"), await query_value(db, "SELECT confirmed_via FROM orders")) == (
        [],
        "link",
    )
