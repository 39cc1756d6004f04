"""Host and Origin validation against DNS rebinding, and CORS headers."""

import re
from urllib.parse import urlsplit

from mcp_types import INVALID_REQUEST

from mcp_channel.http import Headers, HttpResponse
from shop.context import AppContext

# `localhost` and IP literals cannot be rebound.
_LITERAL_HOST = re.compile(r"(localhost|[0-9.]+|\[[0-9a-f:.]+\])(:[0-9]+)?")
_LOOPBACK_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


def check_host_and_origin(context: AppContext, headers: Headers) -> HttpResponse | None:
    """Return the error response if the Host or Origin header is not allowed."""
    host = headers.get(b"host", b"").decode("latin-1").lower()
    if not _LITERAL_HOST.fullmatch(host) and host.partition(":")[0] != urlsplit(context.config.public_url).hostname:
        return HttpResponse.from_error(
            421, INVALID_REQUEST, "Unknown Host. Set NAQD_PUBLIC_URL to the shop's public address."
        )
    origin = headers.get(b"origin", b"").decode("latin-1").lower()
    if origin and not _is_origin_allowed(context, origin, host):
        return HttpResponse.from_error(403, INVALID_REQUEST, "This Origin is not in the setting ai.allowed_origins.")
    return None


def build_cors_headers(headers: Headers) -> Headers:
    """The request must have passed `check_host_and_origin`."""
    if b"origin" not in headers:
        return {}
    return {
        b"access-control-allow-origin": headers[b"origin"],
        b"access-control-allow-methods": b"POST",
        b"access-control-allow-headers": headers.get(b"access-control-request-headers", b"content-type"),
        b"access-control-max-age": b"600",
        b"vary": b"Origin",
    }


def _is_origin_allowed(context: AppContext, origin: str, host: str) -> bool:
    allowed_origins = {site.lower().rstrip("/") for site in context.settings.ai.allowed_origins}
    is_same_origin = origin == context.config.public_url or origin.partition("://")[2] == host
    return is_same_origin or bool(allowed_origins & {origin, "*"} or _LOOPBACK_ORIGIN.fullmatch(origin))
