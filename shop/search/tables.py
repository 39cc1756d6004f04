from datetime import datetime

from sqlmodel import SQLModel

from shop.db.columns import define_column, define_identity


class ZeroResultQuery(SQLModel, table=True):
    """A query that returned no results. It has no reference to a shopper."""

    __tablename__ = "search_misses"

    key: str = define_column(primary_key=True)  # the normalized query, so that its spellings share a row
    query: str
    times: int
    last_at: datetime


class Synonym(SQLModel, table=True):
    __tablename__ = "search_synonyms"

    id: int = define_identity()
    key: str = define_column(unique=True)
    phrase: str  # matched against queries
    means: str  # the expansion
    created_at: datetime
