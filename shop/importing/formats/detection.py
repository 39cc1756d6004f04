"""Detects a file's format from its content, and dispatches to that format's reader."""

from collections.abc import Iterator
from itertools import islice

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.importing.formats import json_lines, price_list, shopify, woocommerce, yml
from shop.importing.formats.column_mapping import format_titles
from shop.importing.formats.headers import Table, find_table
from shop.importing.report import ImportReport
from shop.importing.template import Record
from shop.spreadsheets.cells import check_file_size
from shop.spreadsheets.reading import read_sheets

_MAX_SHEET_COUNT = 200


def read_records(
    data: bytes, overrides: dict[str, str], report: ImportReport, sheet_name: str = ""
) -> Iterator[Record]:
    check_file_size(len(data))
    if yml.is_xml(data):
        yield from yml.iter_records(data, report)
    elif json_lines.is_json_lines(data):
        yield from json_lines.iter_records(data, report)
    else:
        yield from _iter_table_records(_find_tables(data, overrides, sheet_name, report), overrides, report)


def _find_tables(data: bytes, overrides: dict[str, str], sheet_name: str, report: ImportReport) -> list[Table]:
    sheets = read_sheets(data)
    tables = [table for sheet in islice(sheets, _MAX_SHEET_COUNT) if (table := find_table(sheet, overrides, report))]
    if next(sheets, None):
        message = LazyText("The workbook has more than {count} sheets. Split it.", count=_MAX_SHEET_COUNT)
        raise InvalidArgumentError(message)
    if not tables:
        raise InvalidArgumentError(
            LazyText(
                "No header row was found. It needs columns such as sku, name_uz, price and stock; "
                "Артикул, Наименование, Цена; or Nomi, Narxi, Soni."
            )
        )
    report.titles, report.sheets = [], [table.sheet for table in tables if table.sheet]
    if sheet_name and not (tables := [table for table in tables if table.sheet.casefold() == sheet_name.casefold()]):
        names = format_titles(report.sheets)
        message = LazyText("No table is on a sheet “{name}”. There are: {names}.", name=sheet_name, names=names)
        raise InvalidArgumentError(message)
    return tables


def _iter_table_records(tables: list[Table], overrides: dict[str, str], report: ImportReport) -> Iterator[Record]:
    first_table, selected_tables = tables[0], tables[:1]
    if shopify.is_header(first_table.header):
        yield from shopify.iter_records(first_table.header, first_table.rows, report)
    elif woocommerce.is_header(first_table.header):
        yield from woocommerce.iter_records(first_table.header, first_table.rows, report)
    else:
        if not price_list.is_template(first_table.header):  # price lists often have one sheet per category
            selected_tables = [table for table in tables if table.normalized_titles == first_table.normalized_titles]
        yield from price_list.iter_records(selected_tables, overrides, report)
    if len(selected_tables) > 1:
        names = format_titles([table.sheet for table in selected_tables])
        report.add_file_warning(LazyText("These sheets are read as one list: {names}.", names=names))
    if skipped_sheets := [table.sheet for table in tables if table not in selected_tables]:
        names = format_titles(skipped_sheets)
        report.add_file_warning(LazyText("These sheets are not read: {names}. Import each on its own.", names=names))
