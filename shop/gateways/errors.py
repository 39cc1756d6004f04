"""Errors of requests to external services. Staff see their messages, which therefore never contain a URL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime

import httpx

from shop.core import clock
from shop.core.errors import DomainError
from shop.i18n import LazyText
from shop.settings.model import Settings

REQUEST_TIMEOUT_SECONDS = 15.0
_DEFAULT_RETRY_DELAY = timedelta(seconds=30)
_MAX_RETRY_DELAY = timedelta(days=1)


class GatewayError(DomainError):
    """A failed request. Unless a subclass says otherwise, a retry may succeed."""

    def __init__(self, reason: LazyText) -> None:
        super().__init__("gateway", reason)

    def format_reason(self, settings: Settings) -> str:
        """Return the message in the shop's language, for storage in a delivery log."""
        return self.message.translate(settings.shop.language)


class GatewayRejectedError(GatewayError):
    """A permanent failure: the same request would be rejected again."""


class GatewayOutcomeUnknownError(GatewayError):
    """The request was sent, and may or may not have been executed."""


class GatewayRateLimitedError(GatewayError):
    def __init__(self, reason: LazyText, retry_after: object) -> None:
        super().__init__(reason)
        self.retry_delay = _parse_retry_after(str(retry_after))


def describe_http_error(service: str, status: int) -> LazyText:
    return LazyText("{service} answered with the error {status}.", service=service, status=status)


@asynccontextmanager
async def map_gateway_errors(service: str) -> AsyncIterator[None]:
    """Apply a total timeout and raise GatewayError. The cause is suppressed, since it may quote a secret URL."""
    try:
        async with asyncio.timeout(REQUEST_TIMEOUT_SECONDS):
            yield
    except TimeoutError, httpx.ReadTimeout:
        raise GatewayOutcomeUnknownError(LazyText("{service} did not answer in time.", service=service)) from None
    except OSError, httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL:
        raise GatewayError(LazyText("{service} could not be reached.", service=service)) from None
    except httpx.HTTPError:
        raise build_unreadable_response_error(service) from None


def build_unreadable_response_error(service: str) -> GatewayOutcomeUnknownError:
    return GatewayOutcomeUnknownError(LazyText("The answer from {service} could not be read.", service=service))


def _parse_retry_after(retry_after: str) -> timedelta:
    """Parse a Retry-After value, which is a number of seconds or an HTTP date."""
    delay = _DEFAULT_RETRY_DELAY
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            delay = timedelta(seconds=int(retry_after))
        else:
            delay = parsedate_to_datetime(retry_after).replace(tzinfo=UTC) - clock.get_now()
    return min(max(delay, timedelta(seconds=1)), _MAX_RETRY_DELAY)
