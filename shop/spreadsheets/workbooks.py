"""Reads XLSX, XLS and ODS workbooks. openpyxl parses with defusedxml, which rejects XML entities."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.spreadsheets.cells import (
    MAX_COLUMN_COUNT,
    MAX_UNCOMPRESSED_MEGABYTES,
    DateCell,
    DollarCell,
    ErrorCell,
    MergedCell,
    NumberedRow,
    NumericCell,
    Sheet,
    build_unreadable_file_error,
)
from shop.spreadsheets.opendocument import iter_opendocument_tables

ZIP_SIGNATURE = b"PK\x03\x04"
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAX_ROW_NUMBER = 1_048_576
_MAX_COMPRESSION_RATIO = 200  # typical sheets compress about 10:1; a higher ratio indicates a zip bomb
_ZERO_PADDED_FORMAT = re.compile("00+")
_DOLLAR_FORMAT = re.compile(r"(?<!\[)\$|USD|у\\?\.\\?е")  # "[$" starts a currency or locale code
_VERTICAL_MERGE = re.compile(rb'<mergeCell ref="([A-Z]{1,2})(\d{1,7}):[A-Z]+(?!\2")(\d{1,7})"')
_UNEVALUATED_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>([^<]{1,300})</f>(?:<v ?/>|<v></v>)?</c>')

warnings.filterwarnings("ignore", module="openpyxl")  # they concern styles and extensions, which are unused


def iter_zipped_sheets(data: bytes) -> Iterator[Sheet]:
    with _map_parser_errors():
        archive = ZipFile(BytesIO(data))
    _check_uncompressed_size(archive, len(data))
    return _iter_ods_sheets(archive) if "content.xml" in archive.namelist() else _iter_xlsx_sheets(data)


def _iter_ods_sheets(archive: ZipFile) -> Iterator[Sheet]:
    with _map_parser_errors():
        for name, rows in iter_opendocument_tables(archive.open("content.xml")):
            yield Sheet(name, iter(rows))


def _iter_xlsx_sheets(data: bytes) -> Iterator[Sheet]:
    from openpyxl import load_workbook

    with _map_parser_errors():
        workbook = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            yield Sheet(sheet.title, _iter_xlsx_rows(sheet))


def iter_xls_sheets(data: bytes) -> Iterator[Sheet]:
    """Read the Excel 2003 binary format, which 1C still exports."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with _map_parser_errors():
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        for metadata in workbook.sheets_metadata:
            if metadata.visible == SheetVisibleEnum.Visible:
                rows = workbook.get_sheet_by_name(metadata.name).to_python(skip_empty_area=False)
                yield Sheet(metadata.name, enumerate(([_convert_value(value) for value in row] for row in rows), 1))


def _check_uncompressed_size(archive: ZipFile, compressed_size: int) -> None:
    # zipfile reads at most the declared size of an entry, so the sum is an upper bound.
    uncompressed_size = sum(entry.file_size for entry in archive.infolist())
    max_megabytes = min(MAX_UNCOMPRESSED_MEGABYTES, 10 + (compressed_size * _MAX_COMPRESSION_RATIO >> 20))
    if uncompressed_size > max_megabytes << 20:
        message = LazyText("The workbook unpacks to more than {count} MB. Save it as CSV instead.", count=max_megabytes)
        raise InvalidArgumentError(message)


def _iter_xlsx_rows(sheet: Any) -> Iterator[NumberedRow]:
    sheet.reset_dimensions()  # many producers declare incorrect dimensions
    with _map_parser_errors():
        unevaluated_formulas, merges = _scan_formulas_and_merges(sheet)
        active_merges: dict[int, int] = {}  # last merged row number by column index
        for row_number, row in enumerate(sheet.iter_rows(), 1):
            if row_number > _MAX_ROW_NUMBER:
                raise build_unreadable_file_error()
            cells = [_convert_xlsx_cell(cell, unevaluated_formulas) for cell in row[:MAX_COLUMN_COUNT]]
            if merges:
                active_merges = {index: last_row for index, last_row in active_merges.items() if last_row >= row_number}
                for index in active_merges:
                    cells += [""] * (index + 1 - len(cells))
                    cells[index] = cells[index] or MergedCell()
                active_merges |= merges.get(row_number, {})
            yield row_number, cells


def _scan_formulas_and_merges(sheet: Any) -> tuple[dict[str, str], dict[int, dict[int, int]]]:
    """Extract from the sheet's XML what openpyxl omits in read-only mode.

    Returns the formulas without a cached result by cell coordinate, and the last row number of each vertical merge by
    first row number and column index.
    """
    from openpyxl.utils import column_index_from_string

    formulas: dict[str, str] = {}
    merges: dict[int, dict[int, int]] = {}
    tail = b""
    with sheet._get_source() as xml:
        while chunk := xml.read(1 << 20):
            if b"</f>" in (text := tail + chunk):
                for coordinate, formula in _UNEVALUATED_FORMULA.findall(text):
                    formulas[coordinate.decode()] = ErrorCell(f"={formula.decode()}")
            for column, first_row, last_row in _VERTICAL_MERGE.findall(text):
                merges.setdefault(int(first_row), {})[column_index_from_string(column.decode()) - 1] = int(last_row)
            tail = chunk[-400:]
    return formulas, merges


def _convert_xlsx_cell(cell: Any, unevaluated_formulas: dict[str, str]) -> str:
    value = cell.value
    if value is None:
        return unevaluated_formulas.get(getattr(cell, "coordinate", ""), "") if unevaluated_formulas else ""
    if cell.data_type == "e":
        return ErrorCell(value)
    if cell.data_type == "n" and (number_format := cell.number_format or "General") != "General":
        if type(value) is int and _ZERO_PADDED_FORMAT.fullmatch(number_format):
            return NumericCell(str(value).zfill(len(number_format)))
        if _DOLLAR_FORMAT.search(number_format):
            return DollarCell(_convert_value(value))
    return _convert_value(value)


def _convert_value(value: object) -> str:
    if isinstance(value, str):
        return value.replace("_x005F_", "_").replace("_x000D_", "").strip()  # openpyxl does not decode these
    if isinstance(value, float):
        return NumericCell(f"{value:.15g}")  # Excel's precision
    if isinstance(value, date | time | timedelta):
        return DateCell(str(value).removesuffix(" 00:00:00"))
    return str(value) if isinstance(value, bool) else NumericCell(value)


@contextmanager
def _map_parser_errors() -> Iterator[None]:
    try:
        yield
    except InvalidArgumentError:
        raise
    except Exception as error:  # the libraries propagate arbitrary parser exceptions
        raise build_unreadable_file_error() from error
