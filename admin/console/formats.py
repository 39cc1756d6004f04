"""Template filters. Times are displayed in Tashkent time, and None as a dash."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import wraps
from typing import Any

from markupsafe import Markup

from shop.core import clock, phones
from shop.core.money import format_thousands
from shop.geo.regions import REGIONS
from shop.i18n import LazyText


def format_number(amount: float) -> str:
    return _use_no_break_spaces(format_thousands(round(amount))).replace("-", "−")


def format_amount(amount: float) -> LazyText:
    return LazyText("{amount} UZS", amount=format_number(amount))


def format_percent(fraction: float) -> str:
    return f"{fraction:.0%}"


def format_phone(e164: str) -> str:
    return _use_no_break_spaces(phones.format_phone(e164))


def format_region(code: str) -> LazyText | str:
    return REGIONS.get(code, code)


def format_date(value: date) -> str:
    return clock.format_date(value)


def format_time(timestamp: datetime) -> str:
    return f"{clock.to_local_time(timestamp):%H:%M}"


def format_datetime(at: datetime) -> LazyText | str:
    days_ahead, time = (clock.get_local_date(at) - clock.get_today()).days, format_time(at)
    relative_labels = {
        -1: LazyText("Yesterday, {time}", time=time),
        0: LazyText("Today, {time}", time=time),
        1: LazyText("Tomorrow, {time}", time=time),
    }
    return relative_labels.get(days_ahead) or f"{format_date(at)}, {time}"


def format_duration(span: timedelta) -> LazyText:
    hours, minutes = divmod(max(int(span.total_seconds()), 0) // 60, 60)
    if hours >= 48:
        return LazyText("{days} d", days=hours // 24)
    if hours and not minutes:
        return LazyText("{hours} h", hours=hours)
    if hours:
        return LazyText("{hours} h {minutes} min", hours=hours, minutes=minutes)
    return LazyText("{minutes} min", minutes=minutes)


def format_elapsed_time(at: datetime) -> LazyText:
    return format_duration(clock.get_now() - at)


def _use_no_break_spaces(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _wrap_none_as_dash(formatter: Callable[[Any], object]) -> Callable[[Any], object]:
    @wraps(formatter)
    def format_value(value: Any) -> object:
        return Markup("—") if value is None else formatter(value)

    return format_value


_FORMATTERS: dict[str, Callable[[Any], object]] = {
    "number": format_number,
    "money": format_amount,
    "percent": format_percent,
    "phone": format_phone,
    "region": format_region,
    "day": format_date,
    "time_of_day": format_time,
    "moment": format_datetime,
    "duration": format_duration,
    "since": format_elapsed_time,
}
FILTERS = {name: _wrap_none_as_dash(formatter) for name, formatter in _FORMATTERS.items()}
