"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime
from typing import Any

from shop.db.connection import Row


class EventRow(Row):
    id: int
    at: datetime
    code: str
    order_id: int | None
    actor_kind: str
    actor_id: int | None
    data: dict[str, Any]


class JobRow(Row):
    id: int
    handler: str
    payload: dict[str, Any]
    created_at: datetime
    due_at: datetime
    running_until: datetime | None
    waiting_since: datetime | None
    unfinished_runs: int
    attempts: int
    last_error: str
    failed_at: datetime | None


class ScheduledRunRow(Row):
    name: str
    began_at: datetime | None
    attempts: int
    retry_at: datetime | None
    last_error: str
