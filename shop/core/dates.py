"""Parsing of user-entered dates."""

import re
from contextlib import suppress
from datetime import date, datetime

from shop.core.errors import InvalidArgumentError
from shop.core.text import sanitize_text
from shop.i18n import LazyText

_YEARS = range(2000, 2101)
_FORMATS = ("%d.%m.%Y", "%d.%m.%y", "%Y.%m.%d")
_DIGIT_ONLY_FORMATS = {8: "%d%m%Y", 6: "%d%m%y"}


def parse_date(raw_date: str, field: str | None = None) -> date:
    """Parse day-first, or year-first with a four-digit year. A numeric keypad may have only a comma."""
    normalized = re.sub(r"[-−/,. ]+", ".", sanitize_text(raw_date, max_length=60, field=field)).removesuffix(".")
    for date_format in _FORMATS if "." in normalized else [_DIGIT_ONLY_FORMATS.get(len(normalized), "")]:
        with suppress(ValueError):
            if (day := datetime.strptime(normalized, date_format).date()).year in _YEARS:  # noqa: DTZ007
                return day
    raise InvalidArgumentError(LazyText("Type a date such as 21.03.2027."), field)
