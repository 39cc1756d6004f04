"""Parses a report's period and time step from the query string."""

from datetime import date, timedelta

from admin.console.forms import FormData
from shop.core import clock
from shop.i18n import LazyText
from shop.reports.metrics import Period, TimeStep

DEFAULT_PERIOD_DAYS = 30
STEP_NAMES: dict[TimeStep, LazyText] = {
    "day": LazyText("Day"),
    "week": LazyText("Week"),
    "month": LazyText("Month"),
    "year": LazyText("Year"),
}

_STEP_DAYS: dict[TimeStep, int] = {"day": 1, "week": 7, "month": 30, "year": 365}
_MIN_STEP_COUNT = 2
_MAX_DEFAULT_STEP_COUNT = 62
_MAX_STEP_COUNT = 366


def parse_period(query: FormData) -> Period:
    first, last = query.get_date("from", default=None), query.get_date("to", default=clock.get_today())
    return Period(*sorted((first, last))) if first else Period.from_last_day(last, DEFAULT_PERIOD_DAYS)


def list_preset_periods() -> list[tuple[LazyText, Period]]:
    today = clock.get_today()
    last_month_end = today.replace(day=1) - timedelta(days=1)
    return [
        (LazyText("Today"), Period(today, today)),
        (LazyText("7 days"), Period.from_last_day(today, 7)),
        (LazyText("30 days"), Period.from_last_day(today, DEFAULT_PERIOD_DAYS)),
        (LazyText("This month"), Period(today.replace(day=1), today)),
        (LazyText("Last month"), Period(last_month_end.replace(day=1), last_month_end)),
        (LazyText("365 days"), Period.from_last_day(today, 365)),
    ]


def list_valid_steps(period: Period) -> list[TimeStep]:
    return [
        step
        for step, days in _STEP_DAYS.items()
        if period.days / days <= _MAX_STEP_COUNT and (step == "day" or period.days / days >= _MIN_STEP_COUNT)
    ]


def parse_step(query: FormData, period: Period) -> TimeStep:
    """A `step` that is invalid for `period` is ignored: the form carries it over from the previous period."""
    steps = list_valid_steps(period)
    requested = (step for step in steps if step == query.get_raw("step"))
    defaults = (step for step in steps if period.days / _STEP_DAYS[step] <= _MAX_DEFAULT_STEP_COUNT)
    return next(requested, None) or next(defaults, steps[-1])


def format_period_label(period: Period, step: TimeStep) -> str | date:
    if step == "day":
        return period.first
    labels = {"week": f"{period.first:%d.%m}–{period.last:%d.%m.%Y}", "month": f"{period.first:%m.%Y}"}
    return labels.get(step, str(period.first.year))
