"""Identifies the client of a request, and defines the limits and quotas that apply to it."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

from shop.context import AppContext
from shop.core import clock
from shop.core.signing import Signer
from shop.limits.quotas import DAY, HOUR, Quota
from shop.settings.ordering import Limits

HOST_REQUEST_FACTOR = 25
HOST_VALUE_FACTOR = 25
SHARED_KEY_PREFIX = "host:"
MAX_DISCLOSURES_PER_PHONE_PER_DAY = 20
MAX_FAILED_LOOKUPS_PER_ADDRESS_PER_HOUR = 30


@dataclass(frozen=True, slots=True)
class ClientIdentity:
    """Addresses are identified by keyed hashes, so no quota key or order holds an IP address."""

    # Identifies one shopper: an IP address or an OpenAI subject. None behind an AI host that sends no subject,
    # where one shopper's failures must not count against the others.
    address_hash: str | None
    network_hash: str  # the IPv4 /24 or IPv6 /48
    host: str | None = None  # the AI host whose IP range the request came from

    @property
    def key(self) -> str:
        """Stored on an order: the shopper's `address_hash`, or else the AI host that many shoppers share."""
        return self.address_hash or f"{SHARED_KEY_PREFIX}{self.host}"

    def get_unconfirmed_value_limit(self, limits: Limits) -> int:
        return limits.unconfirmed_value_per_address * (1 if self.address_hash else HOST_VALUE_FACTOR)

    def get_request_limit(self, limits: Limits) -> tuple[str, int]:
        """Return the rate limiter's key and its limit per minute."""
        if self.host:
            return self.host, limits.requests_per_ip_per_minute * HOST_REQUEST_FACTOR
        return self.address_hash or self.network_hash, limits.requests_per_ip_per_minute

    def get_order_quotas(self, limits: Limits) -> list[Quota]:
        quotas = self._get_address_quotas("orders", limits.orders_per_ip_per_hour)
        if self.host:
            return [*quotas, get_host_quota(self.host, limits)]
        today = clock.get_today()
        return [*quotas, Quota.create_daily(f"network:{self.network_hash}", limits.orders_per_network_per_day, today)]

    def get_disclosure_quotas(self, phone: str, limits: Limits) -> list[Quota]:
        """Limits on the rejections that reveal what `phone` has ordered. `refusals` is their stored key prefix."""
        phone_quota = Quota(f"refusals:phone:{phone}", MAX_DISCLOSURES_PER_PHONE_PER_DAY, DAY)
        return [phone_quota, *self._get_address_quotas("refusals", limits.orders_per_ip_per_hour)]

    def get_lookup_quotas(self) -> list[Quota]:
        return self._get_address_quotas("lookups", MAX_FAILED_LOOKUPS_PER_ADDRESS_PER_HOUR)

    def _get_address_quotas(self, key_prefix: str, limit: int) -> list[Quota]:
        return [Quota(f"{key_prefix}:{self.address_hash}", limit, HOUR)] if self.address_hash else []


def identify_client(context: AppContext, ip: str, openai_subject: object = None) -> ClientIdentity:
    normalized_ip, client = _identify_ip(context.signer, ip)
    host, network = context.settings.ai.find_host(normalized_ip), client.network_hash
    if host is None:
        return client
    # Any client can send a subject, so it is trusted only from OpenAI's IP ranges.
    if host == "openai" and isinstance(openai_subject, str) and openai_subject:
        return ClientIdentity(_hash_identifier(context.signer, f"subject:{openai_subject!a}"), network, host)
    return ClientIdentity(None, network, host)


def get_host_quota(host: str, limits: Limits) -> Quota:
    return Quota(f"host:{host}", limits.orders_per_host_per_hour, HOUR)


def get_daily_ai_quota(limits: Limits, day: date) -> Quota:
    return Quota.create_daily("ai", limits.ai_orders_per_day, day)


@lru_cache(maxsize=10_000)
def _identify_ip(signer: Signer, ip: str) -> tuple[str, ClientIdentity]:
    try:
        address = ip_address(ip.partition("%")[0])
    except ValueError:  # a Unix socket or a malformed proxy header: all such clients share one identity
        address = ip_address("0.0.0.0")
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    prefix_lengths = (32, 24) if address.version == 4 else (64, 48)
    networks = (ip_network((address, length), strict=False) for length in prefix_lengths)
    address_hash, network_hash = (_hash_identifier(signer, str(network)) for network in networks)
    return str(address), ClientIdentity(address_hash, network_hash)


def _hash_identifier(signer: Signer, identifier: str) -> str:
    """Keyed, because a plain hash of an IPv4 address is reversed by enumeration."""
    return signer.sign("caller", identifier).rpartition(".")[2]
