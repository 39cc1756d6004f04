"""The fast path returns the same response as the SDK's HTTP transport."""

import copy
import random

import pytest
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from tests.support.chat import build_modern_request

CALL = {"name": "store_info", "arguments": {"language": "ru"}}
META = "io.modelcontextprotocol/"
MUTATED_VALUES = [None, True, 0, 1.5, "", "2025-11-25", "get_product", [], {}, {"a": [1]}]
FIELD_PATHS = [
    *[(key,) for key in ("jsonrpc", "id", "method", "params", "result", "error", "other")],
    *[("params", key) for key in ("name", "arguments", "_meta", "task", "inputResponses", "requestState")],
    *[("params", "_meta", META + key) for key in ("protocolVersion", "clientCapabilities", "clientInfo", "logLevel")],
    ("params", "_meta", "progressToken"),
    ("params", "arguments", "language"),
]
MUTATED_HEADERS = [
    ("accept", "text/html"),
    ("content-type", "text/plain"),
    ("mcp-name", "get_product"),
    ("mcp-method", "tools/list"),
    ("mcp-protocol-version", "2025-06-18"),
    ("mcp-protocol-version", "2099-01-01"),
    ("mcp-session-id", "x"),
    ("mcp-param-language", "uz"),
]


def build_request(revision):
    body, headers = build_modern_request("tools/call", copy.deepcopy(CALL))
    if revision != "2026":
        body["params"]["_meta"] = {}
        headers = {"accept": headers["accept"]} | ({"mcp-protocol-version": revision} if revision else {})
    return body, headers | {"content-type": "application/json"}


def iter_mutated_requests(revision):
    """Yield the valid request with one field or header removed, changed or duplicated."""
    for *path, last in FIELD_PATHS:
        for value in [..., *random.Random(last).sample(MUTATED_VALUES, 5)]:
            body, headers = build_request(revision)
            parent = body
            for key in path:
                parent = parent[key]
            parent[last] = value
            if value is ...:
                del parent[last]
            yield body, [*headers.items()]
    for name, value in MUTATED_HEADERS:
        body, headers = build_request(revision)
        yield body, [*(headers | {name: value}).items()]
        yield body, [(name, value), *headers.items()]


@pytest.fixture
def transport_requests(monkeypatch):
    """The scopes of the requests that reached the SDK's HTTP transport."""
    scopes, handle = [], StreamableHTTPSessionManager.handle_request

    async def record_request(manager, scope, *channels):
        scopes.append(scope)
        await handle(manager, scope, *channels)

    monkeypatch.setattr(StreamableHTTPSessionManager, "handle_request", record_request)
    return scopes


@pytest.mark.parametrize("revision", ["2026", "2025-11-25", None])
async def test_the_fast_path_and_the_transport_return_the_same_response(chat, app, transport_requests, revision):
    async def post_request(body, headers):
        response = await chat.http.post("/mcp", json=body, headers=headers)
        return response.status_code, response.json() if response.text.startswith("{") else response.text

    valid_request, fast_path_count = build_request(revision), 0
    for mutated_request in iter_mutated_requests(revision):
        app.state.mcp._dispatcher._runners.clear()
        expected = await post_request(*mutated_request)
        await post_request(*valid_request)
        transport_requests.clear()
        assert await post_request(*mutated_request) == expected, mutated_request
        fast_path_count += not transport_requests
    assert fast_path_count > 20
