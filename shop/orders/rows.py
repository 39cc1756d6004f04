"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import date, datetime

from shop.db.connection import Row


class OrderRow(Row):
    id: int
    status: str
    version: int
    channel: str
    confirmed_via: str
    language: str
    terms_version: str
    customer_name: str
    name_key: str
    phone: str
    second_phone: str
    region: str
    district: str
    address: str
    landmark: str
    note: str
    delivery_day: date | None
    items_total: int
    delivery_fee: int
    discount: int
    total_to_pay: int
    placed_at: datetime
    status_at: datetime
    first_call_at: datetime | None
    call_wait: int | None
    confirmed_at: datetime | None
    operator_id: int | None
    cancel_reason: str | None
    merged_into: int | None
    caller_key: str | None
    anonymised_at: datetime | None
    change_position: int | None


class OrderLineRow(Row):
    id: int
    order_id: int
    variant_id: int
    product_id: int
    product_code: str
    sku: str
    names: dict[str, str]
    options: str
    price: int
    quantity: int
    dispatched: int
    delivered: int
    returned: int
