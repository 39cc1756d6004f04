"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime

from shop.db.connection import Row


class StaffMemberRow(Row):
    id: int
    name: str
    login: str
    role: str
    password_hash: str
    created_at: datetime
    disabled_at: datetime | None
    signed_in_at: datetime | None
    totp_secret: str | None
    totp_step: int
