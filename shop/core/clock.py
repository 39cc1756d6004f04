"""The application clock. Timestamps are UTC and dates are Tashkent dates. SQL receives the time as a parameter."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

TASHKENT = ZoneInfo("Asia/Tashkent")

_frozen_time: ContextVar[datetime | None] = ContextVar("frozen_time", default=None)


def get_now() -> datetime:
    return _frozen_time.get() or datetime.now(UTC)


@contextmanager
def freeze_time(timestamp: datetime) -> Iterator[None]:
    """Fix `get_now` in the current task, for the sample shop's history and for tests."""
    token = _frozen_time.set(timestamp.astimezone(UTC))
    try:
        yield
    finally:
        _frozen_time.reset(token)


def to_local_time(timestamp: datetime) -> datetime:
    return timestamp.astimezone(TASHKENT)


def get_local_date(timestamp: datetime) -> date:
    return to_local_time(timestamp).date()


def get_today() -> date:
    return get_local_date(get_now())


def combine_local_datetime(day: date, time_of_day: time = time.min) -> datetime:
    """Convert a Tashkent date and time of day to UTC."""
    return datetime.combine(day, time_of_day, TASHKENT).astimezone(UTC)


def format_date(day: date) -> str:
    """Format as 21.03.2027. A datetime is first converted to its Tashkent date."""
    return f"{get_local_date(day) if isinstance(day, datetime) else day:%d.%m.%Y}"
