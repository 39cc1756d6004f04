"""The tables of orders, checkouts and test orders."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import CheckConstraint, Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb, define_optional_text


class Order(SQLModel, table=True):
    __tablename__ = "orders"
    __table_args__ = (
        CheckConstraint("total_to_pay = items_total + delivery_fee - discount", name="orders_total"),
        CheckConstraint("discount >= 0 AND total_to_pay >= 0", name="orders_discount"),
        Index("orders_by_time", "placed_at", "id"),
        Index("orders_by_status", "status", "placed_at", "id"),
        Index("orders_by_phone", "phone", "placed_at"),
        Index("orders_by_last_digits", text('"right"(phone::text, 4)')),
        Index(
            "orders_by_second_phone",
            text('"right"(second_phone::text, 4)'),
            postgresql_where=text("second_phone <> ''"),
        ),
        Index(
            "orders_by_name",
            text("array_to_tsvector(string_to_array(name_key::text, ' '::text))"),
            postgresql_using="gin",
        ),
        Index("orders_by_change", "change_position", "status_at"),
        Index("orders_merged", "merged_into", postgresql_where=text("merged_into IS NOT NULL")),
        Index(
            "orders_unconfirmed_by_caller",
            "caller_key",
            postgresql_where=text("status = 'received' AND caller_key IS NOT NULL"),
        ),
    )

    id: int = define_column(primary_key=True)  # the eight-digit number shown to the shopper
    status: str
    version: int = define_column(default="1")  # incremented by every change, to detect a stale form
    channel: str
    confirmed_via: str
    language: str
    terms_version: str
    customer_name: str
    name_key: str
    phone: str
    second_phone: str = define_optional_text()
    region: str
    district: str = define_optional_text()
    address: str = define_optional_text()
    landmark: str = define_optional_text()
    note: str = define_optional_text()  # written by the shopper
    delivery_day: date | None
    items_total: int = define_bigint()
    delivery_fee: int = define_bigint()
    discount: int = define_bigint(default="0")
    total_to_pay: int = define_bigint()
    placed_at: datetime
    status_at: datetime  # when it entered its present status
    first_call_at: datetime | None
    call_wait: int | None  # minutes until `first_call_at`, within the calling hours then in effect
    confirmed_at: datetime | None
    operator_id: int | None = define_bigint(foreign_key="staff.id")  # who confirmed it, or else cancelled it
    cancel_reason: str | None
    merged_into: int | None = define_column(foreign_key="orders.id")  # the order that received its lines
    caller_key: str | None  # ClientIdentity.key; None for a trusted caller, and once anonymised
    anonymised_at: datetime | None
    change_position: int | None = define_bigint()  # in the API's list of changes; every change clears it


class OrderLine(SQLModel, table=True):
    """Snapshots the names and the price at the time of sale."""

    __tablename__ = "order_lines"
    __table_args__ = (
        Index("order_lines_of_order", "order_id", "variant_id", unique=True),
        CheckConstraint("quantity > 0", name="order_lines_quantity"),
    )

    id: int = define_identity()
    order_id: int = define_column(foreign_key="orders.id")
    variant_id: int = define_bigint(foreign_key="variants.id", index=True)
    product_id: int = define_bigint()
    product_code: str
    sku: str
    names: dict[str, str] = define_jsonb()
    options: str
    price: int = define_bigint()
    quantity: int
    dispatched: int = define_column(default="0")
    delivered: int = define_column(default="0")
    returned: int = define_column(default="0")


class OrderNote(SQLModel, table=True):
    """A staff note. It is not an event, because events are permanent and notes can be erased."""

    __tablename__ = "order_notes"

    id: int = define_identity()
    order_id: int = define_column(foreign_key="orders.id", index=True)
    at: datetime
    staff_id: int | None = define_bigint(foreign_key="staff.id")
    kind: str  # note, or past_limit: the reason for overriding a per-phone limit
    text: str


class Checkout(SQLModel, table=True):
    """A quote that awaits confirmation. Once completed, it holds only `order_id`."""

    __tablename__ = "checkouts"
    __table_args__ = (
        Index("checkouts_unused", "expires_at", postgresql_where=text("order_id IS NULL")),
        Index("checkouts_of_test_orders", "order_id", postgresql_where=text("order_id >= 90000000")),
    )

    id: str = define_column(primary_key=True)
    revision: int  # a token confirms only the revision that it was signed for
    edited_in: int  # links older than this revision no longer open; a price change alone does not update it
    summary: dict[str, Any] | None = define_jsonb()  # a Quote
    expires_at: datetime
    order_id: int | None


class TestOrder(SQLModel, table=True):
    __tablename__ = "test_orders"

    id: int = define_column(primary_key=True)
    status: str
    confirmed_via: str
    summary: dict[str, Any] = define_jsonb()
    reached: dict[str, str] = define_jsonb()  # when it entered each status
    placed_at: datetime = define_column(index=True)


class RefusalCount(SQLModel, table=True):
    __tablename__ = "refusal_counts"

    day: date = define_column(primary_key=True)
    code: str = define_column(primary_key=True)
    count: int = define_bigint()


class LastChangePosition(SQLModel, table=True):
    """One row: the highest position ever given in the API's list of changes."""

    __tablename__ = "last_change_position"

    id: int = define_column(primary_key=True)
    position: int = define_bigint()
