"""Dispatches messages to the SDK, bypassing its HTTP transport for most tool calls.

The transport costs more per call than most tools do, and starts a session for each 2025 request. It therefore
validates each transport key (tool, protocol version and headers) once. Later tool calls with an accepted key go
directly to the server, and fall back to the transport if the server rejects them.

This is the only module that uses the SDK's provisional interfaces: check it when upgrading the SDK.
"""

from collections.abc import Hashable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

import anyio
import msgspec
from cachetools import FIFOCache
from mcp.server import ServerRequestContext
from mcp.server.connection import Connection
from mcp.server.context import CallNext, HandlerResult
from mcp.server.runner import ServerRunner
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types import SERVER_INFO_META_KEY, RequestId
from mcp_types.methods import validate_client_request
from pydantic_core import from_json
from starlette.requests import Request
from starlette.types import Scope

from mcp_channel.http import HttpResponse, call_asgi_app
from mcp_channel.protocol.server import FIRST_MODERN_VERSION, ShopServer, get_tool
from mcp_channel.protocol.state import RequestState, get_request_state
from shop.context import AppContext
from shop.orders.rejection_counts import RejectionCounter
from shop.search.service import SearchService

_MAX_TRANSPORT_KEYS = 1000


class SdkDispatcher:
    def __init__(self, context: AppContext, search_service: SearchService, rejection_counter: RejectionCounter) -> None:
        self._server = _FastPathServer(context, search_service, rejection_counter)
        self._server.middleware[:] = [self._server.handle_tool_call]  # replaces the unused OpenTelemetry spans
        self._transport = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
        self._runners: FIFOCache[Hashable, ServerRunner[Any]] = FIFOCache(_MAX_TRANSPORT_KEYS)

    def run_in_background(self) -> AbstractAsyncContextManager[None]:
        return self._transport.run()

    async def dispatch_over_http(
        self, transport_key: Hashable, scope: Scope, state: RequestState, body: bytes
    ) -> HttpResponse:
        """Use the SDK's transport. If it accepts a tool call, enable the fast path for `transport_key`."""
        self._server.refresh_shop_name()
        response = await call_asgi_app(self._transport.handle_request, scope, body)
        if state.protocol_version and transport_key:
            connection = Connection.from_envelope(state.protocol_version, None, None)
            self._runners[transport_key] = ServerRunner(self._server, connection, None)
        return response

    async def dispatch_directly(
        self, transport_key: Hashable, scope: Scope, state: RequestState, body: bytes, request_id: RequestId | None
    ) -> bytes | None:
        """Return the encoded tool result, or None if no tool has run and `dispatch_over_http` must be used."""
        runner = self._runners.get(transport_key)
        if runner is None:
            return None
        dispatch_context = _ResultOnlyContext(request_id, ServerMessageMetadata(request_context=Request(scope)))
        try:
            result = await runner.on_request(dispatch_context, "tools/call", from_json(body)["params"])
        except MCPError, ValueError:
            if state.protocol_version:
                raise
            return None
        return msgspec.json.encode(result)


class _FastPathServer(ShopServer):
    @property
    def server_info_stamp(self) -> dict[str, Any]:
        """Added to every modern result. The SDK caches its own value, but the shop can be renamed at any time."""
        return {"name": self._context.settings.shop.name, "version": self.version}

    async def handle_tool_call(self, ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
        """Run tools as middleware: their results are plain JSON, and the SDK copies a handler's result four times."""
        if ctx.method != "tools/call" or ctx.request_id is None:
            return await call_next(ctx)
        validate_client_request(ctx.method, ctx.protocol_version, ctx.params)
        assert ctx.request is not None
        assert ctx.params is not None
        tool = get_tool(ctx.params["name"])
        state = get_request_state(ctx.request.scope)
        state.protocol_version = ctx.protocol_version
        result = await self.call_tool(tool, state, ctx.params)
        if ctx.protocol_version >= FIRST_MODERN_VERSION:
            stamp = {SERVER_INFO_META_KEY: self.server_info_stamp}
            result.update(resultType="complete", _meta=result.get("_meta", {}) | stamp)
        return result


@dataclass(slots=True)
class _ResultOnlyContext:
    """The SDK's DispatchContext, for an exchange in which the server can send nothing but its result."""

    request_id: RequestId | None
    message_metadata: ServerMessageMetadata
    transport = TransportContext(kind="streamable-http", can_send_request=False)
    can_send_request = False

    @property
    def cancel_requested(self) -> anyio.Event:
        return anyio.Event()

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: object = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> None:
        pass

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        pass
