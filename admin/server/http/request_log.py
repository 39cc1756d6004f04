"""Assigns each request an id, and reports its outcome to the log and the metrics."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPMethod
from time import perf_counter
from typing import Any, NamedTuple

import structlog
from litestar.exceptions import HTTPException
from litestar.types import ASGIApp, Message, Receive, Send
from structlog.contextvars import bind_contextvars
from structlog.typing import EventDict

from admin.server.logs import log_batch
from mcp_channel.protocol.state import ToolCallOutcome, get_tool_call_outcome
from shop.core.errors import AppError

FLUSH_DELAY_SECONDS = 0.05
PROBE_ROUTES = {"/healthz", "/readyz", "/metrics"}
METHODS = {method.value for method in HTTPMethod}
# Litestar raises a plain HTTP 500 for a client that disconnects, or times out, while sending its body.
_LITESTAR_DISCONNECT_DETAIL = "client disconnected prematurely"

log = structlog.get_logger()


class RequestRecord(NamedTuple):
    """Contains no client-supplied text. `route` is the path template, because a path may be a secret URL."""

    request_id: str
    method: str
    route: str
    status: int
    seconds: float
    tool_call: ToolCallOutcome | None


RequestObserver = Callable[[RequestRecord], None]


def add_request_observers(app: ASGIApp, observers: Sequence[RequestObserver]) -> ASGIApp:
    async def handle_request(scope: Any, receive: Receive, send: Send) -> None:
        request_id, started_at, status = random.randbytes(8).hex(), perf_counter(), 500

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
            return send(message)

        bind_contextvars(request_id=request_id)  # each request runs in its own task and context
        try:
            await app(scope, receive, send_with_id)
        finally:
            method = scope["method"] if scope["method"] in METHODS else "other"
            route = scope.get("path_template") or "unknown"
            status = 400 if "is_body_incomplete" in scope else status
            seconds = perf_counter() - started_at
            record = RequestRecord(request_id, method, route, status, seconds, get_tool_call_outcome(scope))
            for observe in observers:
                observe(record)

    return handle_request


class RequestLog:
    """Buffers log lines and writes them in batches, after FLUSH_DELAY_SECONDS."""

    def __init__(self) -> None:
        self._pending_records: list[RequestRecord] = []

    def record(self, record: RequestRecord) -> None:
        if record.status != 200 or record.route not in PROBE_ROUTES:
            if not self._pending_records:
                asyncio.get_running_loop().call_later(FLUSH_DELAY_SECONDS, self.flush)
            self._pending_records.append(record)

    def flush(self) -> None:
        records, self._pending_records = self._pending_records, []
        log_batch([_build_log_event(record) for record in records])


def _build_log_event(record: RequestRecord) -> EventDict:
    request_id, method, route, status, seconds, tool_call = record
    event = {"event": "request", "request_id": request_id, "method": method, "route": route, "status": status}
    event["ms"] = round(seconds * 1000, 1)
    if tool_call:
        event["tool"], event["outcome"] = tool_call
    return event


async def log_unexpected_error(error: Exception, scope: Any) -> None:
    if isinstance(error, HTTPException) and error.detail == _LITESTAR_DISCONNECT_DETAIL:
        scope["is_body_incomplete"] = True
    elif not (isinstance(error, AppError) or (isinstance(error, HTTPException) and error.status_code != 500)):
        log.error("request failed", exc_info=error)
