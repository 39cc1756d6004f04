"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime
from typing import Any
from uuid import UUID

from shop.db.connection import Row


class SmsMessageRow(Row):
    id: int
    at: datetime
    order_id: int | None
    event_id: int | None
    kind: str
    parts: int
    state: str
    reason: str
    unanswered: int


class WebhookRow(Row):
    id: int
    url: str
    encrypted_url: str
    types: list[str]
    secret: str
    old_secret: str
    secret_at: datetime
    resting_until: datetime | None
    failing_since: datetime | None
    disabled_at: datetime | None


class WebhookDeliveryRow(Row):
    id: int
    webhook_id: int
    at: datetime
    message_id: UUID
    body: dict[str, Any]
    state: str
    attempts: int
    tried_at: datetime | None
    error: str
