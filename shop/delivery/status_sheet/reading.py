"""Parses a carrier's status sheet into one SheetRow per data row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from shop.core.errors import InvalidArgumentError
from shop.delivery.dispatch import MAX_TRACKING_NUMBER_LENGTH, normalize_tracking_number
from shop.delivery.status_sheet.vocabulary import (
    infer_column,
    is_total_label,
    match_column_title,
    parse_outcome,
    parse_reason,
)
from shop.i18n import LazyText
from shop.orders.numbers import parse_order_id
from shop.spreadsheets.cells import DateCell, ErrorCell, NumberedRow
from shop.spreadsheets.numbers import parse_number, parse_soums
from shop.spreadsheets.reading import read_sheets

MAX_FILE_MEGABYTES = 5
MAX_ROW_COUNT = 5000
_MAX_HEADER_ROW = 30
_EMPTY_CELL_VALUES = {"", "-", "–", "—", "n/a", "null"}
_SCIENTIFIC_NOTATION_PATTERN = re.compile(r"\d([.,]\d+)?E\+\d+")
_LOSSLESS_ORDER_ID_PATTERN = re.compile(r"\d[.,]\d{7,}[eE]\+0?7")


@dataclass(slots=True)
class SheetRow:
    number: int
    order_id: int | None = None
    tracking_number: str = ""
    status: str = ""  # the raw cell
    outcome: str | None = None  # None if `status` is not recognized
    reason: str = "other"
    amount: int | None = None
    error: LazyText | None = None


def read_status_sheet(data: bytes) -> list[SheetRow]:
    """Read every sheet that has a recognized header. A row with an invalid cell has `error` set."""
    if len(data) > MAX_FILE_MEGABYTES << 20:
        raise InvalidArgumentError(
            LazyText("The file is larger than {count} MB. Split it into parts.", count=MAX_FILE_MEGABYTES)
        )
    parsed_rows = (row for sheet in read_sheets(data) for row in _parse_rows(sheet.rows))
    rows = list(islice(parsed_rows, MAX_ROW_COUNT + 1))
    if len(rows) > MAX_ROW_COUNT:
        raise InvalidArgumentError(
            LazyText("The file has more than {count} rows. Split it into parts.", count=MAX_ROW_COUNT)
        )
    if not rows:
        raise InvalidArgumentError(
            LazyText("No parcels were found. The sheet needs two of these columns: Order, Tracking number, Status.")
        )
    return rows


def _parse_rows(raw_rows: Iterator[NumberedRow]) -> Iterator[SheetRow]:
    for _, titles in islice(raw_rows, _MAX_HEADER_ROW):
        if columns := _parse_header(titles):
            break
    else:
        return
    for number, cells in raw_rows:
        cells_by_column = {name: cells[index] for name, index in columns.items() if index < len(cells)}
        cells_by_column = {
            name: cell for name, cell in cells_by_column.items() if cell.lower() not in _EMPTY_CELL_VALUES
        }
        is_repeated_header = sum(cell == titles[columns[name]] for name, cell in cells_by_column.items()) >= 2
        if (
            cells_by_column.keys() & {"order", "tracking", "status"}
            and not is_repeated_header
            and not _is_total_row(cells_by_column)
        ):
            yield _parse_row(number, cells_by_column)


def _parse_header(cells: list[str]) -> dict[str, int] | None:
    matches = [(name, index) for index, cell in enumerate(cells) if (name := match_column_title(cell))]
    exact_names = {name for name, _ in matches}
    inferred = ((infer_column(cell), index) for index, cell in enumerate(cells) if not match_column_title(cell))
    matches += [(name, index) for name, index in inferred if name and name not in exact_names]
    columns = dict(reversed(matches))
    if len(columns.keys() & {"order", "tracking", "status"}) < 2:
        return None
    for name, index in matches:
        if index != columns[name] and name != "reason":
            message = LazyText(
                "The columns “{first}” and “{second}” mean the same. Delete or rename one of them.",
                first=cells[columns[name]],
                second=cells[index],
            )
            raise InvalidArgumentError(message)
    if "collected" in columns:
        columns["amount"] = columns.pop("collected")
    return columns


def _is_total_row(cells_by_column: dict[str, str]) -> bool:
    label = cells_by_column.get("order") or cells_by_column.get("tracking") or cells_by_column["status"]
    return is_total_label(label) and not parse_outcome(cells_by_column.get("status", ""))


def _parse_row(number: int, cells_by_column: dict[str, str]) -> SheetRow:
    row = SheetRow(number, status=cells_by_column.get("status", "")[:100])
    row.outcome = parse_outcome(row.status) if row.status else "on_the_way"
    if row.outcome in ("failed", "refused"):
        row.reason = parse_reason(cells_by_column.get("reason", ""), row.outcome)
    try:
        row.order_id = _parse_order_cell(cells_by_column["order"]) if "order" in cells_by_column else None
        row.tracking_number = _parse_tracking_cell(cells_by_column.get("tracking", ""))
        row.amount = parse_soums(cells_by_column["amount"]) if "amount" in cells_by_column else None
    except InvalidArgumentError as error:
        row.error = error.message
    return row


def _parse_order_cell(cell: str) -> int:
    """Also accept numeric cell formats such as 12,345,678.00."""
    number = parse_order_id(cell.lstrip("'"))
    if number is None and (re.fullmatch(r"[\d\s.,'’]+", cell) or _LOSSLESS_ORDER_ID_PATTERN.fullmatch(cell)):
        quantity, _ = parse_number(cell)
        number = None if quantity % 1 else parse_order_id(str(int(quantity)))
    if number is None:
        raise InvalidArgumentError(LazyText("“{value}” is not an order number.", value=cell[:40]))
    return number


def _parse_tracking_cell(cell: str) -> str:
    number = normalize_tracking_number(cell).lstrip("'")
    if (
        isinstance(cell, ErrorCell | DateCell)
        or _SCIENTIFIC_NOTATION_PATTERN.fullmatch(number)
        or len(number) > MAX_TRACKING_NUMBER_LENGTH
    ):
        raise InvalidArgumentError(
            LazyText("“{value}” is not a tracking number. Format the column as text.", value=cell[:40])
        )
    return number.removesuffix(".0")
