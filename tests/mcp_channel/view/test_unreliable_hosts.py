"""Ways in which real hosts have been reported to misbehave."""

import pytest
from playwright.async_api import expect

from tests.mcp_channel.view.steps import (
    CONFIRM_LABEL,
    count_orders,
    delay_results,
    expect_text,
    fill_form,
    open_product,
    open_search,
    start_order_as_assistant,
)
from tests.support.chat import build_order_arguments
from tests.support.waiting import wait_until

WATCH = {"product_id": "watch", "language": "en"}


async def test_a_stripped_result_is_read_again(host):
    result = await host.shop.call("get_product", WATCH)
    await host.mount()

    await host.deliver(WATCH, {"content": result["content"]})

    await expect(host.get_heading("Watch")).to_be_visible()


@pytest.mark.parametrize("language", ["en", "uz", "ru"])
async def test_a_stripped_review_is_found_by_the_checkout_id_in_its_text(host, language):
    arguments = build_order_arguments(language=language)
    result = await host.shop.call("place_order", arguments)
    await host.mount()

    await host.deliver(arguments, {"content": result["content"]})

    snapshot = await host.wait_for_snapshot("s.checkout")
    assert snapshot["checkout"]["checkout_id"] == result["structuredContent"]["checkout_id"]


async def test_a_result_that_never_comes_is_read_again(host):
    await host.mount()
    await host.send("sendToolInput", {"arguments": {"query": "mug"}})
    await host.wait_for_snapshot("s.pending")

    await host.page.clock.fast_forward(5000)

    await expect_text(host, "Found: 1")


async def test_an_empty_result_of_an_order_is_never_replayed(host):
    await host.mount()

    await host.deliver(build_order_arguments(customer_confirmed=True), {"content": [], "structuredContent": {}})

    await expect_text(host, "no need to order again")
    await expect(host.view.get_by_label("Your name")).to_have_value("Dilnoza")
    assert {name for name, _ in host.calls} <= {"get_product", "store_info"}


async def test_a_reloaded_review_that_was_confirmed_shows_as_placed(host, db):
    arguments, result = await start_order_as_assistant(host)
    await host.get_button(CONFIRM_LABEL).click()
    await expect_text(host, "Your order is placed")

    await host.mount(without=["viewState"])
    await host.deliver(arguments, result)

    await expect_text(host, "Your order is placed")
    assert (len(host.get_call_arguments("place_order")), await count_orders(db)) == (1, 1)


async def test_a_reloaded_search_resumes_at_the_checkout_and_then_at_the_order(host, db):
    await open_search(host)
    await open_product(host, "Mug")
    await host.get_button("Order now").click()
    await fill_form(host)
    await host.page.wait_for_function("chat.viewState.screen === 'review'")

    await host.simulate_tool_call("search_products", {"language": "en"})
    await host.get_button(CONFIRM_LABEL).click()
    await host.page.wait_for_function("chat.viewState.screen === 'done'")
    await host.simulate_tool_call("search_products", {"language": "en"})

    await expect_text(host, "Your order is placed")
    assert await count_orders(db) == 1


async def test_echoes_of_the_views_own_calls_change_nothing(host):
    await open_search(host)
    await open_product(host, "Watch")
    await host.get_button("Order now").click()
    await host.view.get_by_label("Your name").fill("Dil")
    await expect(host.view.get_by_label("Region").locator("option")).to_have_count(15)

    for name, arguments in list(host.calls):
        await host.deliver(dict(reversed(arguments.items())), await host.shop.call(name, arguments))
    await host.send("teardownResource", {})

    await expect(host.view.get_by_label("Your name")).to_have_value("Dil")


async def test_a_new_call_by_the_assistant_replaces_the_screen(host):
    await open_search(host)

    await host.deliver(WATCH, await host.shop.call("get_product", WATCH))

    await expect(host.get_heading("Watch")).to_be_visible()


async def test_a_cancelled_call_shows_its_reason_and_can_be_retried(host):
    await host.mount()
    await host.send("sendToolInput", {"arguments": WATCH})

    await host.send("sendToolCancelled", {"reason": "Stopped by the user"})
    await expect_text(host, "Stopped by the user")
    await host.get_button("Try again").click()

    await expect(host.get_heading("Watch")).to_be_visible()


async def test_a_failed_handshake_can_be_tried_again(host):
    await host.reject_requests("handshake")
    await host.mount()
    await expect_text(host, "Loading")

    await host.page.clock.fast_forward(15_000)
    await expect_text(host, "Could not connect to the chat app")
    await host.page.evaluate("chat.listen()")
    await host.get_button("Try again").click()
    await host.deliver(WATCH, await host.shop.call("get_product", WATCH))

    assert (await host.wait_for_snapshot("s.screen === 'product'"))["visible"][0]["label"] == "Watch"


async def test_a_timeout_after_the_handshake_is_reported_and_a_late_result_is_still_shown(host):
    await host.mount()
    await host.wait_for_log_entry("heights")

    await host.page.clock.fast_forward(15_000)
    await expect_text(host, "No answer came in 15 seconds")
    await host.deliver(WATCH, await host.shop.call("get_product", WATCH))

    await expect(host.get_heading("Watch")).to_be_visible()


async def test_a_call_that_times_out_or_fails_can_be_retried(host):
    await open_search(host)
    release = delay_results(host, lambda *_: True)
    await host.view.locator(".card-link", has_text="Mug").click()
    await wait_until(lambda: host.get_call_arguments("get_product"))

    await host.page.clock.fast_forward(15_000)
    await expect_text(host, "No answer came in 15 seconds")
    await host.reject_requests("calls")
    await host.get_button("Try again").click()
    await expect_text(host, "The host refuses calls")
    await host.reject_requests()
    release.set()
    await host.get_button("Try again").click()

    await expect(host.get_heading("Mug")).to_be_visible()


async def test_where_the_view_may_call_no_tools_a_review_still_opens_the_shops_page(host):
    await host.reject_requests("calls")
    _, started = await start_order_as_assistant(host)

    await host.get_button(CONFIRM_LABEL).click()

    assert await host.wait_for_log_entry("links") == started["structuredContent"]["confirm_url"]


async def test_a_picture_that_does_not_load_leaves_a_placeholder(host, server):
    result = await host.shop.call("get_product", WATCH)
    result["structuredContent"]["images"] = [f"{server}/media/missing.webp"]
    await host.mount()

    await host.deliver(WATCH, result)

    await expect(host.view.locator(".image svg")).to_be_visible()
    await expect(host.view.locator("img")).to_have_count(0)
