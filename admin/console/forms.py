"""Typed access to form fields and query parameters."""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, time
from enum import Enum
from types import TracebackType
from typing import Never, Self

from litestar.datastructures import UploadFile

from shop.core import clock
from shop.core.dates import parse_date
from shop.core.errors import AppError, InvalidArgumentError
from shop.core.money import format_thousands
from shop.core.text import sanitize_text
from shop.i18n import LazyText

MAX_INTEGER = 2**31 - 1
MAX_AMOUNT = 10**12
MAX_ID_COUNT = 1000
_NUMBER = re.compile(r"([-+]?)(\d{1,18}|[1-9]\d{0,2}(?:[ .,'’_]\d{3}){1,5})(?:[.,]0{1,2})?")
_CURRENCY = re.compile(r"\s*(uzs|so\W?ʻ?ʼ?m|sum|сум|сўм)\.?$")


class _Required(Enum):
    REQUIRED = 0


_REQUIRED = _Required.REQUIRED


class FormData:
    """A getter with no `default` requires a value. An invalid value raises `InvalidArgumentError` with the field.

    With `use_default_on_error`, as for query strings, it returns `default` and records the error instead.
    """

    def __init__(self, pairs: Iterable[tuple[str, object]] = (), *, use_default_on_error: bool = False) -> None:
        self._use_default_on_error = use_default_on_error
        self._texts: dict[str, list[str]] = {}
        self._files: dict[str, list[UploadFile]] = {}
        for name, value in pairs:
            if isinstance(value, UploadFile):
                self._files.setdefault(name, []).extend([value] if value.filename else [])
            else:
                self._texts.setdefault(name, []).append(str(value or ""))
        self.errors: dict[str, LazyText] = {}
        self.first_error: AppError | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def get_names(self) -> list[str]:
        return list(self._texts)

    def get_raw(self, name: str) -> str:
        return self._texts.get(name, [""])[-1]

    def get_all(self, name: str) -> list[str]:
        return self._texts.get(name, [])

    def get_files(self, name: str) -> list[UploadFile]:
        return self._files.get(name, [])

    def get_flag(self, name: str) -> bool:
        return self.get_raw(name).lower() not in {"", "0", "false", "off", "no"}

    def get_text(self, name: str, *, max_length: int = 300, required: bool = False, multiline: bool = False) -> str:
        def parse_value(raw_value: str) -> str:
            if text := sanitize_text(raw_value, max_length=max_length, multiline=multiline):
                return text
            if required:
                raise InvalidArgumentError(LazyText("Fill this in."))
            return ""

        return self._parse_field(name, parse_value, _REQUIRED if required else "")

    def get_integer[D = Never](
        self, name: str, *, low: int = 0, high: int = MAX_INTEGER, default: D | _Required = _REQUIRED
    ) -> int | D:
        return self._parse_field(name, lambda raw_value: _parse_integer(raw_value, low, high), default)

    def get_money[D = Never](
        self, name: str, *, low: int = 0, high: int = MAX_AMOUNT, default: D | _Required = _REQUIRED
    ) -> int | D:
        """Accepts 1250000, 1 250 000,00, 1.250.000 or 1,250,000 so'm."""
        return self._parse_field(name, lambda raw_value: _parse_amount(raw_value, low, high), default)

    def get_date[D = Never](self, name: str, *, default: D | _Required = _REQUIRED) -> date | D:
        return self._parse_field(name, parse_date, default)

    def get_time[D = Never](self, name: str, *, default: D | _Required = _REQUIRED) -> time | D:
        return self._parse_field(name, _parse_time, default)

    def get_datetime[D = Never](self, name: str, *, default: D | _Required = _REQUIRED) -> datetime | D:
        """Accepts a Tashkent date and time, separated by a space or a T."""
        return self._parse_field(name, _parse_datetime, default)

    def get_choice[T, D = Never](
        self, name: str, options: Collection[T], *, default: D | _Required = _REQUIRED
    ) -> T | D:
        def parse_value(raw_value: str) -> T:
            for option in options:
                if str(option) == raw_value:
                    return option
            raise InvalidArgumentError(LazyText("Choose one from the list."))

        return self._parse_field(name, parse_value, default)

    def get_ids(self, name: str = "ids") -> list[int]:
        """Return the distinct ids of the selected rows. A value may also be a comma-separated list."""
        raw_value = [part for value in self.get_all(name) for part in value.split(",") if part]
        if len(raw_value) > MAX_ID_COUNT:
            raise InvalidArgumentError(LazyText("Select at most {count} at a time.", count=MAX_ID_COUNT))
        return list(dict.fromkeys(_parse_integer(part, 0, 2**63 - 1) for part in raw_value))

    def capture_errors(self) -> Self:
        """As a context manager, record and suppress an `AppError`, so the form is rendered with its input."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> bool:
        if isinstance(error, AppError):
            self.add_error(error)
        return isinstance(error, AppError)

    def add_error(self, error: AppError) -> None:
        self.first_error = self.first_error or error
        self.errors[error.field or ""] = error.message

    def _parse_field[T, D](self, name: str, parse_value: Callable[[str], T], default: D | _Required) -> T | D:
        raw_value = self.get_raw(name).strip()
        if not raw_value:
            if isinstance(default, _Required):
                raise InvalidArgumentError(LazyText("Fill this in."), name)
            return default
        try:
            return parse_value(raw_value)
        except InvalidArgumentError as error:
            if not self._use_default_on_error or isinstance(default, _Required):
                raise InvalidArgumentError(error.message, name) from None
            self.errors[name] = error.message
            return default


def _normalize_input(raw_value: str) -> str:
    return sanitize_text(raw_value, max_length=60).lower().replace("−", "-")


def _parse_integer(raw_value: str, low: int, high: int) -> int:
    match = _NUMBER.fullmatch(_normalize_input(raw_value))
    if match is None:
        raise InvalidArgumentError(LazyText("Type a whole number."))
    number = int(match[1] + re.sub(r"\D", "", match[2]))
    if not low <= number <= high:
        raise InvalidArgumentError(
            LazyText("Type a number from {low} to {high}.", low=format_thousands(low), high=format_thousands(high))
        )
    return number


def _parse_amount(raw_value: str, low: int, high: int) -> int:
    number = _CURRENCY.sub("", _normalize_input(raw_value))
    if not _NUMBER.fullmatch(number):
        raise InvalidArgumentError(LazyText("Type an amount in whole soums, such as 125 000."))
    return _parse_integer(number, low, high)


def _parse_time(raw_value: str) -> time:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3])(?:[:. -]?([0-5][0-9])(?::[0-5][0-9])?)?", _normalize_input(raw_value))
    if match is None:
        raise InvalidArgumentError(LazyText("Type a time such as 14:30."))
    return time(int(match[1]), int(match[2] or 0))


def _parse_datetime(raw_value: str) -> datetime:
    day, _, time_of_day = _normalize_input(raw_value).replace("t", " ").partition(" ")
    return clock.combine_local_datetime(parse_date(day), _parse_time(time_of_day))
