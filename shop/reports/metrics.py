"""Reads report_sums. Call the queries inside `aggregation.open_report_snapshot`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from string.templatelib import Template
from typing import Literal

from shop.db.connection import Connection, Row
from shop.reports.measures import MEASURES, join_columns_sql

TimeStep = Literal["day", "week", "month", "year"]

_SUMS_SQL = join_columns_sql(t"coalesce(sum({name:identifier}), 0)::bigint AS {name:identifier}" for name in MEASURES)
_SORT_COLUMNS_SQL = {name: t"{name:identifier}" for name in MEASURES}
_DAY = timedelta(days=1)


class OrderMetrics(Row):
    """The measures of a group of orders, defined in measures.py. A rate is None if its denominator is 0."""

    placed: int = 0
    waiting: int = 0
    called: int = 0
    called_promptly: int = 0
    confirmed: int = 0
    dispatched: int = 0
    delivered: int = 0
    settled: int = 0
    cancelled: int = 0
    returned: int = 0
    calls: int = 0
    units: int = 0
    units_kept: int = 0
    worth: int = 0
    revenue: int = 0
    settled_revenue: int = 0
    fees: int = 0

    @property
    def in_progress(self) -> int:
        return self.placed - self.delivered - self.returned - self.cancelled

    @property
    def in_transit(self) -> int:
        return self.dispatched - self.delivered - self.returned

    @property
    def awaiting_dispatch(self) -> int:
        return self.in_progress - self.waiting - self.in_transit

    @property
    def called_later(self) -> int:
        return self.called - self.called_promptly

    @property
    def unsettled_revenue(self) -> int:
        return self.revenue - self.settled_revenue

    @property
    def calls_per_delivery(self) -> float | None:
        return calculate_ratio(self.calls, self.delivered)

    @property
    def confirmation_rate(self) -> float | None:
        return calculate_ratio(self.confirmed, self.placed - self.waiting)

    @property
    def buy_out_rate(self) -> float | None:
        return calculate_ratio(self.delivered, self.delivered + self.returned)

    @property
    def prompt_rate(self) -> float | None:
        return calculate_ratio(self.called_promptly, self.called)

    @property
    def revenue_per_call(self) -> float | None:
        return calculate_ratio(self.revenue, self.calls)


class _KeyedMetricsRow(OrderMetrics, kw_only=True):
    key: str


class _DatedMetricsRow(OrderMetrics, kw_only=True):
    first_day: date


class ProductNameRow(Row):
    id: int
    code: str
    names: dict[str, str]


@dataclass(frozen=True, slots=True)
class Period:
    """An inclusive range of Tashkent dates."""

    first: date
    last: date

    @classmethod
    def from_last_day(cls, last: date, days: int) -> Period:
        return cls(last - timedelta(days=days - 1), last)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def split(self, step: TimeStep) -> Iterator[Period]:
        """Split at calendar boundaries, so the first and last periods may be shorter than `step`."""
        first = self.first
        while first <= self.last:
            next_start = _get_next_step_start(first, step)
            yield Period(first, min(next_start - _DAY, self.last))
            first = next_start


ALL_TIME = Period(date(2000, 1, 1), date(2100, 12, 31))


def calculate_ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None


def sum_metrics(groups: Iterable[OrderMetrics]) -> OrderMetrics:
    groups = list(groups)
    return OrderMetrics(**{name: sum(getattr(group, name) for group in groups) for name in MEASURES})


async def get_total_metrics(db: Connection, period: Period) -> OrderMetrics:
    return await db.fetch_one(OrderMetrics, t"SELECT {_SUMS_SQL:sql} FROM {_build_period_rows_sql('all', period):sql}")


async def get_metrics_by_dimension(
    db: Connection, dimension: str, period: Period, *, order_by: str = "placed", limit: int | None = None
) -> dict[str, OrderMetrics]:
    """Return metrics by dimension key, in descending order of the measure `order_by`."""
    rows = await db.fetch_all(
        _KeyedMetricsRow,
        t"""SELECT key, {_SUMS_SQL:sql} FROM {_build_period_rows_sql(dimension, period):sql}
            GROUP BY key HAVING sum(placed) > 0 ORDER BY {_SORT_COLUMNS_SQL[order_by]:sql} DESC, key LIMIT {limit}""",
    )
    return {row.key: row for row in rows}


async def get_metrics_over_time(db: Connection, period: Period, step: TimeStep) -> dict[Period, OrderMetrics]:
    rows = await db.fetch_all(
        _DatedMetricsRow,
        t"""SELECT greatest(date_trunc({step}, day::timestamp)::date, {period.first}) AS first_day, {_SUMS_SQL:sql}
            FROM report_sums WHERE dimension = 'all' AND days = 1 AND day BETWEEN {period.first} AND {period.last}
            GROUP BY 1""",
    )
    rows_by_first_day = {row.first_day: row for row in rows}
    return {part: rows_by_first_day.get(part.first, OrderMetrics()) for part in period.split(step)}


async def get_product_names(db: Connection, keys: Iterable[str]) -> dict[str, ProductNameRow]:
    """`keys` are keys of the `product` dimension."""
    product_ids = [int(key) for key in keys]
    rows = await db.fetch_all(ProductNameRow, t"SELECT id, code, names FROM products WHERE id = ANY({product_ids})")
    return {str(row.id): row for row in rows}


def _build_period_rows_sql(dimension: str, period: Period) -> Template:
    """Select weekly rows for the whole weeks of `period`, and daily rows for the days before and after them."""
    end = period.last + _DAY
    weeks_start = min(_get_next_step_start(period.first - _DAY, "week"), end)
    weeks_end = max(end - timedelta(days=end.weekday()), weeks_start)
    return t"""(
        SELECT * FROM report_sums
        WHERE dimension = {dimension} AND days = 1 AND day >= {period.first} AND day < {weeks_start}
        UNION ALL SELECT * FROM report_sums
        WHERE dimension = {dimension} AND days = 7 AND day >= {weeks_start} AND day < {weeks_end}
        UNION ALL SELECT * FROM report_sums
        WHERE dimension = {dimension} AND days = 1 AND day >= {weeks_end} AND day <= {period.last}) sums"""


def _get_next_step_start(day: date, step: TimeStep) -> date:
    match step:
        case "day":
            return day + _DAY
        case "week":
            return day + timedelta(days=7 - day.weekday())
        case "month":
            return date(day.year + day.month // 12, day.month % 12 + 1, 1)
    return date(day.year + 1, 1, 1)
