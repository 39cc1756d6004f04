"""Loads the stored variants and products that the rows of an import refer to."""

from dataclasses import dataclass, field
from itertools import batched

from shop.db.connection import Connection, Row
from shop.importing.export_markers import SOLD_OUT
from shop.importing.formats.skus import generate_variant_sku
from shop.importing.plan import ProductValues, VariantValues
from shop.importing.template import CatalogRow

BATCH_SIZE = 2000


class ExistingVariant(VariantValues):
    id: int
    reserved: int
    on_hand: int | None
    was_never_counted: bool


class ExistingProduct(ProductValues):
    id: int
    next_position: int
    media: list[tuple[int, str, str | None, str]]  # the fields of MediaItem


class ZeroPaddedVariant(Row, gc=False):
    unpadded_sku: str
    sku: str
    names: dict[str, str]


@dataclass
class ExistingRecords:
    variants: dict[str, ExistingVariant]  # by SKU
    products: dict[str, ExistingProduct] = field(default_factory=dict)  # by code
    zero_padded_variants: dict[str, ZeroPaddedVariant] = field(default_factory=dict)  # by unpadded SKU

    def get_product_code(self, row: CatalogRow) -> str:
        variant = self.variants.get(row.sku)
        return variant.product_code if variant else row.product_id or row.sku


async def load_existing_records(db: Connection, rows: list[CatalogRow], *, is_price_list: bool) -> ExistingRecords:
    """Also rewrites `row.sku` where the row's variant is stored under an alternative SKU."""
    existing = ExistingRecords(await _load_variants(db, [row.sku for row in rows]))
    await _resolve_alternative_skus(db, rows, existing)
    if is_price_list:
        await _resolve_option_skus(db, rows, existing)
    for codes in batched(dict.fromkeys(map(existing.get_product_code, rows)), BATCH_SIZE, strict=False):
        products = await db.fetch_all(
            ExistingProduct,
            t"""SELECT id, code, names, descriptions, category, brand, status, hidden_by_import,
                    (SELECT coalesce(max(position) + 1, 0) FROM variants WHERE product_id = p.id) AS next_position,
                    ARRAY(SELECT (id, kind, key, source_url) FROM product_media WHERE product_id = p.id
                          ORDER BY position, id) AS media
                FROM products p WHERE code = ANY({codes})""",
        )
        existing.products.update((product.code, product) for product in products)
    if numeric_skus := [row.sku for row in rows if row.sku.isdigit() and row.sku not in existing.variants]:
        variants = await db.fetch_all(
            ZeroPaddedVariant,
            t"""SELECT ltrim(sku, '0') AS unpadded_sku, sku, names FROM variants JOIN products p ON p.id = product_id
                WHERE sku LIKE '0%' AND ltrim(sku, '0') = ANY({numeric_skus})""",
        )
        unmatched_variants = (variant for variant in variants if variant.sku not in existing.variants)
        existing.zero_padded_variants = {variant.unpadded_sku: variant for variant in unmatched_variants}
    return existing


async def _load_variants(db: Connection, skus: list[str]) -> dict[str, ExistingVariant]:
    return {
        variant.sku: variant
        for batch in batched(skus, BATCH_SIZE, strict=False)
        for variant in await db.fetch_all(
            ExistingVariant,
            t"""SELECT v.id, sku, options, price, old_price, v.status, hidden_by_import, counted_from, reserved,
                    on_hand, counted_from = {SOLD_OUT:literal} AND NOT EXISTS (
                        SELECT FROM stock_movements WHERE variant_id = v.id AND reason IN ('receipt', 'correction')
                    ) AS was_never_counted,
                    (SELECT code FROM products WHERE id = product_id) AS product_code
                FROM variants v JOIN effective_stock_levels ON variant_id = v.id WHERE sku = ANY({batch})""",
        )
    }


async def _resolve_alternative_skus(db: Connection, rows: list[CatalogRow], existing: ExistingRecords) -> None:
    """Keep a variant's stored SKU when its source later adds a SKU or reorders the rows that share one."""
    if not (source_rows := [row for row in rows if row.source_sku]):
        return
    alternatives = [row.source_sku if row.sku == row.generated_sku else row.generated_sku for row in source_rows]
    existing.variants |= await _load_variants(db, [sku for sku in alternatives if sku not in existing.variants])
    used_skus = {row.sku for row in rows if row.sku == row.generated_sku}
    for row in source_rows:
        if row.generated_sku in existing.variants and row.generated_sku not in used_skus:
            used_skus.add(row.generated_sku)
            row.sku = row.generated_sku
    used_skus = {row.sku for row in rows}
    for row in source_rows:
        if row.sku not in existing.variants and row.source_sku in existing.variants and row.source_sku not in used_skus:
            used_skus.add(row.source_sku)
            row.sku = row.source_sku


async def _resolve_option_skus(db: Connection, rows: list[CatalogRow], existing: ExistingRecords) -> None:
    """Match an article's only remaining size to the SKU that was generated when the article had several sizes."""
    unmatched_rows = (row for row in rows if row.options and row.sku not in existing.variants)
    rows_by_sku = {generate_variant_sku(row.sku, row.options): row for row in unmatched_rows}
    for sku, variant in (await _load_variants(db, list(rows_by_sku))).items():
        rows_by_sku[sku].sku, existing.variants[sku] = sku, variant
