"""Buffered HTTP requests and responses for the MCP endpoint."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
from starlette.types import ASGIApp, Message, Scope, Send

Headers = dict[bytes, bytes]


@dataclass(slots=True)
class HttpResponse:
    status: int
    body: bytes = b""
    headers: Headers = field(default_factory=dict)

    @classmethod
    def from_error(cls, status: int, code: int, message: str, request_id: object = None) -> HttpResponse:
        error = {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}
        return cls.from_json(msgspec.json.encode(error), status)

    @classmethod
    def from_json(cls, body: bytes, status: int = 200) -> HttpResponse:
        return cls(status, body, {b"content-type": b"application/json"})

    async def send(self, send: Send) -> None:
        self.headers[b"content-length"] = b"%d" % len(self.body)
        await send({"type": "http.response.start", "status": self.status, "headers": [*self.headers.items()]})
        await send({"type": "http.response.body", "body": self.body})


def get_client_ip(scope: Mapping[str, Any]) -> str:
    """The forwarding middleware has already applied a trusted proxy's X-Forwarded-For to `scope`."""
    return str(scope["client"][0]) if scope.get("client") else ""


async def call_asgi_app(app: ASGIApp, scope: Scope, body: bytes) -> HttpResponse:
    response = HttpResponse(500)
    pending_messages: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return pending_messages.pop() if pending_messages else await asyncio.Future()  # never reports a disconnect

    async def capture_message(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status, response.headers = message["status"], dict(message["headers"])
        else:
            response.body += message.get("body", b"")

    await app(scope, receive, capture_message)
    return response
