"""Client that signs and posts messages according to the Standard Webhooks specification."""

import hmac
import secrets
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress

import httpx

from shop.core import clock
from shop.core.errors import InvalidArgumentError
from shop.gateways.errors import (
    GatewayError,
    GatewayRateLimitedError,
    GatewayRejectedError,
    describe_http_error,
    map_gateway_errors,
)
from shop.http.download import Networks, open_public_request, resolve_public_address
from shop.i18n import LazyText

_SECRET_PREFIX = "whsec_"
_OVERLOAD_STATUSES = (429, 502, 503, 504)


class WebhookGoneError(GatewayRejectedError):
    """The receiver responded with 410 Gone."""


def generate_webhook_secret() -> str:
    return _SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def validate_secret(secret: str) -> str:
    """Require the specification's format: the prefix, then 24 to 64 bytes in base64."""
    with suppress(ValueError):
        key = b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
        if secret.startswith(_SECRET_PREFIX) and 24 <= len(key) <= 64:
            return secret
    raise InvalidArgumentError(LazyText("Paste the whole signing secret, which begins with whsec_."), "secret")


def get_url_host(url: str) -> str:
    """Return the host and port only, since the rest of `url` often contains a token."""
    return httpx.URL(url).netloc.decode()


async def validate_webhook_url(raw_url: str, private_networks: Networks) -> str:
    """Normalize `raw_url` and report errors on entry. Each delivery validates the resolved address again."""
    url = raw_url if "://" in raw_url else f"https://{raw_url}"
    try:
        if (httpx.URL(url).port or 0) not in range(2**16):
            raise InvalidArgumentError(_describe_non_public_url())
        await resolve_public_address(httpx.URL(url), private_networks)
    except InvalidArgumentError, httpx.InvalidURL, ValueError:
        raise InvalidArgumentError(_describe_non_public_url(), "url") from None
    except OSError:
        raise InvalidArgumentError(LazyText("No site with this name was found."), "url") from None
    return url


async def post_signed_message(
    url: str, signing_secrets: Sequence[str], message_id: str, body: bytes, private_networks: Networks
) -> None:
    """Redirects are not followed, and the response body is not read."""
    host, timestamp = get_url_host(url), str(int(clock.get_now().timestamp()))
    signed_content = f"{message_id}.{timestamp}.".encode() + body
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(_compute_signature(secret, signed_content) for secret in signing_secrets),
    }
    try:
        async with (
            map_gateway_errors(host),
            open_public_request(
                "POST", httpx.URL(url), headers=headers, content=body, allowed_networks=private_networks
            ) as response,
        ):
            status, retry_after = response.status_code, response.headers.get("retry-after")
    except InvalidArgumentError:
        raise GatewayRejectedError(_describe_non_public_url()) from None
    if status == 410:
        raise WebhookGoneError(describe_http_error(host, status))
    if status in _OVERLOAD_STATUSES:
        raise GatewayRateLimitedError(describe_http_error(host, status), retry_after)
    if not response.is_success:
        raise GatewayError(describe_http_error(host, status))


def _compute_signature(secret: str, signed_content: bytes) -> str:
    digest = hmac.digest(b64decode(secret.removeprefix(_SECRET_PREFIX)), signed_content, "sha256")
    return f"v1,{b64encode(digest).decode()}"


def _describe_non_public_url() -> LazyText:
    return LazyText(
        "Give a public web address, such as https://shop.example/naqd. "
        "A private one works only if its network is listed in NAQD_WEBHOOK_NETWORKS."
    )
