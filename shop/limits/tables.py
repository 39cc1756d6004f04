"""The tables of quota counters."""

from datetime import datetime

from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column


class QuotaCounter(SQLModel, table=True):
    """The total number of uses of one quota."""

    __tablename__ = "tallies"

    key: str = define_column(primary_key=True)
    used: int = define_bigint()
    expires_at: datetime


class QuotaUsage(SQLModel, table=True):
    """The time of each use, so that checking a sliding window is one index lookup for any limit."""

    __tablename__ = "tally_marks"

    key: str = define_column(primary_key=True)
    number: int = define_bigint(primary_key=True)
    at: datetime
