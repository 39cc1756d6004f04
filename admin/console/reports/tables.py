"""Report tables: a row per group of orders, a column per metric, and each cell's link to its orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal
from urllib.parse import urlencode

from shop.i18n import LazyText, Translator
from shop.order_queries.stages import STAGES
from shop.reports.metrics import OrderMetrics, Period, calculate_ratio


@dataclass(frozen=True, slots=True)
class Group:
    label: LazyText | str | date
    metrics: OrderMetrics
    url: str  # the order list, filtered to this group


@dataclass(frozen=True, slots=True)
class Column:
    title: LazyText
    filter_query: str = ""  # appended to a group's URL to select the orders that this metric counts
    kind: Literal["count", "money", "rate", "average"] = "count"


_DELIVERED, _CONFIRMED = "&status=delivered", "&reached=confirmed"
_DISPATCHED, _SETTLED, _PROMPT = "&reached=dispatched", "&reached=settled", "&reached=called_promptly"

# By metric name.
COLUMNS = {
    "placed": Column(LazyText("Orders placed")),
    "share": Column(LazyText("Share"), kind="rate"),
    "worth": Column(LazyText("Ordered for"), kind="money"),
    "confirmed": Column(LazyText("Orders confirmed"), _CONFIRMED),
    "dispatched": Column(LazyText("Orders dispatched"), _DISPATCHED),
    "delivered": Column(LazyText("Orders delivered"), _DELIVERED),
    "settled": Column(STAGES["settled"].name, _SETTLED),
    "cancelled": Column(LazyText("Cancellations"), "&status=cancelled"),
    "returned": Column(LazyText("Returns"), "&status=returned"),
    "confirmation_rate": Column(LazyText("Confirmation rate"), _CONFIRMED, "rate"),
    "buy_out_rate": Column(LazyText("Buy-out rate"), _DELIVERED, "rate"),
    "called": Column(STAGES["called"].name, "&reached=called"),
    "called_promptly": Column(STAGES["called_promptly"].name, _PROMPT),
    "prompt_rate": Column(LazyText("Share called promptly"), _PROMPT, "rate"),
    "calls": Column(LazyText("Calls")),
    "calls_per_delivery": Column(LazyText("Calls per delivered order"), kind="average"),
    "revenue_per_call": Column(LazyText("Revenue per call"), kind="money"),
    "units": Column(LazyText("Units ordered")),
    "units_kept": Column(LazyText("Units sold"), _DELIVERED),
    "revenue": Column(LazyText("Revenue"), _DELIVERED, "money"),
    "settled_revenue": Column(LazyText("Revenue settled"), _SETTLED, "money"),
    "fees": Column(LazyText("Couriers' fees"), _DISPATCHED, "money"),
}


@dataclass(frozen=True, slots=True)
class Table:
    heading: LazyText  # the title of the label column
    columns: Sequence[str]
    groups: Sequence[Group]
    total: Group

    def get_value(self, group: Group, name: str) -> float | None:
        if name == "share":
            return calculate_ratio(group.metrics.placed, self.total.metrics.placed)
        value: float | None = getattr(group.metrics, name)
        return value

    def iter_sheet_rows(self, _: Translator) -> Iterator[list[object]]:
        """Yield the header, then the groups and the total. Rates are percentages."""
        units = {"rate": ", %", "money": f", {_('UZS')}"}
        columns = [COLUMNS[name] for name in self.columns]
        yield [_(self.heading), *(_(column.title) + units.get(column.kind, "") for column in columns)]
        for group in (*self.groups, self.total):
            label = _(group.label) if isinstance(group.label, LazyText) else group.label
            yield [label, *(_round_value(self.get_value(group, name), COLUMNS[name]) for name in self.columns)]


def build_orders_url(period: Period, **filters: object) -> str:
    parameters = {name: value for name, value in filters.items() if value is not None}
    return "/admin/orders?" + urlencode({"from": period.first, "to": period.last, "merged": "no", **parameters})


def _round_value(value: float | None, column: Column) -> float | None:
    if value is None:
        return None
    return {"rate": round(value * 100, 1), "average": round(value, 1)}.get(column.kind, round(value))
