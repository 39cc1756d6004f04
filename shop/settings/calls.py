"""Call center settings, and calendar arithmetic on calling hours."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice, takewhile
from math import ceil
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from shop.core import clock
from shop.core.dates import parse_date
from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.settings.fields import CommaSeparated, SettingMetadata, SettingsSection, Translated

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
_LEAP_YEAR = 2000
_SEARCH_DAYS = 366


def _parse_closed_day(raw_value: str) -> str:
    """Normalize to 09.03.2027 for a single date, or 21.03 for an annual one."""
    with suppress(InvalidArgumentError):
        return clock.format_date(parse_date(raw_value))
    with suppress(InvalidArgumentError):
        return f"{parse_date(f'{raw_value}.{_LEAP_YEAR}'):%d.%m}"
    raise ValueError(LazyText("{typed} is not a day such as 09.03.2027, or 21.03 for every year", typed=raw_value))


def _parse_weekday(raw_value: object) -> object:
    """Abbreviate a weekday's name. Any other value is returned unchanged, so that the error quotes it."""
    match = re.fullmatch("([a-z]{3})([a-z]*day)?", str(raw_value).lower())
    return match[1] if match else raw_value


TimeOfDay = Annotated[
    time,
    BeforeValidator(
        lambda raw_value: raw_value.strip().replace(".", ":").zfill(5) if isinstance(raw_value, str) else raw_value
    ),
    AfterValidator(lambda value: time(value.hour, value.minute)),
]


class CallSettings(SettingsSection):
    opens: Annotated[TimeOfDay, SettingMetadata(LazyText("Calls start at"))] = time(9)
    closes: Annotated[TimeOfDay, SettingMetadata(LazyText("Calls end at"))] = time(20)
    closed_weekdays: Annotated[
        tuple[Annotated[Weekday, BeforeValidator(_parse_weekday)], ...],
        CommaSeparated,
        SettingMetadata(LazyText("Days off")),
    ] = ()
    closed_days: Annotated[
        tuple[Annotated[str, AfterValidator(_parse_closed_day)], ...],
        CommaSeparated,
        SettingMetadata(
            LazyText("Closed days"), LazyText("21.03 closes that day every year; 09.03.2027 closes it once.")
        ),
    ] = ("01.01", "08.03", "21.03", "09.05", "01.09", "01.10", "08.12")
    retry_minutes: Annotated[
        tuple[Annotated[int, Field(ge=1, le=10_080)], ...],
        CommaSeparated,
        SettingMetadata(
            LazyText("Minutes between attempts"),
            LazyText("After the last unanswered attempt, the order is cancelled."),
        ),
    ] = (20, 90, 240, 720)
    unconfirmed_days: Annotated[
        int,
        Field(ge=1, le=60),
        SettingMetadata(LazyText("Working days before an unconfirmed order is cancelled")),
    ] = 3
    max_discount_percent: Annotated[
        int, Field(ge=0, le=100), SettingMetadata(LazyText("Largest discount an operator may give, %"))
    ] = 10
    script: Annotated[Translated, SettingMetadata(LazyText("Call script"))] = Field(default={})

    @model_validator(mode="after")
    def _validate_calling_hours(self) -> Self:
        if self.opens >= self.closes:
            raise ValueError(LazyText("calls must start before they end"))
        if next(self._iter_working_days(clock.get_today(), 1), None) is None:
            raise ValueError(LazyText("at least one day must be a working day"))
        return self

    def is_working_day(self, day: date) -> bool:
        formatted_date = clock.format_date(day)
        is_closed = formatted_date in self.closed_days or formatted_date[:5] in self.closed_days
        return not is_closed and WEEKDAYS[day.weekday()] not in self.closed_weekdays

    def get_next_calling_time(self, timestamp: datetime) -> datetime:
        """Return `timestamp` if it is within calling hours, else the start of the next calling hours."""
        for day in self._iter_working_days(clock.get_local_date(timestamp), 1):
            if timestamp < clock.combine_local_datetime(day, self.closes):
                return max(timestamp, clock.combine_local_datetime(day, self.opens))
        return timestamp

    def count_calling_minutes(self, since: datetime, until: datetime) -> int:
        """Count the minutes between `since` and `until` that are within calling hours, rounded up."""
        last, open_duration = clock.get_local_date(until), timedelta()
        for day in takewhile(lambda day: day <= last, self._iter_working_days(clock.get_local_date(since), 1)):
            opens, closes = (
                clock.combine_local_datetime(day, self.opens),
                clock.combine_local_datetime(day, self.closes),
            )
            open_duration += max(min(until, closes) - max(since, opens), timedelta())
        return ceil(open_duration / timedelta(minutes=1))

    def get_working_days_cutoff(self, timestamp: datetime, days: int) -> datetime:
        """Return the latest time that is at least `days` whole working days before `timestamp`."""
        today = clock.get_local_date(timestamp)
        time_of_day = clock.to_local_time(timestamp).time() if self.is_working_day(today) else time.max
        earlier = list(islice(self._iter_working_days(today, -1), days + 1))
        return clock.combine_local_datetime(earlier[-1] if earlier else today, time_of_day)

    def _iter_working_days(self, start: date, step: int) -> Iterator[date]:
        days = (start + timedelta(days=step * offset) for offset in range(_SEARCH_DAYS))
        return filter(self.is_working_day, days)
