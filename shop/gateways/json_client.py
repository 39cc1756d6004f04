"""POST requests to providers that respond with JSON."""

import re
from dataclasses import dataclass
from typing import Any

import httpx
import msgspec

from shop.core.text import sanitize_text
from shop.gateways.errors import REQUEST_TIMEOUT_SECONDS, map_gateway_errors
from shop.http.download import get_ssl_context


@dataclass(frozen=True, slots=True)
class ProviderResponse:
    status: int
    retry_after: str | None
    body: object  # None if it was not JSON

    def get_field(self, *path: str) -> Any:
        return get_nested_value(self.body, *path)

    def get_sanitized_text(self, *path: str) -> str:
        """Return the field at `path`, or the status, for storage: truncated, and with phone-like numbers redacted."""
        return sanitize_text(re.sub(r"\d{9,}", "…", str(self.get_field(*path) or self.status))[:300], max_length=300)


def get_nested_value(value: object, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


async def post_request(service: str, url: str, **options: Any) -> ProviderResponse:
    async with (
        map_gateway_errors(service),
        httpx.AsyncClient(verify=get_ssl_context(), timeout=REQUEST_TIMEOUT_SECONDS) as client,
    ):
        response = await client.post(url, **options)
    try:
        body = msgspec.json.decode(response.content)
    except ValueError:
        body = None
    return ProviderResponse(response.status_code, response.headers.get("retry-after"), body)
