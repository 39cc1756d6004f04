"""None of these holds a phone, a name or an address."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb, define_optional_text


class SmsMessage(SQLModel, table=True):
    __tablename__ = "sms_messages"
    __table_args__ = (Index("sms_messages_once", "order_id", "kind", unique=True),)

    id: int = define_identity()
    at: datetime
    order_id: int | None  # null for the owner's test
    event_id: int | None = define_bigint()  # what it tells of
    kind: str
    parts: int
    state: str  # see sms_log.py
    reason: str = define_optional_text()
    unanswered: int = define_column(default="0")  # attempts that may have gone through


class RefusedTemplate(SQLModel, table=True):
    """Until the provider accepts a message made from it."""

    __tablename__ = "refused_templates"

    template: str = define_column(primary_key=True)
    reason: str
    at: datetime


class Alert(SQLModel, table=True):
    """Waits for the next message to the staff's chat."""

    __tablename__ = "alerts"

    id: int = define_identity()
    at: datetime
    order_id: int | None  # a new order, worded when it is sent
    html: str = define_optional_text()  # anything else


class LowStockNotice(SQLModel, table=True):
    """Staff know that this variant is low, or sold out. The row goes when it is restocked."""

    __tablename__ = "low_stock_notices"

    variant_id: int = define_bigint(primary_key=True)
    sold_out: bool


class Webhook(SQLModel, table=True):
    __tablename__ = "webhooks"

    id: int = define_identity()
    url: str  # the origin only
    encrypted_url: str = define_optional_text()
    types: list[str] = define_jsonb()
    secret: str  # encrypted, as is old_secret
    old_secret: str = define_optional_text()  # also signs, for a while after it was replaced
    secret_at: datetime
    resting_until: datetime | None  # it is overloaded or silent, so nothing is sent until then
    failing_since: datetime | None
    disabled_at: datetime | None


class WebhookDelivery(SQLModel, table=True):
    __tablename__ = "webhook_deliveries"
    __table_args__ = (Index("webhook_deliveries_of_webhook", "webhook_id", "id"),)

    id: int = define_identity()
    webhook_id: int = define_bigint(foreign_key="webhooks.id", ondelete="CASCADE")
    at: datetime
    message_id: UUID = define_column(default="gen_random_uuid()")
    body: dict[str, Any] = define_jsonb()
    state: str = define_column(default="'waiting'")  # then delivered or failed
    attempts: int = define_column(default="0")
    tried_at: datetime | None
    error: str = define_optional_text()
