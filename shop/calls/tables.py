"""Tables of the call center."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb

_IS_OPEN_SQL = text("closed_at IS NULL")


class CallTask(SQLModel, table=True):
    __tablename__ = "call_tasks"
    __table_args__ = (
        Index("call_tasks_one_open", "order_id", unique=True, postgresql_where=_IS_OPEN_SQL),
        Index("call_tasks_in_turn", "promised_at", "created_at", "id", postgresql_where=_IS_OPEN_SQL),
    )

    id: int = define_identity()
    order_id: int = define_column(foreign_key="orders.id", index=True)
    kind: str = define_column(default="'confirm'")  # or 'redeliver', after a failed delivery attempt
    created_at: datetime
    due_at: datetime
    attempts: int = define_column(default="0")  # consecutive unanswered calls
    promised_at: datetime | None  # the time of a callback that the shopper requested
    promised_by: int | None = define_bigint(foreign_key="staff.id")  # the operator that the callback is reserved for
    closed_at: datetime | None


class CallClaim(SQLModel, table=True):
    """An operator's lease on a phone number, which covers all of its orders and expires at `until`."""

    __tablename__ = "call_claims"

    phone: str = define_column(primary_key=True)
    staff_id: int = define_bigint(foreign_key="staff.id")
    until: datetime


class LastCall(SQLModel, table=True):
    """Each operator's latest UndoRecord, as JSON in `step`."""

    __tablename__ = "last_calls"

    staff_id: int = define_bigint(primary_key=True, foreign_key="staff.id")
    at: datetime
    step: dict[str, Any] = define_jsonb()
