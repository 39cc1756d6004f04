"""Reads orders as spreadsheet rows, oldest first, in batches."""

from collections.abc import AsyncGenerator, Sequence
from datetime import date, datetime
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple

from shop.db.connection import Row
from shop.db.pool import ConnectionPool
from shop.i18n import select_translation
from shop.orders.models import Quote


class _ExportRow(Row, kw_only=True):
    """The field names and their order are the public file format. The defaults apply to test orders."""

    order_id: str
    placed_at: datetime
    status: str
    channel: str = "ai"
    confirmed_via: str
    customer_name: str
    phone: str
    region: str
    district: str = ""
    address: str
    note: str
    language: str
    items_total: int
    delivery_fee: int
    discount: int = 0
    total_to_pay: int
    items: list[dict[str, object]]
    call_task: str = "none"
    cancel_reason: str | None = None
    second_phone: str = ""
    landmark: str = ""
    delivery_day: date | None = None
    operator: str | None = None
    courier: str | None = None
    tracking_number: str = ""
    paid: int = 0


class _TestOrderRow(Row):
    id: int
    placed_at: datetime
    status: str
    confirmed_via: str
    summary: dict[str, Any]


ORDER_COLUMNS = _ExportRow.__struct_fields__
RowBatches = AsyncGenerator[Sequence[Sequence[object]]]


async def iter_order_export_batches(
    pool: ConnectionPool, since: datetime | None = None, before: datetime | None = None
) -> RowBatches:
    query = t"""
        SELECT id::text AS order_id, placed_at, status, channel, confirmed_via, customer_name, phone, region,
            district, address, note, language, items_total, delivery_fee, discount, total_to_pay,
            (SELECT coalesce(jsonb_agg(jsonb_build_object(
                        'product_id', product_code, 'sku', sku, 'quantity', quantity, 'price', price,
                        'name', coalesce(names->>o.language, names->>'uz', names->>'ru', names->>'en'),
                        'options', options) ORDER BY id), '[]')
             FROM order_lines WHERE order_id = o.id) AS items,
            coalesce((SELECT 'open' FROM call_tasks WHERE order_id = o.id AND closed_at IS NULL), 'none') AS call_task,
            cancel_reason, second_phone, landmark, delivery_day,
            (SELECT name FROM staff WHERE id = operator_id) AS operator,
            (SELECT name FROM couriers WHERE id = courier_id) AS courier,
            coalesce(tracking_number, '') AS tracking_number, coalesce(paid, 0) AS paid
        FROM orders o LEFT JOIN LATERAL (
            SELECT courier_id, tracking_number, collected - refunded AS paid FROM shipments
            WHERE order_id = o.id AND state <> 'moved' LIMIT 1) parcel ON true
        WHERE placed_at >= coalesce({since}::timestamptz, '-infinity')
            AND placed_at < coalesce({before}::timestamptz, 'infinity')
        ORDER BY placed_at, o.id"""
    async with pool.begin() as db:
        async for rows in db.iter_batches(_ExportRow, query):
            yield [astuple(row) for row in rows]


async def iter_test_order_export_batches(pool: ConnectionPool) -> RowBatches:
    async with pool.acquire() as db:
        rows = await db.fetch_all(
            _TestOrderRow, t"SELECT id, placed_at, status, confirmed_via, summary FROM test_orders ORDER BY 2, 1"
        )
    yield [astuple(_convert_test_order(row)) for row in rows]


def _convert_test_order(row: _TestOrderRow) -> _ExportRow:
    quote = msgspec.convert(row.summary, Quote)
    return _ExportRow(
        order_id=str(row.id),
        placed_at=row.placed_at,
        status=row.status,
        confirmed_via=row.confirmed_via,
        language=quote.language,
        items_total=quote.items_total,
        delivery_fee=quote.delivery_fee,
        total_to_pay=quote.total_to_pay,
        items=[
            {
                "product_id": line.product_code,
                "sku": line.sku,
                "quantity": line.quantity,
                "price": line.price,
                "name": select_translation(line.names, quote.language),
                "options": line.options,
            }
            for line in quote.lines
        ],
        **asdict(quote.recipient),
    )
