"""Shopper and assistant actions shared by the view tests."""

import asyncio

from playwright.async_api import expect

from tests.support.chat import build_order_arguments
from tests.support.sql import query_value

CONFIRM_LABEL = "I confirm — place order"


async def open_search(host, **options):
    await host.simulate_tool_call("search_products", {"language": "en"}, **options)
    await expect(host.view.locator("li.card").first).to_be_visible()


async def open_product(host, name):
    await host.view.locator(".card-link", has_text=name).click()
    await expect(host.get_heading(name)).to_be_visible()


async def fill_form(host, phone="90 123 45 67"):
    await host.view.get_by_label("Your name").fill("Dilnoza Karimova")
    await host.view.get_by_label("Region").select_option("UZ-SA")
    await host.view.get_by_label("Address").fill("Registon 5")
    await host.view.get_by_label("Phone").fill(phone)
    await host.view.get_by_label("Phone").press("Enter")


async def start_order_as_assistant(host, *items, **changes):
    """Return the arguments and the result, once the confirm button is enabled."""
    arguments = build_order_arguments(*items, language="en", **changes)
    result = await host.simulate_tool_call("place_order", arguments)
    await expect(host.get_button(CONFIRM_LABEL)).to_be_enabled()
    return arguments, result


async def expect_text(host, text):
    await expect(host.view.get_by_text(text).first).to_be_visible()


async def count_orders(db):
    return await query_value(db, "SELECT count(*) FROM orders")


def delay_results(host, should_delay):
    """Run every call, but delay the results that match `should_delay(name, arguments)` until the event is set."""
    release = asyncio.Event()

    async def relay_call(name, arguments):
        result = await host.shop.call(name, arguments)
        if should_delay(name, arguments):
            await release.wait()
        return result

    host.relay = relay_call
    return release
