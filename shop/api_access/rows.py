"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime

from shop.db.connection import Row


class ApiKeyRow(Row):
    id: int
    name: str
    digest: str
    ending: str
    scopes: list[str]
    created_at: datetime
    used_at: datetime | None
    revoked_at: datetime | None
