"""Reads the template and generic price lists: a header followed by one row per variant."""

import re
from collections.abc import Iterator

from shop.core.text import normalize_text
from shop.i18n import LazyText
from shop.importing.amounts import find_price_unit
from shop.importing.formats.cells import DASHES, detect_language, format_options, normalize_currency_code
from shop.importing.formats.column_mapping import ColumnMapping, assign_columns, match_column_title
from shop.importing.formats.headers import Table
from shop.importing.formats.variant_grouping import NAME_COLUMNS, assign_skus, get_name_cell
from shop.importing.report import ImportReport, SheetRowNumber
from shop.importing.template import PUBLISHED, UNPUBLISHED, Record
from shop.spreadsheets.cells import DateCell, MergedCell

_TOTAL_PATTERN = re.compile(
    r"\W*((итого|всего|общий итог|(umumiy )?jami|жами)(\W*|:? .*)|(итог|hammasi|umumiy|(grand |sub)?total)(\W*| .*:))",
    re.IGNORECASE,
)
_FOOTER_PATTERN = re.compile(r"((тел|tel|phone)\w*\.?:|(тел|tel)\.$)|_{3}", re.IGNORECASE)
_DEFAULT_SHEET_NAME = re.compile(r"(list|sheet|varaq|stranitsa|page|tablitsa|table)? ?\d*")


def is_template(header: list[str]) -> bool:
    titles = {mapping.column: title for title in reversed(header) if (mapping := match_column_title(title))}
    return "sku" in titles and all(normalize_text(column) == normalize_text(title) for column, title in titles.items())


def iter_records(tables: list[Table], overrides: dict[str, str], report: ImportReport) -> Iterator[Record]:
    """All of `tables` must have the same column titles."""
    report.format = "template" if is_template(tables[0].header) else "price_list"
    records = (record for table in tables for record in _iter_table_records(table, overrides, len(tables) > 1, report))
    return records if report.format == "template" else assign_skus(records, report)


def _iter_table_records(
    table: Table, overrides: dict[str, str], is_multi_sheet: bool, report: ImportReport
) -> Iterator[Record]:
    header, is_template_format = table.header, report.format == "template"
    if report.questions:
        return
    mappings = assign_columns(header, overrides, report)
    if report.questions:
        return
    if table.price_unit and table.price_unit != report.price_unit:
        report.add_file_warning(LazyText("Prices are read as this note says: “{note}”.", note=table.price_unit[:200]))
    report.price_unit = table.price_unit
    row_above: list[str] = []
    heading = table.sheet if is_multi_sheet and not _DEFAULT_SHEET_NAME.fullmatch(normalize_text(table.sheet)) else ""
    uses_headings_as_categories = not is_template_format and "category" not in report.columns
    for sheet_row_number, raw_row in table.rows:
        row_number = SheetRowNumber(sheet_row_number, table.sheet) if is_multi_sheet else sheet_row_number
        if raw_row == header:  # a header repeated for each printed page
            continue
        if not table.sheet and any(raw_row[len(header) :]):  # in a workbook, extra cells are side notes
            message = LazyText("This row has more cells than the header. A value with a comma in it needs quotes.")
            report.add_error(row_number, "", message)
            continue
        values = [cell for cell in raw_row if cell]
        row = _fill_merged_cells(raw_row, row_above, mappings) if MergedCell in map(type, raw_row) else raw_row
        cells = _map_cells(row_above := row, mappings, report)
        if len(values) == 1 and not report.stray_unit:
            report.stray_unit = find_price_unit(values[0])
        is_product = "sku" in cells and get_name_cell(cells)
        if not is_product and _TOTAL_PATTERN.fullmatch(values[0]):
            report.add_warning(row_number, "", LazyText("This row is a total, and is skipped."))
        elif not is_product and any(map(_FOOTER_PATTERN.match, (values[0], cells.get("price", "")))):
            report.add_warning(row_number, "", _build_non_product_message(values[0]))
        elif len(values) == 1 and values[0].isdigit() and not cells:  # only a row number
            continue
        elif heading_text := _extract_heading(values, cells, report):
            heading = heading_text
            message = _build_non_product_message(heading)
            if uses_headings_as_categories:
                message = LazyText("“{value}” is taken for the category of any rows below it.", value=heading[:80])
            report.add_warning(row_number, "", message)
        elif cells:
            _check_size_cell(row_number, row, mappings, report)
            if heading and uses_headings_as_categories:
                cells["category"] = heading[:200]
            yield row_number, cells


def _check_size_cell(row_number: int, row: list[str], mappings: dict[int, ColumnMapping], report: ImportReport) -> None:
    """Excel converts a size such as 3-4 to a date."""
    for index, mapping in mappings.items():
        if mapping.column == "size" and index < len(row) and isinstance(row[index], DateCell):
            message = LazyText(
                "The spreadsheet has turned this size into {value}. Format the column as text.", value=row[index]
            )
            report.add_error(row_number, "size", message)


def _build_non_product_message(text: str) -> LazyText:
    return LazyText("“{value}” is a heading or a note, not a product.", value=text[:80])


def _map_cells(row: list[str], mappings: dict[int, ColumnMapping], report: ImportReport) -> dict[str, str]:
    titles = report.columns
    cells: dict[str, str] = {}
    options: list[tuple[str, str]] = []
    for index, mapping in mappings.items():
        if index < len(row) and (cell := row[index]):
            column = mapping.column
            if cell in DASHES and column not in {"price", "stock"} and report.format != "template":
                continue
            if mapping.option:
                options.append((mapping.option, cell))
                continue
            if mapping.detects_language:
                detected_column = column[:-2] + detect_language(cell, column[-2:])
                is_uzbek_cyrillic = column.endswith("uz") and detect_language(titles[column], "") != ""
                column = column if detected_column in titles or is_uzbek_cyrillic else detected_column
            cells[column] = f"{cells[column]}\n{cell}" if column in cells else cell
    if options:
        cells["options"] = "; ".join(filter(None, [cells.get("options"), format_options(options)]))
    if "currency" in cells:
        cells["currency"] = normalize_currency_code(cells["currency"])
    if regular_price := cells.pop("regular_price", ""):
        is_on_sale = cells.get("price", "").strip("-–—0., ")
        cells |= {"old_price": regular_price} if is_on_sale else {"price": regular_price, "old_price": "0"}
    if archived := cells.pop("archived", ""):
        cells["variant_status"] = UNPUBLISHED if archived.lower() == "да" else PUBLISHED
    return cells


def _fill_merged_cells(row: list[str], row_above: list[str], mappings: dict[int, ColumnMapping]) -> list[str]:
    """Copy merged cells from `row_above`, except the stock, which would be counted once per row."""
    own_columns = (mapping.column for index, mapping in mappings.items() if index < len(row) and row[index])
    if all(column.startswith(("description", "images")) for column in own_columns):  # a multi-row product
        return row
    filled_row = row.copy()
    for index, mapping in mappings.items():
        if mapping.column != "stock" and index < min(len(row), len(row_above)) and isinstance(row[index], MergedCell):
            filled_row[index] = row_above[index]
    return filled_row


def _extract_heading(values: list[str], cells: dict[str, str], report: ImportReport) -> str:
    if len(values) == 1 and len(cells) <= 1:
        return values[0] if _is_heading(values[0], cells, report.format == "template") else ""
    # In 1C reports, a group row has the total stock of its products but no SKU or price.
    is_group = len(cells) == 2 and "stock" in cells and {"sku", "price"} <= report.columns.keys()
    return get_name_cell(cells) if is_group and report.format == "price_list" else ""


def _is_heading(text: str, cells: dict[str, str], is_template_format: bool) -> bool:
    """Classify a row with one non-empty cell: a SKU is a product without changes, and other text is a heading."""
    if cells.keys() & {"price", "stock"}:
        return False
    if "sku" in cells:
        return " " in text or not (is_template_format or any(character.isdigit() for character in text))
    return not (is_template_format and cells.keys() & set(NAME_COLUMNS))
