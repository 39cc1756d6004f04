"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime

from shop.db.connection import Row


class CallTaskRow(Row):
    id: int
    order_id: int
    kind: str
    created_at: datetime
    due_at: datetime
    attempts: int
    promised_at: datetime | None
    promised_by: int | None
    closed_at: datetime | None
