"""The `/mcp` ASGI app: origin checks, rate limiting, batches and the response cache, in front of the SDK."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp_types import INVALID_REQUEST
from starlette.types import Receive, Scope, Send

from mcp_channel.http import Headers, HttpResponse, get_client_ip
from mcp_channel.protocol.envelope import encode_response, parse_envelope, split_batch
from mcp_channel.protocol.fast_path import SdkDispatcher
from mcp_channel.protocol.origins import build_cors_headers, check_host_and_origin
from mcp_channel.protocol.response_cache import CachedResponse, ResponseCache
from mcp_channel.protocol.state import RequestState, attach_request_state
from shop.context import AppContext
from shop.core.tasks import run_supervised
from shop.limits.rate_limiter import RateLimiter, TooManyRequestsError
from shop.orders.clients import identify_client
from shop.orders.rejection_counts import RejectionCounter
from shop.search.service import SearchService

MAX_BODY_BYTES = 128 * 1024
MAX_BATCH_SIZE = 20


class McpEndpoint:
    def __init__(self, context: AppContext, search_service: SearchService, rate_limiter: RateLimiter) -> None:
        self._context = context
        self._response_cache = ResponseCache(context)
        self._rate_limiter = rate_limiter
        self.rejection_counter = RejectionCounter(context.pool)
        self._dispatcher = SdkDispatcher(context, search_service, self.rejection_counter)

    @asynccontextmanager
    async def run_in_background(self) -> AsyncIterator[None]:
        async with self._dispatcher.run_in_background(), run_supervised(self.rejection_counter.run_flush_loop):
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        response = check_host_and_origin(self._context, headers)
        if response is None:
            response = await self._handle_request(scope, headers, receive)
            response.headers |= build_cors_headers(headers)
        await response.send(send)

    async def _handle_request(self, scope: Scope, headers: Headers, receive: Receive) -> HttpResponse:
        if scope["method"] == "OPTIONS":
            return HttpResponse(204)
        body = await _read_body(receive)
        if body is None:
            return HttpResponse.from_error(413, INVALID_REQUEST, f"A request may be at most {MAX_BODY_BYTES} bytes.")
        state = attach_request_state(scope, get_client_ip(scope))
        if batch := split_batch(headers, body):
            return await self._handle_batch(scope, state, headers, batch)
        return await self._handle_message(scope, state, headers, body)

    async def _handle_batch(
        self, scope: Scope, state: RequestState, headers: Headers, batch: list[bytes]
    ) -> HttpResponse:
        """Protocol revision 2025-03-26 requires batch support, which the SDK lacks."""
        if len(batch) > MAX_BATCH_SIZE:
            return HttpResponse.from_error(400, INVALID_REQUEST, f"A batch may have at most {MAX_BATCH_SIZE} messages.")
        responses = [await self._handle_message(scope, state, headers, message) for message in batch]
        bodies = [response.body for response in responses if response.body.startswith(b"{")]
        return HttpResponse.from_json(b"[%b]" % b",".join(bodies)) if bodies else responses[0]

    async def _handle_message(self, scope: Scope, state: RequestState, headers: Headers, body: bytes) -> HttpResponse:
        message = parse_envelope(body)
        settings = self._context.settings
        client = identify_client(self._context, state.client_ip)
        state.is_throttled = not self._rate_limiter.try_acquire(*client.get_request_limit(settings.limits))
        # A throttled tool call gets an error result instead, which the host passes to its model.
        if state.is_throttled and message.method != "tools/call":
            response = HttpResponse.from_error(429, INVALID_REQUEST, str(TooManyRequestsError().message), message.id)
            response.headers[b"retry-after"] = b"60"
            return response
        if overrides := message.build_header_overrides(headers):
            other_headers = [header for header in scope["headers"] if header[0] not in overrides]
            scope["headers"], headers = [*other_headers, *overrides.items()], headers | overrides
        transport_key = message.get_transport_key(scope, headers)
        cache_key = None if state.is_throttled else message.get_cache_key(transport_key)
        if cache_key and (result := self._response_cache.find_result(cache_key)):
            state.tool_call = (message.params.name, "ok")
            return HttpResponse.from_json(encode_response(message.id, result))
        state.protocol_version = None  # the messages of a batch share `state`
        result = await self._dispatcher.dispatch_directly(transport_key, scope, state, body, message.id)
        if result is None:
            return await self._dispatcher.dispatch_over_http(transport_key, scope, state, body)
        if cache_key and state.is_fresh:
            self._response_cache.store_response(cache_key, CachedResponse(result, settings, state.is_fresh))
        return HttpResponse.from_json(encode_response(message.id, result))


async def _read_body(receive: Receive) -> bytes | None:
    body = b""
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return body if len(body) <= MAX_BODY_BYTES else None
