"""HTTP requests to untrusted URLs, restricted to public addresses to prevent server-side request forgery."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx

from shop.core.errors import DomainError, InvalidArgumentError
from shop.i18n import LazyText

Networks = Sequence[IPv4Network | IPv6Network]

MAX_REDIRECT_COUNT = 5
TIMEOUT_SECONDS = 30

_HEADERS = {"User-Agent": "Naqd", "Accept-Encoding": "identity"}  # prevents decompression bombs
_GLOBAL_UNICAST = ip_network("2000::/3")  # excludes IPv4-mapped and NAT64 addresses


class TransientDownloadError(DomainError):
    def __init__(self, reason: LazyText) -> None:
        super().__init__("unavailable", reason)


def is_public_address(raw_address: str) -> bool:
    address = ip_address(raw_address)
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    return address.is_global and not address.is_multicast


async def download_file(raw_url: str, max_megabytes: int) -> bytes:
    """Raise `TransientDownloadError` if a retry may succeed, and `InvalidArgumentError` for any other failure."""
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            url = httpx.URL(raw_url)
            for _ in range(MAX_REDIRECT_COUNT + 1):
                result = await _fetch_body_or_location(url, max_megabytes)
                if isinstance(result, bytes):
                    return result
                url = url.join(result)
    except httpx.InvalidURL, ValueError, OverflowError:
        raise _build_not_public_error() from None
    except OSError, httpx.HTTPError:
        raise TransientDownloadError(LazyText("The site could not be reached, or took too long.")) from None
    raise InvalidArgumentError(LazyText("The address redirects too many times."))


async def resolve_public_address(url: httpx.URL, allowed_networks: Networks = ()) -> str:
    """Return the IP address to connect to.

    Raise `InvalidArgumentError` if any address of the host is neither public nor in `allowed_networks`,
    and `OSError` if the host does not resolve.
    """
    if url.scheme not in {"http", "https"} or not url.host:
        raise _build_not_public_error()
    records = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    addresses = [str(entry[4][0]) for entry in sorted(records, key=lambda entry: entry[0])]  # IPv4 first
    for address in addresses:
        if not (is_public_address(address) or any(ip_address(address) in network for network in allowed_networks)):
            raise _build_not_public_error()
    return addresses[0]


@asynccontextmanager
async def open_public_request(
    method: str,
    url: httpx.URL,
    *,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
    allowed_networks: Networks = (),
) -> AsyncIterator[httpx.Response]:
    """Connect to the validated IP address, which prevents DNS rebinding. Follow no redirect and read no body."""
    address = await resolve_public_address(url, allowed_networks)
    async with (
        httpx.AsyncClient(verify=get_ssl_context(), trust_env=False, timeout=TIMEOUT_SECONDS) as client,
        client.stream(
            method,
            url.copy_with(host=address),
            headers={**_HEADERS, **(headers or {}), "Host": url.netloc.decode()},
            content=content,
            extensions={"sni_hostname": url.raw_host.decode()},
        ) as response,
    ):
        yield response


async def _fetch_body_or_location(url: httpx.URL, max_megabytes: int) -> bytes | str:
    async with open_public_request("GET", url) as response:
        if response.has_redirect_location:
            return response.headers["Location"]
        if response.status_code != httpx.codes.OK:
            reason = LazyText("The site answered with the error {status}.", status=response.status_code)
            is_transient = response.status_code in {408, 429} or response.is_server_error
            raise TransientDownloadError(reason) if is_transient else InvalidArgumentError(reason)
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > max_megabytes << 20:
                raise build_file_size_error(max_megabytes)
        return bytes(body)


@cache
def get_ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _build_not_public_error() -> InvalidArgumentError:
    return InvalidArgumentError(LazyText("This is not a public web address."))


def build_file_size_error(megabytes: int) -> InvalidArgumentError:
    return InvalidArgumentError(LazyText("The file is larger than {count} MB.", count=megabytes))
