"""Creates, revokes and authenticates API keys. A key has 192 random bits, so it needs no slow hash."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from hashlib import sha256

from shop.api_access.rows import ApiKeyRow
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError, NotFoundError
from shop.core.text import sanitize_text
from shop.db.connection import Connection
from shop.db.statements import build_insert, build_update
from shop.events.record import build_event_statements
from shop.i18n import LazyText

SCOPES: dict[str, LazyText] = {
    "catalog.read": LazyText("Read products and delivery terms"),
    "catalog.write": LazyText("Change prices and stock"),
    "orders.create": LazyText("Place orders"),
    "orders.read": LazyText("Read orders, with names, phones and addresses"),
    "orders.write": LazyText("Change the status of orders"),
}
_USED_AT_UPDATE_INTERVAL = timedelta(minutes=1)


async def create_api_key(db: Connection, actor: Actor, name: str, scopes: Collection[str] = SCOPES) -> str:
    """Return the plaintext key. Only its hash is stored."""
    if not (name := sanitize_text(name, max_length=80, field="name")):
        raise InvalidArgumentError(LazyText("Name the key after the program that will use it."), "name")
    if not scopes or not all(scope in SCOPES for scope in scopes):
        raise InvalidArgumentError(LazyText("Choose what the key may do."), "scopes")
    key, granted_scopes = f"naqd_{secrets.token_hex(24)}", [scope for scope in SCOPES if scope in scopes]
    await db.execute_atomically(
        build_insert(
            "api_keys",
            name=name,
            digest=_hash_key(key),
            ending=key[-4:],
            scopes=granted_scopes,
            created_at=clock.get_now(),
        ),
        *build_event_statements("api_key.created", actor, name=name, scopes=granted_scopes),
    )
    return key


async def revoke_api_key(db: Connection, actor: Actor, key_id: int) -> None:
    name = await db.fetch_optional_value(str, t"SELECT name FROM api_keys WHERE id = {key_id} AND revoked_at IS NULL")
    if name is None:
        raise NotFoundError(LazyText("There is no working key {number}.", number=key_id))
    await db.execute_atomically(
        build_update("api_keys", key_id, revoked_at=clock.get_now()),
        *build_event_statements("api_key.revoked", actor, name=name),
    )


async def list_api_keys(db: Connection) -> list[ApiKeyRow]:
    return await db.fetch_all(ApiKeyRow, t"SELECT * FROM api_keys ORDER BY revoked_at IS NOT NULL, id DESC")


async def authenticate_api_key(db: Connection, token: str) -> ApiKeyRow | None:
    digest = _hash_key(token)
    key = await db.fetch_optional(ApiKeyRow, t"SELECT * FROM api_keys WHERE digest = {digest} AND revoked_at IS NULL")
    if key and (key.used_at is None or key.used_at < clock.get_now() - _USED_AT_UPDATE_INTERVAL):
        await db.execute_atomically(build_update("api_keys", key.id, used_at=clock.get_now()))
    return key


def _hash_key(key: str) -> str:
    return sha256(key.encode()).hexdigest()
