"""Loads each report's tables, which both its page and its XLSX export render."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

from admin.console.reports import charts
from admin.console.reports.periods import STEP_NAMES, format_period_label
from admin.console.reports.tables import Group, Table, build_orders_url
from shop.db.connection import Connection
from shop.delivery.couriers import list_couriers
from shop.geo.regions import REGIONS
from shop.i18n import Language, LazyText, select_translation
from shop.order_queries.stages import RETURN_REASONS
from shop.orders.statuses import CANCEL_REASONS, CHANNEL_NAMES, CONFIRMED_VIA_NAMES
from shop.reports.call_waits import HistogramBucket, read_call_wait_histogram
from shop.reports.metrics import (
    OrderMetrics,
    Period,
    TimeStep,
    get_metrics_by_dimension,
    get_metrics_over_time,
    get_product_names,
    get_total_metrics,
    sum_metrics,
)
from shop.staff.members import get_staff_names

_FUNNEL_COLUMNS = ("placed", "confirmed", "dispatched", "delivered", "settled")
_RATE_COLUMNS = ("placed", "confirmed", "confirmation_rate", "delivered", "returned", "buy_out_rate")
_CALL_COLUMNS = (*_RATE_COLUMNS, "revenue", "calls", "calls_per_delivery", "revenue_per_call")
_PARCEL_COLUMNS = ("dispatched", "delivered", "returned", "buy_out_rate", "revenue", "settled_revenue", "fees")
_REASON_COLUMNS = ("placed", "share", "worth")

Labels = Mapping[str, LazyText | str]


@dataclass(frozen=True, slots=True)
class ReportQuery:
    period: Period
    step: TimeStep
    language: Language
    order_by: str = "placed"
    max_products: int | None = None


@dataclass(frozen=True, slots=True)
class ReportResult:
    tables: Sequence[Table]
    template_context: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Report:
    title: LazyText
    template: str
    load: Callable[[Connection, ReportQuery], Awaitable[ReportResult]]


async def load_total_group(db: Connection, period: Period) -> Group:
    return Group(LazyText("All orders"), await get_total_metrics(db, period), build_orders_url(period))


async def load_groups_over_time(db: Connection, period: Period, step: TimeStep) -> list[Group]:
    metrics_by_period = await get_metrics_over_time(db, period, step)
    return [
        Group(format_period_label(part, step), metrics, build_orders_url(part))
        for part, metrics in metrics_by_period.items()
    ]


def _sum_groups(groups: Sequence[Group], url: str) -> Group:
    return Group(LazyText("Total"), sum_metrics(group.metrics for group in groups), url)


async def _load_time_table(db: Connection, query: ReportQuery, columns: Sequence[str]) -> Table:
    groups = await load_groups_over_time(db, query.period, query.step)
    return Table(STEP_NAMES[query.step], columns, groups, await load_total_group(db, query.period))


async def _load_overview(db: Connection, query: ReportQuery) -> ReportResult:
    table = await _load_time_table(db, query, (*_FUNNEL_COLUMNS, "cancelled", "returned", "revenue", "settled_revenue"))
    outcomes, revenue = (
        charts.build_column_chart(table.groups, series) for series in (charts.OUTCOME_SERIES, charts.REVENUE_SERIES)
    )
    return ReportResult([table], {"funnel": _FUNNEL_COLUMNS, "outcomes": outcomes, "revenue": revenue})


async def _load_first_call(db: Connection, query: ReportQuery) -> ReportResult:
    period, histogram = query.period, await read_call_wait_histogram(db, query.period)
    time_table = await _load_time_table(db, query, ("placed", "called", "called_promptly", "prompt_rate"))
    groups = []
    for bucket in histogram.buckets:
        url = build_orders_url(period, wait_over=bucket.lower_bound, wait_up_to=bucket.upper_bound)
        groups.append(Group(_format_bucket_label(bucket), OrderMetrics(bucket.order_count), url))
    total = _sum_groups(groups, build_orders_url(period, reached="called"))
    percentiles = [
        (label, timedelta(minutes=minutes), build_orders_url(period, wait_up_to=minutes))
        for label, percent in (
            (LazyText("Half are called within"), 50),
            (LazyText("Nine in ten are called within"), 90),
        )
        if (minutes := histogram.get_percentile(percent)) is not None
    ]
    return ReportResult(
        [Table(LazyText("Time to first call"), ("placed", "share"), groups, total), time_table],
        {"percentiles": percentiles, "chart": charts.build_column_chart(time_table.groups, charts.FIRST_CALL_SERIES)},
    )


def _format_bucket_label(bucket: HistogramBucket) -> LazyText:
    if bucket.upper_bound is None:
        return LazyText("Over {hours} h", hours=(bucket.lower_bound or 0) // 60)
    if bucket.upper_bound <= 60:
        return LazyText("{least}–{most} min", least=bucket.lower_bound or 0, most=bucket.upper_bound)
    return LazyText("{least}–{most} h", least=(bucket.lower_bound or 0) // 60, most=bucket.upper_bound // 60)


async def _load_groups(
    db: Connection, query: ReportQuery, dimension: str, filter_name: str, names: Labels
) -> list[Group]:
    metrics_by_key = await get_metrics_by_dimension(db, dimension, query.period, order_by=query.order_by)
    return [
        Group(names.get(key, key), metrics, build_orders_url(query.period, **{filter_name: key}))
        for key, metrics in metrics_by_key.items()
    ]


async def _load_comparison(
    dimension: str, heading: LazyText, columns: Sequence[str], names: Labels, db: Connection, query: ReportQuery
) -> ReportResult:
    groups = await _load_groups(db, query, dimension, dimension, names)
    return ReportResult([Table(heading, columns, groups, await load_total_group(db, query.period))])


async def _load_operators(db: Connection, query: ReportQuery) -> ReportResult:
    names: dict[str, LazyText | str] = {str(key): name for key, name in (await get_staff_names(db)).items()}
    names["0"] = LazyText("No operator")
    return await _load_comparison(
        "operator", LazyText("Operator"), (*_RATE_COLUMNS, "revenue", "calls"), names, db, query
    )


async def _load_couriers(db: Connection, query: ReportQuery) -> ReportResult:
    names = {str(courier.id): courier.name for courier in await list_couriers(db)}
    groups = await _load_groups(db, query, "courier", "courier", names)
    total = _sum_groups(groups, build_orders_url(query.period, reached="dispatched"))
    return ReportResult([Table(LazyText("Courier"), _PARCEL_COLUMNS, groups, total)])


async def _load_products(db: Connection, query: ReportQuery) -> ReportResult:
    metrics_by_key = await get_metrics_by_dimension(
        db, "product", query.period, order_by=query.order_by, limit=query.max_products
    )
    products, groups = await get_product_names(db, metrics_by_key), []
    for key, metrics in metrics_by_key.items():
        product = products[key]
        label = f"{select_translation(product.names, query.language)} · {product.code}"
        groups.append(Group(label, metrics, build_orders_url(query.period, product=product.code)))
    columns = (*_RATE_COLUMNS, "units", "units_kept", "revenue")
    table = Table(LazyText("Product"), columns, groups, await load_total_group(db, query.period))
    return ReportResult([table], {"is_truncated": len(groups) == query.max_products})


async def _load_reasons(db: Connection, query: ReportQuery) -> ReportResult:
    def build_table(heading: LazyText, status: str, groups: list[Group]) -> Table:
        return Table(
            heading, _REASON_COLUMNS, groups, _sum_groups(groups, build_orders_url(query.period, status=status))
        )

    cancelled = await _load_groups(db, query, "cancel_reason", "reason", CANCEL_REASONS)
    returned = await _load_groups(db, query, "return_reason", "refusal", RETURN_REASONS)
    return ReportResult(
        [
            build_table(LazyText("Reason for cancelling"), "cancelled", cancelled),
            build_table(LazyText("Reason for returning"), "returned", returned),
        ]
    )


def _build_comparison_report(
    title: LazyText, dimension: str, heading: LazyText, columns: Sequence[str], names: Labels
) -> Report:
    return Report(title, "comparison", partial(_load_comparison, dimension, heading, columns, names))


REPORTS = {
    "overview": Report(LazyText("Overview"), "overview", _load_overview),
    "first-call": Report(LazyText("First call"), "first_call", _load_first_call),
    "channels": _build_comparison_report(
        LazyText("Channels"), "channel", LazyText("Channel"), _CALL_COLUMNS, CHANNEL_NAMES
    ),
    "confirming": _build_comparison_report(
        LazyText("Way of confirming"), "via", LazyText("Way of confirming"), _CALL_COLUMNS, CONFIRMED_VIA_NAMES
    ),
    "operators": Report(LazyText("Operators"), "comparison", _load_operators),
    "products": Report(LazyText("Products"), "comparison", _load_products),
    "regions": _build_comparison_report(
        LazyText("Regions"), "region", LazyText("Region"), (*_RATE_COLUMNS, "revenue", "fees"), REGIONS
    ),
    "couriers": Report(LazyText("Couriers"), "comparison", _load_couriers),
    "reasons": Report(LazyText("Reasons"), "reasons", _load_reasons),
}
