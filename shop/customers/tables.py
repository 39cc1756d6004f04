"""The customers table."""

from datetime import datetime

from sqlalchemy import Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_optional_text


class Customer(SQLModel, table=True):
    __tablename__ = "customers"
    __table_args__ = (
        Index("customers_blocked", "blocked_at", "phone", postgresql_where=text("blocked_at IS NOT NULL")),
    )

    phone: str = define_column(primary_key=True)
    version: int  # incremented by any change that could invalidate an order from this phone
    ordered_at: datetime | None  # an upper bound on `placed_at` of this phone's orders
    blocked_at: datetime | None
    blocked_by: int | None = define_bigint(foreign_key="staff.id")
    block_reason: str = define_optional_text()
