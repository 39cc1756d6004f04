"""Reads WooCommerce product exports with English or Russian titles. A variation references its parent."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from html import unescape
from itertools import chain

from shop.core import clock
from shop.i18n import LazyText
from shop.importing.formats.cells import build_record, format_options, normalize_category
from shop.importing.formats.keyed_rows import KeyedRow, find_column_indexes, iter_keyed_rows
from shop.importing.formats.markup import build_description
from shop.importing.formats.skus import SkuAllocator, generate_sku, normalize_product_code
from shop.importing.report import ImportReport
from shop.importing.template import Record, get_publication_status
from shop.spreadsheets.cells import NumberedRow

_ATTRIBUTE_NUMBERS = range(1, 11)
_TITLE_PATTERNS = {
    "id": "id",
    "type": "type|tip",
    "sku": "sku|artikul",
    "name": "name|imya",
    "published": "published|opublikovan",
    "summary": "short description|(kratkoe|korotkoe) opisanie",
    "description": "description|opisanie",
    "sale_starts": "date sale price starts|data nachala deystviya .*",
    "sale_ends": "date sale price ends|data okonchaniya deystviya .*",
    "in_stock": "in stock|v nalichii|nalichie",
    "stock": "stock|zapasi",
    "sale_price": "sale price|tsena rasprodaji|aktsionnaya tsena",
    "price": "regular price|bazovaya tsena",
    "categories": "categories|kategorii",
    "brands": "brands|brendi",
    "images": "images|izobrajeniya",
    "parent": "parent|roditelskiy",
    **{f"name{number}": f"attribute {number} name|(imya|nazvanie) atributa {number}" for number in _ATTRIBUTE_NUMBERS},
    **{
        f"value{number}": f"attribute {number} value s|znacheni.* att?ribut.* {number}" for number in _ATTRIBUTE_NUMBERS
    },
}
# Excel rewrites dates in the format of the user's locale.
_DATE_FORMATS = ("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y")
_PAGE_BUILDER_TAG = re.compile(r"\[/?(?:[a-z]+_\w+|caption|gallery|embed)\b[^][]*]")


def is_header(cells: list[str]) -> bool:
    if not any(cell.lower() in {"regular price", "базовая цена"} for cell in cells):
        return False
    keys = find_column_indexes(cells, _TITLE_PATTERNS).keys()
    return len(keys & {"type", "published", "parent", "categories", "in_stock"}) > 1


def iter_records(header: list[str], rows: Iterator[NumberedRow], report: ImportReport) -> Iterator[Record]:
    indexes = find_column_indexes(header, _TITLE_PATTERNS)
    report.format = "woocommerce"
    report.columns = {key: header[indexes[key]] for key in ("sku", "price", "stock") if key in indexes}
    parents: list[KeyedRow] = []
    variations: dict[str, list[KeyedRow]] = {}
    for row_number, row in iter_keyed_rows(rows, indexes):
        if _has_type(row, "variation"):
            variations.setdefault(row["parent"], []).append((row_number, row))
        else:
            parents.append((row_number, row))
    sku_allocator = SkuAllocator(report)
    for row_number, parent in parents:
        if _has_type(parent, "grouped") or _has_type(parent, "external"):
            message = LazyText("“{name}” is a grouped or external product, and is skipped.", name=parent["name"])
            report.add_warning(row_number, "", message)
        elif not _has_type(parent, "variable"):
            yield from _iter_product_records(row_number, parent, [(row_number, parent)], sku_allocator, report)
        elif children := [row for key in (parent["sku"], f"id:{parent['id']}") for row in variations.pop(key, [])]:
            yield from _iter_product_records(row_number, parent, children, sku_allocator, report)
        else:
            message = LazyText("“{name}” has no variants, and is skipped.", name=parent["name"])
            report.add_warning(row_number, "", message)
    for row_number, orphan in chain.from_iterable(variations.values()):
        message = LazyText("The parent of “{name}” is not in the file, so it is skipped.", name=orphan["name"])
        report.add_warning(row_number, "", message)
    sku_allocator.report_missing()


def _has_type(row: dict[str, str], product_type: str) -> bool:
    return product_type in row["type"].lower().replace(",", " ").split()


def _iter_product_records(
    parent_number: int,
    parent: dict[str, str],
    variant_rows: list[KeyedRow],
    sku_allocator: SkuAllocator,
    report: ImportReport,
) -> Iterator[Record]:
    markup = _PAGE_BUILDER_TAG.sub(" ", parent["description"] or parent["summary"]).replace("\\n", "\n")
    name = unescape(parent["name"])
    is_published = parent["published"] in {"", "1"}
    product_cells = {
        "name": name,
        "description": build_description(markup, parent_number, report),
        "category": normalize_category(_extract_deepest_term(parent["categories"])),
        "brand": _extract_deepest_term(parent["brands"]),
        "images": "\n".join(filter(None, [parent["images"], *(row["images"] for _, row in variant_rows)])),
        "product_status": get_publication_status(not is_published) if parent["published"] else "",
    }
    code = normalize_product_code(parent["sku"]) or generate_sku(parent["id"] or name, "woo")
    for row_number, row in variant_rows:
        cells = _extract_prices(row_number, row, report) | {"stock": _extract_stock(row_number, row, report)}
        if row is not parent:
            options = ((row[f"name{number}"], unescape(row[f"value{number}"])) for number in _ATTRIBUTE_NUMBERS)
            cells["options"] = format_options(options)
            is_disabled = is_published and row["published"] not in {"", "1"}
            cells["variant_status"] = get_publication_status(is_disabled) if row["published"] else ""
        identity = row["id"] or f"{name} {cells.get('options', '')}"
        cells |= sku_allocator.allocate(row_number, row["sku"], identity, "woo")
        yield build_record(row_number, product_id=cells["sku"] if row is parent else code, **product_cells, **cells)
        product_cells = {}


def _extract_prices(row_number: int, row: dict[str, str], report: ImportReport) -> dict[str, str]:
    if row["sale_price"]:
        today = clock.get_today()
        starts, ends = (_parse_dates(row[key]) if row[key] else [today] for key in ("sale_starts", "sale_ends"))
        sale_states = {start <= today <= end for start in starts for end in ends}
        if len(sale_states) != 1:
            report.add_error(row_number, "", LazyText("The sale's dates are not clear. Write them as 2027-01-31."))
        elif sale_states.pop():
            return {"price": row["sale_price"], "old_price": row["price"]}
    return {"price": row["price"] or "0", "old_price": "0"}


def _parse_dates(cell: str) -> list[date]:
    """Return the date for each of `_DATE_FORMATS` that matches `cell`."""
    dates = []
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            dates.append(datetime.strptime(re.split("[ T]", cell)[0], date_format).date())  # noqa: DTZ007
    return dates


def _extract_stock(row_number: int, row: dict[str, str], report: ImportReport) -> str:
    if row["stock"] == "parent":
        if row["in_stock"] == "0":
            return "no"
        message = LazyText("This variant shares its product's count, so it comes with none.")
        report.add_warning(row_number, "stock", message)
        return "yes"
    return row["stock"] or {"0": "no", "1": "yes"}.get(row["in_stock"], "")


def _extract_deepest_term(terms: str) -> str:
    """Return `Shirts` for `Clothing > Shirts, Sale`. A backslash escapes a comma inside a term."""
    paths = re.split(r"(?<!\\),", unescape(terms))
    deepest = max(paths, key=lambda path: path.count(">"))
    return deepest.rpartition(">")[2].replace("\\,", ",").strip()
