"""Writes rows as CSV, XLSX or JSON Lines. Strings stay text; CSV and XLSX datetimes are in Tashkent time."""

import asyncio
import csv
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Sequence
from datetime import date, datetime
from io import BytesIO, StringIO
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Literal

import msgspec

from shop.core import clock
from shop.spreadsheets.formulas import escape_formula

SheetFormat = Literal["jsonl", "csv", "xlsx"]
Rows = Iterable[Sequence[object]]

MEDIA_TYPES: dict[SheetFormat, str] = {
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
MAX_ROWS_PER_SHEET = 1_048_576
_BOM = "\ufeff".encode()  # without it Excel reads UTF-8 as the local code page


def encode_sheet(sheet_format: SheetFormat, header: Sequence[str], rows: Rows) -> bytes:
    """Encode a table that fits in memory."""
    if sheet_format != "xlsx":
        return _encode_header(sheet_format, header) + _encode_rows(sheet_format, header, rows)
    file = BytesIO()
    with TemporaryDirectory() as temporary_directory:
        writer = _XlsxWriter(file, header, temporary_directory)
        writer.write_rows(rows)
        writer.close()
    return file.getvalue()


async def stream_sheet(
    sheet_format: SheetFormat, header: Sequence[str], batches: AsyncIterable[Rows]
) -> AsyncGenerator[bytes]:
    """Encode a table of any length, holding one batch of rows in memory at a time."""
    if sheet_format != "xlsx":
        yield _encode_header(sheet_format, header)
        async for rows in batches:
            yield _encode_rows(sheet_format, header, rows)
        return
    with TemporaryDirectory() as temporary_directory, TemporaryFile() as file:
        writer = _XlsxWriter(file, header, temporary_directory)
        async for rows in batches:
            await asyncio.to_thread(writer.write_rows, rows)
        await asyncio.to_thread(writer.close)
        file.seek(0)
        while chunk := file.read(1 << 18):
            yield chunk


def _encode_header(sheet_format: SheetFormat, header: Sequence[str]) -> bytes:
    return _BOM + _encode_rows(sheet_format, header, [header]) if sheet_format == "csv" else b""


def _encode_rows(sheet_format: SheetFormat, header: Sequence[str], rows: Rows) -> bytes:
    if sheet_format == "jsonl":
        return msgspec.json.Encoder().encode_lines([dict(zip(header, row, strict=True)) for row in rows])
    text = StringIO()
    csv.writer(text).writerows([_to_csv_cell(value) for value in row] for row in rows)
    return text.getvalue().encode()


def _to_csv_cell(value: object) -> object:
    return escape_formula(value) if isinstance(value, str) else _to_scalar(value)


def _to_scalar(value: object) -> object:
    if isinstance(value, datetime):
        return clock.to_local_time(value).replace(tzinfo=None, microsecond=0)
    return msgspec.json.encode(value).decode() if isinstance(value, list | dict) else value


class _XlsxWriter:
    def __init__(self, file: IO[bytes], header: Sequence[str], temporary_directory: str) -> None:
        from xlsxwriter import Workbook

        self._workbook = Workbook(file, {"constant_memory": True, "tmpdir": temporary_directory, "use_zip64": True})
        self._header = header
        self._header_format = self._workbook.add_format({"bold": True})
        self._text_format = self._workbook.add_format({"num_format": "@"})  # an edited cell stays text
        self._datetime_format = self._workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        self._date_format = self._workbook.add_format({"num_format": "yyyy-mm-dd"})
        self._start_sheet()

    def write_rows(self, rows: Rows) -> None:
        for row in rows:
            if self._next_row_index == MAX_ROWS_PER_SHEET:
                self._start_sheet()
            for column_index, value in enumerate(row):
                if value is not None and value != "":
                    self._write_cell(column_index, _to_scalar(value))
            self._next_row_index += 1

    def close(self) -> None:
        self._workbook.close()

    def _write_cell(self, column_index: int, value: object) -> None:
        if isinstance(value, str):
            self._write_text(self._next_row_index, column_index, value, self._text_format)
        elif isinstance(value, date):
            cell_format = self._datetime_format if isinstance(value, datetime) else self._date_format
            self._sheet.write_datetime(self._next_row_index, column_index, value, cell_format)
        else:
            self._sheet.write(self._next_row_index, column_index, value)

    def _write_text(self, row_index: int, column_index: int, text: str, cell_format: object) -> None:
        # XlsxWriter treats a string enclosed in <r> and </r> as rich-text XML and does not escape it.
        self._sheet.write_string(row_index, column_index, f"{text} " if text.endswith("</r>") else text, cell_format)

    def _start_sheet(self) -> None:
        self._sheet = self._workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        for column_index, title in enumerate(self._header):
            self._sheet.set_column(column_index, column_index, max(16, len(title) + 2))
            self._write_text(0, column_index, title, self._header_format)
        self._next_row_index = 1
