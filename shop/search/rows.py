"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime

from shop.db.connection import Row


class ZeroResultQueryRow(Row):
    key: str
    query: str
    times: int
    last_at: datetime


class SynonymRow(Row):
    id: int
    key: str
    phrase: str
    means: str
    created_at: datetime
