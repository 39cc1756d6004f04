"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime
from typing import Any

from shop.db.connection import Row


class UploadRow(Row):
    id: str
    file_name: str
    state: str
    progress: int
    choices: dict[str, Any]
    report: dict[str, Any]
    staff_id: int | None
    created_at: datetime
