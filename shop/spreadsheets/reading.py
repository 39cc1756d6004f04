"""Reads rows of text from a file's bytes, detecting the format from the content."""

from collections.abc import Iterator

from shop.spreadsheets.cells import MAX_ROW_COUNT, NumberedRow, Sheet, build_row_limit_error, check_file_size
from shop.spreadsheets.delimited import iter_delimited_rows
from shop.spreadsheets.workbooks import XLS_SIGNATURE, ZIP_SIGNATURE, iter_xls_sheets, iter_zipped_sheets


def read_sheets(data: bytes) -> Iterator[Sheet]:
    """Return the visible sheets of a workbook, or a CSV file as one sheet.

    Raises `InvalidArgumentError` for an invalid file, either at the call or during iteration.
    """
    check_file_size(len(data))
    if data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)):
        sheets = iter_zipped_sheets(data) if data.startswith(ZIP_SIGNATURE) else iter_xls_sheets(data)
    else:
        sheets = iter([Sheet("", iter_delimited_rows(data))])
    return (Sheet(sheet.name, _iter_nonempty_rows(sheet.rows)) for sheet in sheets)


def read_first_sheet_rows(data: bytes) -> Iterator[NumberedRow]:
    """Yield the rows of the first non-empty sheet. Rows may differ in length."""
    for sheet in read_sheets(data):
        if first_row := next(sheet.rows, None):
            yield first_row
            yield from sheet.rows
            return


def _iter_nonempty_rows(rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
    row_count = 0
    for row_number, cells in rows:
        if any(cells):
            if (row_count := row_count + 1) > MAX_ROW_COUNT + 1:
                raise build_row_limit_error()
            yield row_number, cells
