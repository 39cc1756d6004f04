"""End-to-end order flow through public interfaces only: the CLI, the official MCP client and browsers."""

import json
from pathlib import Path

import pytest
from mcp import Client
from playwright.async_api import expect

from tests.support.processes import run_naqd, start_service
from tests.support.waiting import wait_until

CATALOG = Path(__file__).parents[1] / "shop" / "search" / "labelled" / "catalog_uz.csv"


async def run_command(config, *arguments):
    code, output, errors = await run_naqd(config, *arguments)
    assert code == 0, errors
    return output.splitlines()


@pytest.mark.parametrize("protocol_mode", ["auto", "legacy"])
async def test_a_chat_order_is_confirmed_by_an_operator_and_its_status_is_updated(config, new_page, protocol_mode):
    await run_command(config, "import", CATALOG)
    password = (await run_command(config, "staff", "add", "aziza", "--role", "operator"))[-1]

    async def export_orders():
        return [json.loads(line) for line in await run_command(config, "export", "orders", "--format", "jsonl")]

    async with (
        start_service(config, "serve", "--port", 0) as serve,
        Client(f"{serve.url}/mcp", mode=protocol_mode) as client,
    ):

        async def call_tool(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        card = (await call_tool("search_products", query="футбольный мяч"))["items"][0]
        product = await call_tool("get_product", product_id=card["product_id"], region="Самарканд")
        checkout = await call_tool(
            "place_order",
            items=[{"product_id": card["product_id"]}],
            customer_name="Dilnoza",
            phone="8 90 123 45 67",
            region="Samarqand",
            customer_confirmed=True,
        )
        assert (checkout["status"], checkout["total_to_pay"]) == ("needs_confirmation", product["total_to_pay"])

        shopper = await new_page(java_script_enabled=False)
        await shopper.goto(checkout["confirm_url"])
        assert await export_orders() == []
        await shopper.locator("form button").first.click()
        order_id = await shopper.locator(".number").inner_text()
        assert (await call_tool("get_order_status", checkout_id=checkout["checkout_id"]))["order_id"] == order_id

        async def list_orders_with_call_task():
            return [order for order in await export_orders() if order["call_task"] == "open"]

        (order,) = await wait_until(list_orders_with_call_task)
        assert (order["channel"], order["confirmed_via"], order["phone"]) == ("ai", "link", "+998901234567")

        operator = await new_page(locale="en")
        await operator.goto(f"{serve.url}/admin")
        await operator.get_by_label("Your name").fill("aziza")
        await operator.get_by_label("Password").fill(password)
        await operator.keyboard.press("Enter")
        await operator.get_by_role("button", name="Next call").click()
        await expect(operator.get_by_text(card["name"]).first).to_be_visible()
        await operator.get_by_label("Address").fill("Registon 7")
        await operator.get_by_role("button", name="Confirm", exact=True).click()
        await expect(operator.get_by_text("Everybody has been called")).to_be_visible()

        assert (await call_tool("get_order_status", order_id=order_id, phone_last4="4567"))["status"] == "confirmed"
    await run_command(config, "check")
