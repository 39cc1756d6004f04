"""Locates the table in a sheet: skips title and note rows, and merges a two-row header."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from shop.importing.amounts import find_price_unit
from shop.importing.formats import shopify, woocommerce
from shop.importing.formats.column_mapping import match_column_title, score_header
from shop.importing.report import ImportReport
from shop.spreadsheets.cells import NumberedRow, Sheet

_MAX_HEADER_SEARCH_ROWS = 30  # non-empty rows


@dataclass(frozen=True)
class Table:
    sheet: str
    header: list[str]
    rows: Iterator[NumberedRow]
    price_unit: str  # from a note above the header

    @property
    def normalized_titles(self) -> list[str]:
        return [title.casefold() for title in self.header if title]


def find_table(sheet: Sheet, overrides: dict[str, str], report: ImportReport) -> Table | None:
    """If no header matches, return None and set `report.titles` to the likeliest header, for manual column mapping."""
    leading_rows = list(islice(sheet.rows, _MAX_HEADER_SEARCH_ROWS))
    scores = [
        len(cells) if shopify.is_header(cells) or woocommerce.is_header(cells) else score_header(cells, overrides)
        for _, cells in leading_rows
    ]
    if max(scores, default=0) < 2:
        text_rows = (list(filter(None, cells)) for _, cells in leading_rows if not _has_digits(cells))
        if len(titles := max(text_rows, key=len, default=[])) > 1:
            report.titles = report.titles or titles
        return None
    header_index = scores.index(max(scores))
    header, data_rows = leading_rows[header_index][1], leading_rows[header_index + 1 :]
    if data_rows and _is_header_continuation(header, data_rows[0][1]):
        header = _merge_header_rows(header, data_rows.pop(0)[1])
    if data_rows and _is_column_numbering(data_rows[0][1]):
        del data_rows[0]
    notes = (" ".join(filter(None, cells)) for _, cells in leading_rows[:header_index])
    return Table(sheet.name, header, chain(data_rows, sheet.rows), next(filter(None, map(find_price_unit, notes)), ""))


def _has_digits(cells: list[str]) -> bool:
    return any(character.isdigit() for cell in cells for character in cell[:100])


def _is_header_continuation(header: list[str], cells: list[str]) -> bool:
    """Detect a second header row, such as `Опт` and `Розница` under `Цена`, or a row of units."""
    columns = {
        mapping.column
        for upper, lower in zip_longest(header, cells, fillvalue="")
        if lower and (mapping := match_column_title(upper) or match_column_title(lower))
    }
    has_product_column = any(column.startswith(("sku", "name", "product_id")) for column in columns)
    return bool(columns & {"price", "stock"}) and not has_product_column and not _has_digits(cells)


def _merge_header_rows(header: list[str], cells: list[str]) -> list[str]:
    titles, merged_title = [], ""
    for upper, lower in zip_longest(header, cells, fillvalue=""):
        merged_title = (upper or merged_title) if lower else ""  # a merged range stores its text in the first cell
        titles.append(f"{merged_title} {lower}".strip() or upper)
    return titles


def _is_column_numbering(cells: list[str]) -> bool:
    values = list(filter(None, cells))
    return len(values) > 2 and values == [str(number) for number in range(1, len(values) + 1)]
