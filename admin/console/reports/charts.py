"""Lays out stacked column charts in percentages of the SVG viewport, so that they scale without JavaScript."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil, floor, log10

from admin.console.formats import format_number
from admin.console.reports.tables import Group
from shop.i18n import LazyText

_GRID_STEP_COUNT = 4
_MAX_TICK_COUNT = 8


@dataclass(frozen=True, slots=True)
class Series:
    metric_name: str
    name: LazyText
    css_class: str


@dataclass(frozen=True, slots=True)
class Segment:
    series: Series
    value: float
    top: float
    height: float


@dataclass(frozen=True, slots=True)
class Stack:
    group: Group
    left: float
    segments: list[Segment]
    tick: str  # the x-axis label, or empty


@dataclass(frozen=True, slots=True)
class ColumnChart:
    series: Sequence[Series]
    stacks: list[Stack]
    width: float  # of one stack's slot
    grid: list[tuple[float, LazyText | str]]  # each grid line's y coordinate and label

    @property
    def is_empty(self) -> bool:
        return not any(segment.value for stack in self.stacks for segment in stack.segments)


OUTCOME_SERIES = (
    Series("delivered", LazyText("Orders delivered"), "series-success"),
    Series("in_progress", LazyText("Under way"), "series-info"),
    Series("returned", LazyText("Returns"), "series-danger"),
    Series("cancelled", LazyText("Cancellations"), "series-muted"),
)
REVENUE_SERIES = (
    Series("settled_revenue", LazyText("Revenue settled"), "series-success"),
    Series("unsettled_revenue", LazyText("Not settled"), "series-pending"),
)
FIRST_CALL_SERIES = (
    Series("called_promptly", LazyText("Called promptly"), "series-success"),
    Series("called_later", LazyText("Called later"), "series-pending"),
)


def build_column_chart(groups: Sequence[Group], series: Sequence[Series]) -> ColumnChart:
    values = [[getattr(group.metrics, item.metric_name) for item in series] for group in groups]
    step = _round_step(max(map(sum, values)) / _GRID_STEP_COUNT)
    axis_max, width, tick_interval = step * _GRID_STEP_COUNT, 100 / len(groups), ceil(len(groups) / _MAX_TICK_COUNT)
    stacks = []
    for index, (group, group_values) in enumerate(zip(groups, values, strict=True)):
        segments, top = [], 100.0
        for item, value in zip(series, group_values, strict=True):
            top -= (height := 100 * value / axis_max)
            segments.append(Segment(item, value, round(top, 2), round(height, 2)))
        tick = _format_tick(group.label) if index % tick_interval == tick_interval // 2 else ""
        stacks.append(Stack(group, round(index * width, 3), segments, tick))
    grid = [
        (100 - 100 * line / _GRID_STEP_COUNT, _format_axis_value(step * line)) for line in range(_GRID_STEP_COUNT + 1)
    ]
    return ColumnChart(series, stacks, width, grid)


def _round_step(minimum: float) -> int:
    """Return the smallest round number, such as 2, 15 or 500, that is at least `minimum`."""
    power: int = 10 ** floor(log10(max(minimum, 1)))
    return next(step for tenths in (10, 15, 20, 25, 30, 40, 50, 80, 100) if (step := power * tenths // 10) >= minimum)


def _format_tick(label: object) -> str:
    return f"{label:%d.%m}" if isinstance(label, date) else str(label).partition("–")[0]


def _format_axis_value(value: int) -> LazyText | str:
    if value >= 10**9:
        return LazyText("{amount} bn", amount=format(value / 10**9, "g"))
    return LazyText("{amount} m", amount=format(value / 10**6, "g")) if value >= 10**6 else format_number(value)
