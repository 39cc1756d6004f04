"""The MCP server: tool calls, lists and resources, on the official SDK."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp.server.caching import CacheHint
from mcp.shared.exceptions import MCPError

from mcp_channel.protocol.state import RequestState
from mcp_channel.tools.dispatch import build_error_result, run_tool
from mcp_channel.tools.listing import TOOLS, build_tool_declaration
from mcp_channel.tools.tool import Tool, ToolCall
from mcp_channel.view import resource
from shop.context import AppContext
from shop.i18n import parse_language_tag
from shop.inventory.product_cache import ProductCache
from shop.limits.rate_limiter import TooManyRequestsError
from shop.orders.checkout.service import CheckoutService
from shop.orders.clients import identify_client
from shop.orders.rejection_counts import RejectionCounter
from shop.search.service import SearchService

_EXTENSIONS = {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}
_LEGACY_RESOURCE_NOT_FOUND = -32002
FIRST_MODERN_VERSION = "2026-07-28"
_CACHE_HINT = CacheHint(ttl_ms=60_000, scope="public")
_INSTRUCTIONS = (
    "{name} is a shop in Uzbekistan. Prices are in soums (UZS), and shoppers pay cash on delivery. "
    "Find goods with search_products and get_product; store_info has delivery, returns and contacts. "
    "To order, ask for the shopper's name, mobile number and region, and call place_order. That returns a "
    "summary: the order exists only after the shopper confirms it themselves, in the shop's card or at "
    "confirm_url. An operator then phones them. Pass the shopper's language (uz, ru or en) to every tool."
)


def get_tool(name: str) -> Tool[Any]:
    if name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool. The tools are: {', '.join(TOOLS)}.")
    return TOOLS[name]


class ShopServer(Server[Any]):
    """Registers no `tools/call` handler: the middleware in `fast_path` invokes `call_tool`."""

    def __init__(self, context: AppContext, search_service: SearchService, rejection_counter: RejectionCounter) -> None:
        self._context, self._search_service, self._rejection_counter = context, search_service, rejection_counter
        self._product_cache = ProductCache(context)
        self._checkout_service = CheckoutService(context, self._product_cache)
        super().__init__(
            context.settings.shop.name,
            version=version("naqd"),
            website_url=context.build_url("/"),
            cache_hints={"tools/list": _CACHE_HINT, "resources/list": _CACHE_HINT, "resources/read": _CACHE_HINT},
            get_tool_input_schema=lambda _name: None,  # no argument is mirrored in a header
            on_list_tools=self._list_tools,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_resource_templates,
            on_read_resource=self._read_resource,
            on_list_prompts=self._list_prompts,
        )
        self.extensions = _EXTENSIONS
        self.refresh_shop_name()

    def refresh_shop_name(self) -> None:
        self.name = self.title = self._context.settings.shop.name
        self.instructions = _INSTRUCTIONS.format(name=self.name)

    @property
    def server_info(self) -> types.Implementation:
        icon = types.Icon(src=self._context.build_url("/icon.png"), mime_type="image/png", sizes=["512x512"])
        return super().server_info.model_copy(update={"icons": [icon]})

    async def _list_tools(self, _ctx: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[build_tool_declaration(name) for name in TOOLS])

    async def call_tool(self, tool: Tool[Any], state: RequestState, params: Mapping[str, Any]) -> dict[str, Any]:
        raw_arguments, meta = params.get("arguments") or {}, params.get("_meta") or {}
        client = identify_client(self._context, state.client_ip, meta.get("openai/subject"))
        language = parse_language_tag(f"{raw_arguments.get('language')},{meta.get('openai/locale')}")
        call = ToolCall(
            self._context, self._search_service, self._product_cache, self._checkout_service, client, language
        )
        if state.is_throttled:
            result = build_error_result(tool, call, TooManyRequestsError())
        else:
            result = await run_tool(tool, call, raw_arguments)
        if result.error_code:
            self._rejection_counter.record_rejection(result.error_code)
        state.tool_call = (tool.name, result.error_code or "ok")
        state.is_fresh = result.is_fresh
        return result.to_dict()

    async def _list_resources(self, _ctx: object, _params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=resource.list_resources(self._context))

    async def _list_resource_templates(self, _ctx: object, _params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _list_prompts(self, _ctx: object, _params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[])

    async def _read_resource(
        self, ctx: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        contents = resource.read_resource(self._context, params.uri)
        if contents is None:
            is_modern = ctx.protocol_version >= FIRST_MODERN_VERSION
            code = types.INVALID_PARAMS if is_modern else _LEGACY_RESOURCE_NOT_FOUND
            raise MCPError(code, "Resource not found", {"uri": params.uri})
        return types.ReadResourceResult(contents=[contents])
