"""Tables derived from the orders. aggregation.py maintains them."""

from datetime import date

from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb


class _Measures(SQLModel):
    placed: int
    waiting: int
    called: int
    called_promptly: int
    confirmed: int
    dispatched: int
    delivered: int
    settled: int
    cancelled: int
    returned: int
    calls: int
    units: int
    units_kept: int
    worth: int = define_bigint()
    revenue: int = define_bigint()
    settled_revenue: int = define_bigint()
    fees: int = define_bigint()


class ChangedOrder(SQLModel, table=True):
    """A queue written by triggers. `order_id` is not unique, so that writers never block each other."""

    __tablename__ = "changed_orders"

    id: int = define_identity()
    order_id: int


class CountedOrder(_Measures, table=True):
    """An order's current contribution to report_sums, which is subtracted when the order changes."""

    __tablename__ = "counted_orders"

    order_id: int = define_column(primary_key=True)
    day: date
    channel: str
    via: str
    operator: str
    region: str
    courier: str | None
    wait: str | None
    cancel_reason: str | None
    return_reason: str | None
    products: list[list[int]] = define_jsonb()


class ReportSum(_Measures, table=True):
    """Sums of the orders with one `key`, placed on `day` (`days` = 1) or in the week from that Monday (7)."""

    __tablename__ = "report_sums"

    dimension: str = define_column(primary_key=True)
    days: int = define_column(primary_key=True)
    day: date = define_column(primary_key=True)
    key: str = define_column(primary_key=True)
