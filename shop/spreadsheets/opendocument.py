"""Reads ODS content as a stream, because one element can represent a million repeated cells."""

from collections.abc import Iterator
from itertools import groupby
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse

from shop.spreadsheets.cells import MAX_COLUMN_COUNT, DateCell, NumberedRow, NumericCell, build_unreadable_file_error

_TABLE, _OFFICE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office", "text", "style")
)
_MAX_REPEATED_CELL_COUNT = 5_000_000


def iter_opendocument_tables(content: IO[bytes]) -> Iterator[tuple[str, list[NumberedRow]]]:
    """Yield the name and the non-empty rows of each visible sheet."""
    for sheet_name, rows in groupby(_iter_rows(content), lambda row: row[0]):
        yield sheet_name, [numbered_row for _, numbered_row in rows]


def _iter_rows(content: IO[bytes]) -> Iterator[tuple[str, NumberedRow]]:
    hidden_styles: set[str | None] = set()
    sheet_name, is_hidden, row_number, repeated_cell_count = "", False, 0, 0
    for event, element in iterparse(content, ("start", "end")):
        if event == "start":
            if element.tag == f"{_TABLE}table":
                sheet_name, row_number = element.get(f"{_TABLE}name", ""), 0
                is_hidden = element.get(f"{_TABLE}style-name") in hidden_styles
        elif element.tag == f"{_STYLE}style" and element.find(f"*[@{_TABLE}display='false']") is not None:
            hidden_styles.add(element.get(f"{_STYLE}name"))
        elif element.tag == f"{_TABLE}table-row":
            repeat_count = max(1, int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            if not is_hidden and (cells := _read_cells(element)):
                repeated_cell_count += max(0, repeat_count * len(cells) - len(element))
                if repeated_cell_count > _MAX_REPEATED_CELL_COUNT:
                    raise build_unreadable_file_error()
                yield from ((sheet_name, (row_number + offset, cells)) for offset in range(1, repeat_count + 1))
            row_number += repeat_count
            element.clear()


def _read_cells(row: Element) -> list[str]:
    cells: list[str] = []
    column_index = 0
    for cell in row:
        end_index = min(MAX_COLUMN_COUNT, column_index + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        if text := _read_cell_text(cell):
            cells += [""] * (column_index - len(cells)) + [text] * (end_index - column_index)
        column_index = max(column_index, end_index)
    return cells


def _read_cell_text(cell: Element) -> str:
    for space in cell.iter(f"{_TEXT}s"):
        space.text = " "
    display_text = "\n".join("".join(paragraph.itertext()) for paragraph in cell.findall(f"{_TEXT}p")).strip()
    if date_value := cell.get(f"{_OFFICE}date-value"):
        return DateCell(date_value.replace("T", " "))
    if value := cell.get(f"{_OFFICE}value"):
        is_integer_text = display_text.isdigit() and display_text.lstrip("0") == value  # may have leading zeros
        return NumericCell(display_text if is_integer_text else f"{float(value):.15g}")
    return display_text
