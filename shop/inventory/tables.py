"""Tables of stock levels, their ledger and pending counts."""

from datetime import datetime

from sqlalchemy import CheckConstraint, Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_computed, define_identity, define_optional_text


class StockLevel(SQLModel, table=True):
    """One row per variant. It is a separate table, so that a price update never blocks an order.

    A count may be lower than `reserved`. The trigger `stock_not_oversold` rejects any increase of `reserved`
    that the count does not cover. Read the view `effective_stock_levels`, which includes pending counts.
    """

    __tablename__ = "stock_levels"
    __table_args__ = (
        CheckConstraint("reserved >= 0 AND on_hand >= 0", name="stock_not_negative"),
        Index("stock_levels_shortage", "variant_id", postgresql_where=text("shortage > 0")),
        Index("stock_levels_missed", "variant_id", postgresql_where=text("missed")),
    )

    variant_id: int = define_bigint(primary_key=True, foreign_key="variants.id", ondelete="CASCADE")
    on_hand: int | None  # null: untracked, and always sellable
    reserved: int = define_column(default="0")
    missed: bool = define_column(default="false")  # a picker could not find it, so `on_hand` is unreliable
    available: int | None = define_computed("CASE WHEN missed OR on_hand < reserved THEN 0 ELSE on_hand - reserved END")
    # A column, because an index predicate on `reserved` would prevent HOT updates of reservations.
    shortage: int = define_computed("greatest(reserved - on_hand, 0)")


class StockMovement(SQLModel, table=True):
    """A variant's movements sum to its level, and an order's to its reservation."""

    __tablename__ = "stock_movements"
    __table_args__ = (
        Index("stock_movements_of_variant", "variant_id", "id"),
        Index("stock_movements_by_hand", "variant_id", "id", postgresql_where=text("order_id IS NULL")),
        Index("stock_movements_of_order", "order_id", postgresql_where=text("order_id IS NOT NULL")),
    )

    id: int = define_identity()
    at: datetime
    variant_id: int = define_bigint(foreign_key="variants.id")
    on_hand_change: int
    reserved_change: int
    reason: str
    note: str = define_optional_text()
    order_id: int | None
    actor_kind: str
    actor_id: int | None = define_bigint()


class PendingCount(SQLModel, table=True):
    """A committed count that is not yet applied to its level. A variant's highest `id` is the effective one."""

    __tablename__ = "pending_counts"

    variant_id: int = define_bigint(primary_key=True)
    id: int = define_identity()
    on_hand: int | None
    actor_kind: str
    actor_id: int | None = define_bigint()
