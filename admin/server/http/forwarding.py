"""Applies X-Forwarded-For, -Proto and -Host, only from NAQD_TRUSTED_PROXIES."""

from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any

import structlog
from litestar.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

PROXY_HEADERS = {b"x-forwarded-for", b"x-forwarded-proto", b"x-real-ip", b"forwarded"}
# A CDN names the client in one of these, which survive a proxy that overwrites X-Forwarded-For.
CDN_CLIENT_HEADERS = (b"cf-connecting-ip", b"true-client-ip", b"fastly-client-ip")
MAX_ADDRESS_LENGTH = 64  # bounds the size of a cache key
MAX_WARNING_COUNT = 10  # any client can send these headers

log = structlog.get_logger()


class ForwardingMiddleware:
    """Rewrites a request's client, scheme and host, and sets `untrusted_proxy` if that client is a proxy."""

    def __init__(self, app: ASGIApp, trusted_networks: Sequence[IPv4Network | IPv6Network]) -> None:
        self._app = app
        self._reported_proxies: set[str] = set()
        self._proxy_middleware = ProxyHeadersMiddleware(
            self._handle_forwarded_request, [str(network) for network in trusted_networks]
        )

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        peer = _normalize_address(scope["client"][0]) if scope.get("client") else None
        app: Any = self._app
        if peer:
            scope["client"] = scope["peer"] = (peer, scope["client"][1])
            if peer in self._proxy_middleware.trusted_hosts:
                app = self._proxy_middleware
            elif not PROXY_HEADERS.isdisjoint(dict(scope["headers"])):
                scope["untrusted_proxy"] = peer
                self._warn_about_proxy(peer)
        await app(scope, receive, send)

    async def _handle_forwarded_request(self, scope: Any, receive: Any, send: Any) -> None:
        if _normalize_address(scope["client"][0]) is None:  # a proxy may write "unknown"
            scope["client"] = scope["peer"]
        headers = dict(scope["headers"])  # the last value of each
        if (hosts := headers.get(b"x-forwarded-host")) is not None:
            other_headers = [header for header in scope["headers"] if header[0] != b"host"]
            scope["headers"] = [*other_headers, (b"host", hosts.rpartition(b",")[2].strip())]
        client = _normalize_address(scope["client"][0])
        if client and self._is_forwarding_for_another_client(client, headers):
            scope["untrusted_proxy"] = client
            # Only its network is logged, since the address may be a shopper's.
            self._warn_about_proxy(str(ip_network((client, 48 if ":" in client else 24), strict=False)))
        await self._app(scope, receive, send)

    def _is_forwarding_for_another_client(self, client: str, headers: dict[bytes, bytes]) -> bool:
        """Detect an untrusted hop in front of the trusted ones. The headers can be forged, so they only warn."""
        first_hop, separator, _ = headers.get(b"x-forwarded-for", b"").partition(b",")
        claimed_clients = [headers[name] for name in CDN_CLIENT_HEADERS if name in headers]
        if separator:
            claimed_clients.append(first_hop)
        for claimed_client in claimed_clients:
            host, _port = self._proxy_middleware.trusted_hosts.get_trusted_client_address(
                claimed_client.decode("latin1")
            )
            if _normalize_address(host[:MAX_ADDRESS_LENGTH]) not in (None, client):
                return True
        return False

    def _warn_about_proxy(self, proxy: str) -> None:
        if proxy not in self._reported_proxies and len(self._reported_proxies) < MAX_WARNING_COUNT:
            self._reported_proxies.add(proxy)
            log.warning(
                "A forwarded request came from a proxy that is not trusted. If the proxy is yours, add it to "
                "NAQD_TRUSTED_PROXIES (for a CDN, all its ranges): until then its shoppers count as one address "
                "and share one cap.",
                proxy=proxy,
            )


@lru_cache(maxsize=10_000)
def _normalize_address(host: str) -> str | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)
