"""Cell types, row types and size limits shared by the spreadsheet readers."""

from collections.abc import Iterator
from dataclasses import dataclass

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText

MAX_FILE_MEGABYTES = 200
MAX_UNCOMPRESSED_MEGABYTES = 1000
MAX_ROW_COUNT = 1_000_000
MAX_COLUMN_COUNT = 1000

NumberedRow = tuple[int, list[str]]  # the 1-based row number and the stripped cells


class NumericCell(str):
    """A cell stored as a number: a point in it is always a decimal separator."""

    __slots__ = ()


class DollarCell(NumericCell):
    """A numeric cell whose number format contains a dollar sign, USD or у.е."""

    __slots__ = ()


class MergedCell(str):
    """An empty cell covered by a vertical merge that starts above it."""

    __slots__ = ()


class DateCell(str):
    """A cell stored as a date or a time, in ISO 8601 format."""

    __slots__ = ()


class ErrorCell(str):
    """A formula cell with an error value or no cached result."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    name: str  # empty for CSV
    rows: Iterator[NumberedRow]  # `read_sheets` omits empty rows


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_MEGABYTES << 20:
        message = LazyText("The file is larger than {count} MB. Split it into parts.", count=MAX_FILE_MEGABYTES)
        raise InvalidArgumentError(message)


def build_row_limit_error() -> InvalidArgumentError:
    message = LazyText("The file has more than {count} rows. Split it into parts.", count=MAX_ROW_COUNT)
    return InvalidArgumentError(message)


def build_unreadable_file_error() -> InvalidArgumentError:
    message = LazyText("The file is damaged, locked or not a spreadsheet. Save it as XLSX or CSV and try again.")
    return InvalidArgumentError(message)
