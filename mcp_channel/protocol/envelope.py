"""A partial parse of a JSON-RPC message, for routing and cache keys. Only the SDK validates messages."""

from collections.abc import Hashable

import msgspec
from mcp_types import CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from msgspec import Raw, Struct, field
from starlette.types import Scope

from mcp_channel.http import Headers

_VERSION_HEADER = b"mcp-protocol-version"
_BATCHING_VERSION = b"2025-03-26"  # also assumed when no version is sent
_LEGACY_VERSIONS = {version.encode() for version in HANDSHAKE_PROTOCOL_VERSIONS}
_VALIDATED_HEADERS = (_VERSION_HEADER, b"mcp-method", b"mcp-name", b"accept", b"content-type")
_MAX_KEY_LENGTH = 1000


class _Meta(Struct):
    version: str = field(name=PROTOCOL_VERSION_META_KEY, default="")
    capabilities: Raw = field(name=CLIENT_CAPABILITIES_META_KEY, default=Raw())
    client: Raw = field(name=CLIENT_INFO_META_KEY, default=Raw())
    locale: Raw = field(name="openai/locale", default=Raw())


class _Params(Struct):
    name: str = ""
    uri: str = ""
    arguments: Raw = Raw()
    meta: _Meta = field(name="_meta", default_factory=_Meta)


class Envelope(Struct):
    jsonrpc: str = ""
    id: str | int | None = None
    method: str = ""
    params: _Params = field(default_factory=_Params)

    def get_transport_key(self, scope: Scope, headers: Headers) -> Hashable:
        """Return everything that the SDK's HTTP transport validates in a tool call, or None for other messages."""
        if (scope["method"], self.jsonrpc, self.method) != ("POST", "2.0", "tools/call") or self.id is None:
            return None
        # With a duplicate header, the SDK and `headers` might use different values.
        if len(headers) != len(scope["headers"]):
            return None
        key = (self.params.name, self.params.meta.version, *map(headers.get, _VALIDATED_HEADERS))
        return key if sum(map(len, filter(None, key))) <= _MAX_KEY_LENGTH else None

    def get_cache_key(self, transport_key: Hashable) -> Hashable:
        """Return everything that a tool result depends on, or None if the message is not cacheable."""
        meta = self.params.meta
        inputs = b"\n".join((self.params.arguments, meta.capabilities, meta.client, meta.locale))
        return (transport_key, inputs) if transport_key and len(inputs) <= _MAX_KEY_LENGTH else None

    def build_header_overrides(self, headers: Headers) -> Headers:
        """Some clients send a modern body with a 2025 version header, which would select the legacy response format."""
        version = self.params.meta.version
        if headers.get(_VERSION_HEADER) not in _LEGACY_VERSIONS or version not in MODERN_PROTOCOL_VERSIONS:
            return {}
        name = self.params.name or self.params.uri
        overrides = {_VERSION_HEADER: version, b"mcp-method": self.method, b"mcp-name": name}
        return {header: value.encode() for header, value in overrides.items() if value}


_ENVELOPE_DECODER = msgspec.json.Decoder(Envelope)
_BATCH_DECODER = msgspec.json.Decoder(list[Raw])


def parse_envelope(body: bytes) -> Envelope:
    try:
        return _ENVELOPE_DECODER.decode(body)
    except ValueError, RecursionError:
        return Envelope()


def split_batch(headers: Headers, body: bytes) -> list[bytes]:
    """Return the messages of a batch, or [] unless `body` is a batch and the protocol revision allows it."""
    if headers.get(_VERSION_HEADER, _BATCHING_VERSION) != _BATCHING_VERSION:
        return []
    try:
        return [bytes(message) for message in _BATCH_DECODER.decode(body)]
    except ValueError, RecursionError:
        return []


def encode_response(request_id: object, result: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (msgspec.json.encode(request_id), result)
