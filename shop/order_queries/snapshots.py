"""Reads an order, its lines and its shipment in one statement, so that all three are mutually consistent."""

from datetime import date, datetime
from typing import Any

import msgspec
from msgspec.structs import asdict

from shop.db.connection import Connection, Row
from shop.delivery.states import PaidBy
from shop.i18n import Language
from shop.orders.models import Quote
from shop.orders.numbers import is_test_order_id


class OrderSnapshot(Row):
    """The fields with defaults are those that a test order lacks."""

    id: int
    status: str
    version: int
    channel: str
    confirmed_via: str
    language: Language
    placed_at: datetime
    status_at: datetime
    customer_name: str
    phone: str
    region: str
    address: str
    note: str
    items_total: int
    delivery_fee: int
    total_to_pay: int
    lines: list[tuple[str, str, dict[str, str], str, int, int, int, int]]
    second_phone: str = ""
    district: str = ""
    landmark: str = ""
    delivery_day: date | None = None
    discount: int = 0
    cancel_reason: str | None = None
    merged_into: int | None = None
    anonymised_at: datetime | None = None
    shipment: tuple[str, str, str, datetime, datetime | None, PaidBy | None, int, int] | None = None


class _TestOrderRow(Row):
    status: str
    confirmed_via: str
    placed_at: datetime
    summary: dict[str, Any]
    reached: dict[str, str]


async def list_order_snapshots(db: Connection, order_ids: list[int]) -> list[OrderSnapshot]:
    """The result follows the order of `order_ids`, and has no test orders."""
    return await db.fetch_all(
        OrderSnapshot,
        t"""SELECT id, status, version, channel, confirmed_via, language, placed_at, status_at, customer_name, phone,
                region, address, note, items_total, delivery_fee, total_to_pay, second_phone, district, landmark,
                delivery_day, discount, cancel_reason, merged_into, anonymised_at,
                ARRAY(SELECT (product_code, sku, names, options, price, quantity, delivered, returned)
                      FROM order_lines WHERE order_id = o.id ORDER BY id) AS lines,
                (SELECT (courier_id::text, state, tracking_number, dispatched_at, closed_at, paid_by, collected,
                         refunded)
                 FROM shipments WHERE order_id = o.id AND state <> 'moved') AS shipment
            FROM orders o WHERE id = ANY({order_ids}) ORDER BY array_position({order_ids}, id)""",
    )


async def find_order_snapshot(db: Connection, order_id: int) -> OrderSnapshot | None:
    """`order_id` may identify a test order."""
    if not is_test_order_id(order_id):
        return next(iter(await list_order_snapshots(db, [order_id])), None)
    row = await db.fetch_optional(
        _TestOrderRow,
        t"SELECT status, confirmed_via, placed_at, summary, reached FROM test_orders WHERE id = {order_id}",
    )
    if row is None:
        return None
    quote = msgspec.convert(row.summary, Quote)
    return OrderSnapshot(
        id=order_id,
        status=row.status,
        version=len(row.reached),
        channel="web" if row.confirmed_via == "api" else "ai",
        confirmed_via=row.confirmed_via,
        language=quote.language,
        placed_at=row.placed_at,
        status_at=datetime.fromisoformat(row.reached[row.status]),
        items_total=quote.items_total,
        delivery_fee=quote.delivery_fee,
        total_to_pay=quote.total_to_pay,
        lines=[
            (line.product_code, line.sku, line.names, line.options, line.price, line.quantity, 0, 0)
            for line in quote.lines
        ],
        **asdict(quote.recipient),
    )
