"""The table of console uploads."""

from datetime import datetime
from typing import Any

from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_jsonb


class Upload(SQLModel, table=True):
    """A file uploaded in the console for import, with its options and latest report."""

    __tablename__ = "uploads"

    id: str = define_column(primary_key=True)
    file_name: str
    state: str  # checking -> ready or refused; ready -> applying -> done or refused; failed; expired
    progress: int = define_column(default="0")  # percent
    choices: dict[str, Any] = define_jsonb()
    report: dict[str, Any] = define_jsonb(default="'{}'")
    staff_id: int | None = define_bigint()
    created_at: datetime
