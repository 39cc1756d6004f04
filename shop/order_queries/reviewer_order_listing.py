"""Lists test orders, which are placed with the reviewer's phone number."""

from datetime import datetime
from typing import Any

import msgspec

from shop.db.connection import Connection, Row
from shop.order_queries.listing import OrderCursor
from shop.orders.models import Quote


class ReviewerOrderRow(Row):
    id: int
    status: str
    confirmed_via: str
    summary: dict[str, Any]
    placed_at: datetime

    @property
    def quote(self) -> Quote:
        return msgspec.convert(self.summary, Quote)


async def list_reviewer_orders(db: Connection, after: OrderCursor | None, limit: int) -> list[ReviewerOrderRow]:
    placed_at, order_id = after or (None, None)
    return await db.fetch_all(
        ReviewerOrderRow,
        t"""SELECT id, status, confirmed_via, summary, placed_at FROM test_orders
            WHERE {placed_at}::timestamptz IS NULL OR (placed_at, id) < ({placed_at}, {order_id})
            ORDER BY placed_at DESC, id DESC LIMIT {limit}""",
    )
