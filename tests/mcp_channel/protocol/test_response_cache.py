"""Repeated reads are served from the response cache, and never with stale data."""

import pytest

from mcp_channel.protocol import server as sdk_server
from shop.db import change_feed
from shop.inventory import product_cache
from tests.support.chat import build_modern_request, build_order_arguments
from tests.support.factories import add_order, add_product
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_for_value, wait_until

WATCH = {"name": "get_product", "arguments": {"product_id": "watch"}}


@pytest.fixture
async def tool_runs(context, chat, monkeypatch):
    """The names of the tools that have run since both reads became cached."""
    await add_product(context, stock=1)
    tool_runs, run_tool = [], sdk_server.run_tool

    async def record_run(tool, *arguments):
        tool_runs.append(tool.name)
        return await run_tool(tool, *arguments)

    async def is_cached():
        tool_runs.clear()
        return await get_product(chat) and await search_cards(chat) and not tool_runs

    monkeypatch.setattr(sdk_server, "run_tool", record_run)
    await wait_until(is_cached)
    return tool_runs


async def get_product(chat, **arguments):
    return (await chat.call("get_product", product_id="watch", **arguments)).data


async def search_cards(chat):
    return (await chat.call("search_products", query="watch"))["items"]


async def test_a_cached_response_has_the_new_request_id(chat, tool_runs):
    body, headers = build_modern_request("tools/call", WATCH)
    response = await chat.http.post("/mcp", json=body | {"id": 'a"b'}, headers=headers)
    assert (response.json()["id"], response.json()["result"]["structuredContent"]["price"]) == ('a"b', 100_000)


async def test_the_cache_key_includes_the_language_and_the_revision(chat, tool_runs):
    assert "сум" in (await get_product(chat, meta={"openai/locale": "ru-RU"}))["delivery_note"]
    legacy = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": WATCH}
    response = await chat.http.post("/mcp", json=legacy, headers={"accept": "application/json, text/event-stream"})
    assert "resultType" not in response.json()["result"]


async def test_a_request_that_the_sdk_rejects_is_not_served_from_the_cache(chat, tool_runs):
    body, headers = build_modern_request("tools/call", WATCH)
    assert (await chat.http.post("/mcp", json=body, headers=headers | {"mcp-name": "other"})).status_code == 400
    assert (await chat.http.put("/mcp", json=body, headers=headers)).status_code == 405


async def test_a_sale_a_price_change_and_a_fee_change_each_invalidate_the_cache(
    chat, context, db, tool_runs, configure_server
):
    await add_order(context)
    await wait_for_value(lambda: get_product(chat), lambda result: result["variants"][0]["stock"] == 0)
    await wait_for_value(lambda: search_cards(chat), lambda result: not result[0]["in_stock"])
    await execute_sql(db, "UPDATE variants SET price = 5000")
    await wait_for_value(lambda: get_product(chat), lambda result: result["price"] == 5000)
    await wait_for_value(lambda: search_cards(chat), lambda result: result[0]["price"] == 5000)
    await configure_server(delivery__fee=1000)
    assert (await get_product(chat))["total_to_pay"] == 6000


async def test_a_zero_result_search_is_cached_and_counted_each_time(chat, context, db, tool_runs):
    results = []

    async def is_cache_hit():
        results.append(await chat.call("search_products", query="gitara"))
        return len(tool_runs) < len(results)

    await wait_until(is_cache_hit)
    count_sql = "SELECT times FROM search_misses WHERE query = 'gitara'"
    await wait_for_value(lambda: query_value(db, count_sql), lambda times: times == len(results))
    await add_product(context, "guitar", name="Gitara")
    await wait_for_value(lambda: chat.call("search_products", query="gitara"), lambda result: result["items"])


async def test_the_cache_is_bypassed_while_the_change_feed_is_not_current(chat, app, tool_runs, monkeypatch):
    monkeypatch.setattr(type(app.state.context.change_feed), "is_current", False)
    await get_product(chat)
    assert tool_runs == ["get_product"]


async def test_under_high_load_stock_may_be_briefly_stale_but_a_price_may_not(chat, app, db, tool_runs, monkeypatch):
    monkeypatch.setattr(change_feed, "BUSY_NOTIFICATION_COUNT", -1)
    await wait_until(lambda: app.state.context.change_feed.is_busy)
    monkeypatch.setattr(product_cache, "MAX_STOCK_STALENESS_SECONDS", 1000)
    await execute_sql(db, "UPDATE stock_levels SET on_hand = 0")
    await wait_for_value(lambda: search_cards(chat), lambda result: not result[0]["in_stock"])
    assert (await get_product(chat))["in_stock"]
    await execute_sql(db, "UPDATE variants SET price = 5000")
    await wait_for_value(lambda: get_product(chat), lambda result: result["price"] == 5000)
    await execute_sql(db, "UPDATE stock_levels SET on_hand = 7")
    monkeypatch.setattr(product_cache, "MAX_STOCK_STALENESS_SECONDS", 0.1)
    await wait_for_value(lambda: get_product(chat), lambda result: result["variants"][0]["stock"] == 7)


async def test_an_order_is_never_rejected_on_cached_data(chat, context, db, configure_server, monkeypatch):
    await configure_server(ai__allow_text_confirmation=True)
    await add_product(context, stock=0)
    monkeypatch.setattr(product_cache.ProductCache, "_is_unchanged_since", lambda *_: True)
    assert not (await get_product(chat))["in_stock"]
    await execute_sql(db, "UPDATE stock_levels SET on_hand = 5")
    assert (await chat.order())["status"] == "received"

    await add_product(context, "cap")
    await chat.call("get_product", product_id="cap")
    await execute_sql(db, "UPDATE variants SET price = 5000")
    placed = await chat.call("place_order", **build_order_arguments("cap"), customer_confirmed=True)
    assert (placed["status"], placed["total_to_pay"]) == ("received", 35_000)
