"""Reads JSON Lines with one template row per object, the default format of `naqd export products`."""

import re
from collections.abc import Iterator
from io import BytesIO

import msgspec

from shop.i18n import LazyText
from shop.importing.formats.column_mapping import IMPORTED_COLUMNS, warn_unmapped_columns
from shop.importing.report import ImportReport
from shop.importing.template import EXPORT_COLUMNS, Record
from shop.spreadsheets.cells import MAX_ROW_COUNT, NumericCell, build_row_limit_error

_BOM = "\ufeff".encode()
_OBJECT_START = re.compile(rb'\s*\{\s*"')
_LINE_DECODER = msgspec.json.Decoder(dict[str, str | int | float | None])


def is_json_lines(data: bytes) -> bool:
    return _OBJECT_START.match(data[:200].removeprefix(_BOM)) is not None


def iter_records(data: bytes, report: ImportReport) -> Iterator[Record]:
    keys: set[str] = set()
    for line_number, line in enumerate(BytesIO(data.removeprefix(_BOM)), 1):
        if line_number > MAX_ROW_COUNT:
            raise build_row_limit_error()
        try:
            values = _LINE_DECODER.decode(line) if line.strip() else {}
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            message = LazyText("This line is not a JSON object of texts and numbers: {reason}", reason=error)
            report.add_error(line_number, "", message)
            continue
        keys |= values.keys()
        if cells := {column: cell for column in IMPORTED_COLUMNS if (cell := _convert_value(values.get(column)))}:
            yield line_number, cells
    warn_unmapped_columns(sorted(keys.difference(EXPORT_COLUMNS)), report)


def _convert_value(value: str | float | None) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else NumericCell(value)
