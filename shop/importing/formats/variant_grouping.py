"""Assigns SKUs to price list records, and groups them into products."""

from collections import defaultdict
from collections.abc import Iterator

from shop.i18n import LazyText
from shop.importing.formats.skus import generate_sku, generate_variant_sku
from shop.importing.report import ImportReport
from shop.importing.template import Record

NAME_COLUMNS = ("name_uz", "name_ru", "name_en")
_INHERITED_COLUMNS = (*NAME_COLUMNS, "description_ru", "description_uz", "category", "brand", "images")


def get_name_cell(cells: dict[str, str]) -> str:
    return next((cells[column] for column in NAME_COLUMNS if column in cells), "")


def assign_skus(records: Iterator[Record], report: ImportReport) -> Iterator[Record]:
    """Assign each record a SKU, and group the sizes and colours of one article or name into one product."""
    option_records: list[Record] = []
    previous_cells: dict[str, str] = {}
    for row_number, cells in _resolve_parents(records, report):
        if code := cells.pop("code", ""):
            cells.setdefault("sku", code)
        if "options" in cells:
            if not (get_name_cell(cells) or "sku" in cells):  # both are in a cell merged across the sizes
                cells |= _select_cells(previous_cells, "sku", *NAME_COLUMNS)
            option_records.append((row_number, previous_cells := cells))
        else:
            previous_cells = {}
            yield row_number, _ensure_sku(row_number, cells, report)
    _assign_product_ids([cells for _, cells in option_records])
    yield from ((row_number, _ensure_sku(row_number, cells, report)) for row_number, cells in option_records)


def _resolve_parents(records: Iterator[Record], report: ImportReport) -> Iterator[Record]:
    """Fill in MoySklad modifications from the parent that they reference by code, and omit the parent records."""
    buffered_records: list[Record] = []
    for record in records:
        if "parent" in report.columns:
            buffered_records.append(record)
        else:
            yield record
    cells_by_code = {cells.get("code") or cells.get("sku"): cells for _, cells in buffered_records}
    parent_codes = {cells["parent"] for _, cells in buffered_records if "parent" in cells}
    for row_number, cells in buffered_records:
        own_code = cells.get("code") or cells.get("sku")
        if parent_code := cells.pop("parent", ""):
            parent = cells_by_code.get(parent_code, {})
            cells |= _select_cells(parent, *_INHERITED_COLUMNS)
            if "price" not in cells:
                cells |= _select_cells(parent, "price", "currency")
            cells["product_id"] = parent.get("sku", parent_code)
            cells["sku"] = own_code or generate_variant_sku(parent_code, cells.get("options", ""))
        elif own_code in parent_codes:
            continue
        yield row_number, cells


def _assign_product_ids(rows: list[dict[str, str]]) -> None:
    options_by_article: dict[str, set[str]] = defaultdict(set)
    options_by_name: dict[str, list[str]] = defaultdict(list)
    for cells in rows:
        options_by_article[cells.get("sku", "")].add(cells["options"])
        options_by_name[get_name_cell(cells)].append(cells["options"])
    # Rows with equal names and equal options are different products.
    multi_variant_names = {name for name, options in options_by_name.items() if len(set(options)) == len(options) > 1}
    for cells in rows:
        article, name = cells.get("sku"), get_name_cell(cells)
        if article and len(options_by_article[article]) > 1:
            cells.setdefault("product_id", article)
            cells["sku"] = generate_variant_sku(article, cells["options"])
        elif name and (name in multi_variant_names or not article):
            cells.setdefault("product_id", generate_sku(name))


def _ensure_sku(row_number: int, cells: dict[str, str], report: ImportReport) -> dict[str, str]:
    if "sku" not in cells and (name := get_name_cell(cells)):
        cells["sku"] = generate_sku(name, cells.get("options", ""))
        if "sku" in report.columns:
            report.add_warning(row_number, "sku", LazyText("There is no SKU, so it gets {sku}.", sku=cells["sku"]))
    return cells


def _select_cells(cells: dict[str, str], *columns: str) -> dict[str, str]:
    return {column: cells[column] for column in columns if column in cells}
