"""A minimal MCP client over HTTP, for tests of tool results."""

from dataclasses import dataclass

import pytest
from jsonschema import Draft202012Validator

from mcp_channel.tools.listing import TOOLS, build_tool_declaration
from tests.support.factories import PHONE
from tests.support.serving import create_http_client

MODERN = "2026-07-28"
TOKEN = "naqd/confirmationToken"
_OUTPUT_VALIDATORS = {name: Draft202012Validator(build_tool_declaration(name).output_schema) for name in TOOLS}


def build_modern_request(method, params, meta=None):
    """Return (body, headers) for a request in the 2026-07-28 protocol."""
    envelope = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": envelope | (meta or {})}}
    headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": MODERN, "mcp-method": method}
    if name := params.get("name") or params.get("uri"):
        headers["mcp-name"] = name
    return body, headers


def build_order_arguments(*codes, **changes):
    items = [{"product_id": code} if isinstance(code, str) else code for code in codes or ["watch"]]
    return {"items": items, "customer_name": "Dilnoza", "phone": PHONE, "region": "UZ-TK", **changes}


@dataclass
class Result:
    data: dict
    text: str
    meta: dict

    def __getitem__(self, key):
        return self.data[key]

    @property
    def code(self):
        """The error code, or None on success."""
        return self.data.get("error", {}).get("code")

    @property
    def token(self):
        return self.meta[TOKEN]


class McpClient:
    def __init__(self, http):
        self.http = http

    async def call(self, tool, *, ip=None, meta=None, **arguments):
        """Call `tool` and validate the result against its output schema."""
        body, headers = build_modern_request("tools/call", {"name": tool, "arguments": arguments}, meta)
        response = await self.http.post("/mcp", json=body, headers=headers | ({"x-forwarded-for": ip} if ip else {}))
        result = response.raise_for_status().json()["result"]
        data = result["structuredContent"]
        _OUTPUT_VALIDATORS[tool].validate(data)
        assert result.get("isError", False) == ("error" in data)
        return Result(data, result["content"][0]["text"], result.get("_meta", {}))

    async def order(self, *codes, ip=None, meta=None, **changes):
        """Call prepare_order and then place_order with its confirmation token, as the view does."""
        order = build_order_arguments(*codes, **changes)
        checkout = await self.call("prepare_order", ip=ip, meta=meta, **order)
        if checkout.code:
            return checkout
        confirmation = {"customer_confirmed": True, "confirmation_token": checkout.token}
        return await self.call("place_order", ip=ip, meta=meta, **order, **confirmation)


@pytest.fixture
async def chat(server):
    async with create_http_client(server) as http:
        yield McpClient(http)
