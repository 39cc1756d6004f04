"""Default security headers, added to every response that does not set them."""

from collections.abc import Awaitable

from litestar.types import ASGIApp, Message, Receive, Scope, Send

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
COMMON_HEADERS = {b"x-content-type-options": b"nosniff"}
HTML_HEADERS = COMMON_HEADERS | {
    b"content-security-policy": CONTENT_SECURITY_POLICY.encode(),
    # Secret URLs must not leak to other sites. Under "no-referrer", forms would send `Origin: null`.
    b"referrer-policy": b"same-origin",
    b"permissions-policy": b"camera=(), microphone=(), geolocation=(), payment=()",
    b"cache-control": b"no-store",
}
HTTPS_HEADERS = {b"strict-transport-security": b"max-age=31536000"}


def add_security_headers(app: ASGIApp) -> ASGIApp:
    def handle_request(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        def send_with_headers(message: Message) -> Awaitable[None]:
            if message["type"] == "http.response.start":
                headers = list(message.get("headers", ()))
                message["headers"] = headers + _list_missing_headers(dict(headers), scope["scheme"])
            return send(message)

        return app(scope, receive, send_with_headers)

    return handle_request


def _list_missing_headers(headers: dict[bytes, bytes], scheme: str) -> list[tuple[bytes, bytes]]:
    defaults = COMMON_HEADERS
    if headers.get(b"content-type", b"").startswith(b"text/html"):
        defaults = HTML_HEADERS
        if b"content-security-policy" not in headers:  # a page's own policy decides who may frame it
            defaults = defaults | {b"x-frame-options": b"DENY"}
    if scheme == "https":
        defaults = defaults | HTTPS_HEADERS
    return [(name, value) for name, value in defaults.items() if name not in headers]
