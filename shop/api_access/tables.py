"""Tables of API keys and idempotency keys."""

from datetime import datetime

from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb


class ApiKey(SQLModel, table=True):
    """Never deleted, because events reference it."""

    __tablename__ = "api_keys"

    id: int = define_identity()
    name: str
    digest: str = define_column(unique=True)
    ending: str  # the key's last 4 characters, for display
    scopes: list[str] = define_jsonb()
    created_at: datetime
    used_at: datetime | None
    revoked_at: datetime | None


class IdempotencyKey(SQLModel, table=True):
    """The order that a request created. `key` and `request` are digests."""

    __tablename__ = "idempotency_keys"

    api_key_id: int = define_bigint(primary_key=True)
    key: str = define_column(primary_key=True)
    request: str
    order_id: int
    at: datetime = define_column(index=True)
