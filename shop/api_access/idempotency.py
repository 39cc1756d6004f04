"""Maps an API client's idempotency key to at most one order."""

import hmac
from hashlib import sha256

import msgspec

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, InvalidArgumentError
from shop.db.connection import Connection, Row
from shop.db.statements import Statement, build_insert
from shop.i18n import LazyText

IDEMPOTENCY_HEADER = "Idempotency-Key"


class _ClaimRow(Row):
    request: str
    order_id: int


class IdempotentRequest:
    """The JSON encoding of `payload` is stored as a digest: renaming one of its fields invalidates pending retries."""

    def __init__(self, actor: Actor, key: str, payload: object) -> None:
        self._api_key_id = actor.id
        self._key_digest = sha256(key.encode()).hexdigest()
        # Keyed with `key`, which is not stored: a plain hash would allow a brute-force search for the phone.
        self._payload_digest = hmac.new(key.encode(), msgspec.json.encode(payload), "sha256").hexdigest()

    def build_claim_statement(self, order_id: int) -> Statement:
        return build_insert(
            "idempotency_keys",
            api_key_id=self._api_key_id,
            key=self._key_digest,
            request=self._payload_digest,
            order_id=order_id,
            at=clock.get_now(),
        ).raise_on_conflict(ConcurrentUpdateError())

    async def find_order_id(self, db: Connection) -> int | None:
        """Return the order that claimed the key. Raises if that request had a different payload."""
        claim = await db.fetch_optional(
            _ClaimRow,
            t"""SELECT request, order_id FROM idempotency_keys
                WHERE api_key_id = {self._api_key_id} AND key = {self._key_digest}""",
        )
        if claim and claim.request != self._payload_digest:
            message = LazyText("This key was used for a different order. Make a new key for each order.")
            raise InvalidArgumentError(message, IDEMPOTENCY_HEADER)
        return claim.order_id if claim else None
