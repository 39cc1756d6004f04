"""Reads Shopify product exports with older or current titles. Rows that share a handle form one product."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from shop.i18n import LazyText
from shop.importing.formats.cells import build_record, format_options, mark_decimal_cell, normalize_category
from shop.importing.formats.keyed_rows import find_column_indexes, iter_keyed_rows
from shop.importing.formats.markup import build_description
from shop.importing.formats.skus import SkuAllocator, normalize_product_code
from shop.importing.report import ImportReport
from shop.importing.template import Record, get_publication_status
from shop.spreadsheets.cells import NumberedRow

_OPTION_NUMBERS = (1, 2, 3)
_UNPUBLISHED_STATUSES = {"draft", "archived", "unlisted"}
_TITLE_PATTERNS = {
    "handle": "(url )?handle",
    "title": "title",
    "body": "body( html)?|description",
    "vendor": "vendor",
    "type": "(custom product )?type",
    "category": "product category",
    "published": "published( on online store)?",
    "status": "status",
    **{f"{part}{number}": f"option{number} {part}" for number in _OPTION_NUMBERS for part in ("name", "value")},
    "sku": "(variant )?sku",
    "tracker": "(variant )?inventory tracker",
    "stock": "(variant )?inventory (qty|quantity)",
    "price": "(variant )?price",
    "old_price": "(variant )?compare at price",
    "image": "image (src|source)|product image url",
    "variant_image": "variant image( url)?",
}


@dataclass(slots=True)
class _Product:
    row_number: int
    cells: dict[str, str]  # the product-level cells of its first row
    images: list[str] = field(default_factory=list)
    variants: list[Record] = field(default_factory=list)


def is_header(cells: list[str]) -> bool:
    if not any(cell.lower().endswith("handle") for cell in cells):
        return False
    return {"handle", "price"} <= find_column_indexes(cells, _TITLE_PATTERNS).keys()


def iter_records(header: list[str], rows: Iterator[NumberedRow], report: ImportReport) -> Iterator[Record]:
    indexes = find_column_indexes(header, _TITLE_PATTERNS)
    report.format = "shopify"
    report.columns = {key: header[indexes[key]] for key in ("sku", "price", "old_price", "stock") if key in indexes}
    products: dict[str, _Product] = {}
    sku_allocator = SkuAllocator(report)
    for row_number, row in iter_keyed_rows(rows, indexes):
        if not (handle := row["handle"] or row["title"]):
            report.add_error(row_number, header[indexes["handle"]], LazyText("This cell must be filled in."))
            continue
        if not (product := products.get(handle)):
            product = products[handle] = _Product(row_number, _extract_product_cells(row_number, row, report))
        product.images += filter(None, (row["image"], row["variant_image"]))
        if row["price"] or row["value1"] or row["sku"]:  # other rows only add an image
            options = [
                (product.cells[f"name{number}"] or str(number), row[f"value{number}"])
                for number in _OPTION_NUMBERS
                if row[f"value{number}"] not in {"", "Default Title"}
            ]
            # Shopify exports a quantity even for variants whose inventory it does not track.
            is_tracked = row["tracker"] or "tracker" not in indexes or row["stock"].startswith("-")
            source_sku = row["sku"].removeprefix("'")  # Shopify prefixes numeric SKUs with an apostrophe
            cells = sku_allocator.allocate(row_number, source_sku, handle, *(value for _, value in options)) | {
                "options": format_options(options),
                "price": mark_decimal_cell(row["price"]) or "0",
                "old_price": mark_decimal_cell(row["old_price"]) or ("0" if "old_price" in indexes else ""),
                "stock": row["stock"] if is_tracked else "",
            }
            product.variants.append((row_number, cells))
    sku_allocator.report_missing()
    for handle in list(products):
        yield from _iter_product_records(handle, products.pop(handle), report)


def _extract_product_cells(row_number: int, row: dict[str, str], report: ImportReport) -> dict[str, str]:
    is_unpublished = row["published"].lower() in {"false", "ложь"} or row["status"].lower() in _UNPUBLISHED_STATUSES
    return {
        "name": row["title"],
        "description": build_description(row["body"], row_number, report),
        "brand": row["vendor"],
        "category": row["type"] or normalize_category(row["category"].rpartition(">")[2].strip()),
        "product_status": get_publication_status(is_unpublished) if row["published"] or row["status"] else "",
        **{f"name{number}": row[f"name{number}"] for number in _OPTION_NUMBERS},
    }


def _iter_product_records(handle: str, product: _Product, report: ImportReport) -> Iterator[Record]:
    product_cells = {key: cell for key, cell in product.cells.items() if not key[-1].isdigit()}
    product_cells["images"] = "\n".join(product.images)
    if not product.variants:
        report.add_warning(product.row_number, "", LazyText("“{name}” has no variants, and is skipped.", name=handle))
    for row_number, cells in product.variants:
        yield build_record(row_number, product_id=normalize_product_code(handle), **product_cells, **cells)
        product_cells = {}
