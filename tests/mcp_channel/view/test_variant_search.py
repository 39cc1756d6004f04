import pytest
from playwright.async_api import expect

from tests.mcp_channel.view.steps import CONFIRM_LABEL, expect_text, fill_form
from tests.support.large_product import add_large_product
from tests.support.node_tools import find_accessibility_violations
from tests.support.sql import query_value


@pytest.fixture(autouse=True)
async def large_product(db):
    await add_large_product(db, 300)


async def confirm_order(host, db):
    await fill_form(host)
    await host.get_button(CONFIRM_LABEL).click()
    await expect(host.view.locator(".done-screen")).to_be_visible()
    return await query_value(db, "SELECT sku FROM order_lines")


async def test_shopper_filters_pages_and_orders_a_variant_beyond_the_first_page(host, db):
    await host.simulate_tool_call("get_product", {"product_id": "case", "language": "en"})
    await host.view.get_by_label("Colour").select_option("Blue")
    await expect_text(host, "Matching variants: 150")
    await host.get_button("Show more").click()
    await expect(host.view.locator(".tile")).to_have_count(150)
    assert await find_accessibility_violations(host.frame) == []

    search_box = host.view.get_by_label("Find a variant")
    for text, expected_count in (("green", 0), ("a149", 1)):
        await search_box.fill(text)
        await search_box.press("Enter")
        await expect(host.view.locator(".tile")).to_have_count(expected_count)
    await host.get_button("Order now").click()
    assert await confirm_order(host, db) == "case-299"


async def test_form_keeps_the_assistants_variant_from_beyond_the_first_page(host, db):
    items = [{"product_id": "case", "sku": "case-250"}]
    await host.simulate_tool_call("place_order", {"items": items, "language": "en"})
    assert await confirm_order(host, db) == "case-250"
