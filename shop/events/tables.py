"""Tables of the event log, the outbox and the scheduler."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb, define_optional_text


class Event(SQLModel, table=True):
    """Never deleted, so it holds no name, phone, address or free text."""

    __tablename__ = "events"
    __table_args__ = (
        Index("events_of_order", "order_id", "id", postgresql_where=text("order_id IS NOT NULL")),
        Index("events_of_shop", "id", postgresql_where=text("order_id IS NULL")),
        Index("events_by_staff", "actor_id", "id", postgresql_where=text("actor_kind = 'staff'")),
    )

    id: int = define_identity()
    at: datetime
    code: str
    order_id: int | None
    actor_kind: str
    actor_id: int | None = define_bigint()
    data: dict[str, Any] = define_jsonb()


class Job(SQLModel, table=True):
    """A pending job. The row is deleted when its handler succeeds."""

    __tablename__ = "outbox"
    __table_args__ = (
        Index("outbox_due", "due_at", postgresql_where=text("failed_at IS NULL")),
        Index("outbox_telegram", "id", postgresql_where=text("handler = 'telegram.send'")),
    )

    id: int = define_identity()
    handler: str
    payload: dict[str, Any] = define_jsonb()
    created_at: datetime
    due_at: datetime  # when the relay next claims it
    running_until: datetime | None  # postponed: a message that is still queued may not start it before this time
    waiting_since: datetime | None  # `due_at` before the first claim of this attempt
    unfinished_runs: int = define_column(default="0")  # starts of this attempt
    attempts: int = define_column(default="0")
    last_error: str = define_optional_text()
    failed_at: datetime | None  # set after the last attempt; cleared by a manual retry


class ScheduledRun(SQLModel, table=True):
    """The state of a periodic job, shared by all workers."""

    __tablename__ = "scheduled_runs"

    name: str = define_column(primary_key=True)
    began_at: datetime | None  # the start of the last successful run
    attempts: int = define_column(default="0")  # since that run
    retry_at: datetime | None
    last_error: str = define_optional_text()
