"""Helpers for catalog import and export."""

from decimal import Decimal
from io import BytesIO

from openpyxl import Workbook

from shop.core.actor import SYSTEM
from shop.importing.export import iter_product_export_batches
from shop.importing.formats.detection import read_records
from shop.importing.importer import ImportOptions, import_file
from shop.importing.parsing import parse_rows
from shop.importing.report import ImportReport
from shop.importing.template import EXPORT_COLUMNS
from shop.spreadsheets.writing import stream_sheet


async def import_text(context, file, *, rate=None, **options):
    return await import_file(context, SYSTEM, _to_bytes(file), ImportOptions(rate and Decimal(rate), **options))


def parse_file(file, *, rate=None, columns=None, sheet=""):
    """Return (rows, report) without using the database."""
    report = ImportReport()
    return parse_rows(
        read_records(_to_bytes(file), columns or {}, report, sheet), report, rate and Decimal(rate)
    ), report


async def export_catalog(context):
    """Exported lines by SKU."""
    lines = [
        dict(zip(EXPORT_COLUMNS, row, strict=True))
        async for rows in iter_product_export_batches(context)
        for row in rows
    ]
    return {line["sku"]: line for line in lines}


async def export_file(context, kind="csv"):
    return b"".join([chunk async for chunk in stream_sheet(kind, EXPORT_COLUMNS, iter_product_export_batches(context))])


def format_issues(issues):
    return [(issue.row, issue.format_message("en")) for issue in issues]


def build_workbook(*rows, prepare=lambda sheet: None):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    prepare(workbook.active)
    workbook.save(file := BytesIO())
    return file.getvalue()


def _to_bytes(file):
    return file.encode() if isinstance(file, str) else file
