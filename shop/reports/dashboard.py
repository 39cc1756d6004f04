"""The current state of orders, cash and stock, independent of any report period."""

from dataclasses import dataclass
from datetime import datetime

from shop.core import clock
from shop.db.connection import Connection, Row
from shop.delivery.cash.accounts import AccountRow, list_accounts
from shop.inventory.listing import StockLevelRow, list_stock_levels
from shop.order_queries.stages import CALL_TARGET_MINUTES
from shop.reports.metrics import ALL_TIME, OrderMetrics, get_total_metrics
from shop.settings.model import Settings

MAX_LOW_STOCK_ROWS = 6


class UncalledOrderRow(Row):
    id: int
    placed_at: datetime


class DeliveryTotalsRow(Row):
    order_count: int
    paid: int


@dataclass(frozen=True, slots=True)
class DashboardSnapshot:
    all_orders: OrderMetrics
    delivered_today: DeliveryTotalsRow
    oldest_uncalled: UncalledOrderRow | None
    is_call_overdue: bool  # for `oldest_uncalled`, counting only calling hours
    accounts: list[AccountRow]
    low_stock: list[StockLevelRow]  # lowest first
    has_more_low_stock: bool

    @property
    def cash_with_couriers(self) -> int:
        """Negative balances are excluded: a debt to one courier does not offset another's cash."""
        return sum(account.balance for account in self.accounts if account.balance > 0)


async def read_dashboard(db: Connection, settings: Settings) -> DashboardSnapshot:
    # With BETWEEN and this ORDER BY, only the status index is sorted correctly, so the planner avoids the time index.
    oldest = await db.fetch_optional(
        UncalledOrderRow,
        t"""SELECT id, placed_at FROM orders WHERE status BETWEEN 'received' AND 'received' AND first_call_at IS NULL
            ORDER BY status, placed_at LIMIT 1""",
    )
    midnight = clock.combine_local_datetime(clock.get_today())
    delivered = await db.fetch_one(
        DeliveryTotalsRow,
        t"""SELECT count(*) AS order_count, coalesce(sum(collected - refunded), 0)::bigint AS paid FROM shipments
            WHERE closed_at >= {midnight} AND state IN ('delivered', 'partial')""",
    )
    low_stock = await list_stock_levels(db, "low", settings.stock.low_at, None, None, MAX_LOW_STOCK_ROWS + 1)
    wait_minutes = settings.calls.count_calling_minutes(oldest.placed_at, clock.get_now()) if oldest else 0
    return DashboardSnapshot(
        all_orders=await get_total_metrics(db, ALL_TIME),
        delivered_today=delivered,
        oldest_uncalled=oldest,
        is_call_overdue=wait_minutes > CALL_TARGET_MINUTES,
        accounts=await list_accounts(db),
        low_stock=low_stock[:MAX_LOW_STOCK_ROWS],
        has_more_low_stock=len(low_stock) > MAX_LOW_STOCK_ROWS,
    )
