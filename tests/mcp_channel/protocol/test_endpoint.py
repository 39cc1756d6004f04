"""Protocol edge cases: legacy and modern revisions, and non-conforming clients."""

import json
from datetime import timedelta

import pytest
from jsonschema import Draft202012Validator
from mcp import Client

from shop.core import clock
from shop.core.tasks import run_background_tasks
from shop.limits.rate_limiter import RateLimiter
from tests.support.chat import build_modern_request
from tests.support.waiting import wait_until

STORE_INFO = {"name": "store_info", "arguments": {}}
ACCEPT = {"accept": "application/json, text/event-stream"}


def build_legacy_request(method, params=None, request_id=1):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}}


async def post_modern_request(chat, method, params=None, **headers):
    body, default_headers = build_modern_request(method, params or {})
    return await chat.http.post("/mcp", json=body, headers=default_headers | headers)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_finds_six_well_declared_tools(server, configure_server, mode):
    await configure_server(shop__name="Anor bozor")
    async with Client(f"{server}/mcp", mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert (client.protocol_version >= "2026") == (mode == "auto")
        assert client.server_info.name == "Anor bozor"
        assert "Anor bozor" in client.instructions
    write_tools = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert (len(tools), write_tools) == (6, {"place_order", "prepare_order"})
    assert tools["prepare_order"].meta["ui"]["visibility"] == ["app"]
    for tool in tools.values():
        assert tool.title
        assert len(tool.description) < 300
        assert "language" in tool.input_schema["properties"]
        assert "$ref" not in tool.model_dump_json()
        Draft202012Validator.check_schema(tool.input_schema)


async def test_a_client_that_sends_no_version_is_served_with_no_session(chat):
    response = await chat.http.post("/mcp/", json=build_legacy_request("tools/call", STORE_INFO), headers=ACCEPT)
    assert response.json()["result"]["structuredContent"]["view"] == "store"
    assert "mcp-session-id" not in response.headers


async def test_a_modern_body_with_a_legacy_header_gets_a_modern_response(chat):
    body, _ = build_modern_request("tools/call", STORE_INFO)
    response = await chat.http.post("/mcp", json=body, headers=ACCEPT | {"mcp-protocol-version": "2025-11-25"})
    assert response.json()["result"]["resultType"] == "complete"


async def test_batches_are_accepted_only_in_revision_2025_03_26(chat):
    batch = [
        build_legacy_request("ping"),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        build_legacy_request("tools/list", {}, 2),
    ]
    assert [message["id"] for message in (await chat.http.post("/mcp", json=batch, headers=ACCEPT)).json()] == [1, 2]
    assert (await chat.http.post("/mcp", json=batch[1:2], headers=ACCEPT)).status_code == 202
    assert (await chat.http.post("/mcp", json=batch * 7, headers=ACCEPT)).status_code == 400
    newer_headers = ACCEPT | {"mcp-protocol-version": "2025-06-18"}
    assert (await chat.http.post("/mcp", json=batch, headers=newer_headers)).status_code == 400


async def test_an_unknown_tool_or_resource_is_a_protocol_error(chat):
    assert (await post_modern_request(chat, "tools/call", {"name": "steal"})).json()["error"]["code"] == -32602
    assert (await post_modern_request(chat, "resources/read", {"uri": "file:///x"})).json()["error"]["code"] == -32602
    response = await chat.http.post(
        "/mcp", json=build_legacy_request("resources/read", {"uri": "file:///x"}), headers=ACCEPT
    )
    assert response.json()["error"]["code"] == -32002


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"[]", 400),
        (b"\xff", 400),
        (b"[" * 100_000, 400),
        (b'{"a": "\\ud800"}', 400),
        (b" " * 200_000, 413),
    ],
    ids=["empty", "empty batch", "not text", "deep", "lone surrogate", "large"],
)
async def test_a_malformed_body_gets_a_json_rpc_error(chat, body, status):
    response = await chat.http.post("/mcp", content=body, headers=ACCEPT | {"content-type": "application/json"})
    assert (response.status_code, "error" in response.json()) == (status, True)


async def test_only_known_hosts_and_origins_pass(chat, configure_server):
    assert (await post_modern_request(chat, "tools/list", host="rebound.example")).status_code == 421
    assert (await post_modern_request(chat, "tools/list", origin="https://site.example")).status_code == 403
    await configure_server(ai__allowed_origins="https://site.example")
    response = await post_modern_request(chat, "tools/list", origin="https://site.example")
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, "https://site.example")
    assert (await chat.http.options("/mcp", headers={"origin": "https://site.example"})).status_code == 204
    assert (await chat.http.get("/mcp")).status_code == 405


async def test_requests_are_throttled_by_address_and_a_host_gets_more(chat, configure_server, move_clock):
    await configure_server(limits__requests_per_ip_per_minute=2)
    move_clock(clock.get_now().replace(second=0) + timedelta(minutes=1))
    assert [(await chat.call("store_info")).code for _ in range(3)] == [None, None, "rate_limited"]
    assert (await post_modern_request(chat, "tools/list")).status_code == 429
    from_claude = [(await chat.call("store_info", ip="160.79.104.1")).code for _ in range(51)]
    assert from_claude == [None] * 50 + ["rate_limited"]
    move_clock(timedelta(minutes=1))
    assert (await chat.call("store_info")).code is None


async def test_processes_share_their_counts(config):
    first, second = RateLimiter(config.redis_url), RateLimiter(config.redis_url)
    with clock.freeze_time(clock.get_now()):
        assert all(first.try_acquire("key", 10_000) for _ in range(10_000))
        async with run_background_tasks(first.run_sync_loop(), second.run_sync_loop()):
            await wait_until(lambda: not second.try_acquire("key", 10_000))


@pytest.mark.parametrize("request_id", [0, 2**70, "", 'a"}b', "ключ"])
async def test_a_tool_result_has_the_request_id_in_legacy_and_modern_revisions(chat, request_id):
    body, headers = build_modern_request("tools/call", STORE_INFO)
    for message, request_headers in [(body, headers), (build_legacy_request("tools/call", STORE_INFO), ACCEPT)]:
        response = (await chat.http.post("/mcp", json=message | {"id": request_id}, headers=request_headers)).json()
        assert (response["id"], len(response["result"]["structuredContent"]["regions"])) == (request_id, 14)


async def test_a_lone_surrogate_is_rejected_in_legacy_and_modern_revisions(chat):
    call = {"name": "search_products", "arguments": {"query": "a\ud800", "b\ud800": 1}}
    for message, headers in [
        build_modern_request("tools/call", call),
        (build_legacy_request("tools/call", call), ACCEPT),
    ]:
        request = {"content": json.dumps(message), "headers": headers | {"content-type": "application/json"}}
        assert (await chat.http.post("/mcp", **request)).json()["error"]["code"] == -32700
