"""The order history of a customer, who is identified by a phone number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from shop.db.connection import Connection, Row
from shop.order_queries.blocklist_entries import BlocklistEntry, find_blocklist_entry
from shop.orders.rows import OrderRow
from shop.orders.statuses import OPEN_STATUSES

MAX_HISTORY_ORDERS = 500


class HistoryOrderRow(OrderRow):
    outcome: str  # `status`, or "refused" if the order was returned because the shopper refused the parcel


class CustomerSummaryRow(Row):
    phone: str
    name: str | None  # of the latest order, as are `region` and `last_order_at`
    region: str | None
    last_order_at: datetime | None
    order_count: int
    delivered_count: int
    is_blocked: bool


@dataclass(frozen=True, slots=True)
class CustomerOrderHistory:
    orders: list[HistoryOrderRow]  # newest first, excluding orders merged into others
    blocklist_entry: BlocklistEntry | None

    @property
    def open_orders(self) -> list[HistoryOrderRow]:
        return [order for order in self.orders if order.status in OPEN_STATUSES]

    @property
    def outcome_counts(self) -> Counter[str]:
        return Counter(order.outcome for order in self.orders)

    @property
    def cancel_reason_counts(self) -> Counter[str]:
        return Counter(order.cancel_reason for order in self.orders if order.cancel_reason)

    @property
    def last_order_with_address(self) -> HistoryOrderRow | None:
        """Prefers a delivered order, whose address is known to be valid."""
        orders = [order for order in self.orders if order.address]
        delivered_orders = [order for order in orders if order.status == "delivered"]
        return next(iter(delivered_orders or orders), None)


async def read_customer_history(db: Connection, phone: str, *, excluded_order_id: int = 0) -> CustomerOrderHistory:
    if not phone:  # an anonymised order
        return CustomerOrderHistory([], None)
    orders = await db.fetch_all(
        HistoryOrderRow,
        t"""SELECT *, CASE WHEN status = 'returned' AND EXISTS (
                    SELECT FROM shipments WHERE order_id = orders.id AND state = 'refused' OFFSET 0)
                THEN 'refused' ELSE status END AS outcome
            FROM orders WHERE phone = {phone} AND id <> {excluded_order_id} AND merged_into IS NULL
            ORDER BY placed_at DESC LIMIT {MAX_HISTORY_ORDERS:literal}""",
    )
    return CustomerOrderHistory(orders, await find_blocklist_entry(db, phone))


async def summarize_customers(db: Connection, phones: Sequence[str]) -> list[CustomerSummaryRow]:
    """Return one row per distinct phone, in the order of `phones`."""
    return await db.fetch_all(
        CustomerSummaryRow,
        t"""SELECT requested.phone, totals.*,
                EXISTS (SELECT FROM customers WHERE phone = requested.phone AND blocked_at IS NOT NULL) AS is_blocked
            FROM unnest({list(dict.fromkeys(phones))}::text[]) WITH ORDINALITY requested (phone, ordinal), LATERAL (
                SELECT (array_agg(customer_name))[1] AS name, (array_agg(region))[1] AS region,
                    max(placed_at) AS last_order_at, count(*) AS order_count,
                    count(*) FILTER (WHERE status = 'delivered') AS delivered_count
                FROM (SELECT * FROM orders WHERE phone = requested.phone AND merged_into IS NULL
                      ORDER BY placed_at DESC LIMIT {MAX_HISTORY_ORDERS:literal}) recent_orders) totals
            ORDER BY ordinal""",
    )
