"""Exports the catalog as template rows, which can be edited and imported again."""

from collections.abc import AsyncGenerator
from secrets import token_hex

from shop.context import AppContext
from shop.db.connection import Row
from shop.i18n import LANGUAGES
from shop.importing.export_markers import build_export_marker
from shop.media.paths import build_picture_path, build_video_path


class _ExportedVariant(Row, gc=False):
    code: str
    sku: str
    names: dict[str, str]
    descriptions: dict[str, str]
    category: str
    brand: str
    options: str
    price: int
    old_price: int | None
    on_hand: int | None
    available: int | None
    product_status: str
    status: str
    media: list[tuple[str, str | None, str]]


_EXPORT_SQL = t"""
    SELECT code, sku, names, descriptions, category, brand, options, price, old_price, on_hand,
        available, p.status AS product_status, v.status,
        ARRAY(SELECT (kind, key, source_url) FROM product_media WHERE product_id = p.id
              ORDER BY position, id) AS media
    FROM products p JOIN variants v ON product_id = p.id JOIN effective_stock_levels ON variant_id = v.id
    ORDER BY p.id, position, v.id"""


async def iter_product_export_batches(context: AppContext) -> AsyncGenerator[list[tuple[object, ...]]]:
    """Yield the variants of every status from one snapshot, as rows in the order of `EXPORT_COLUMNS`."""
    export_id = token_hex(4)
    async with context.pool.begin() as db:
        async for variants in db.iter_batches(_ExportedVariant, _EXPORT_SQL):
            yield [_build_export_row(context, variant, export_id) for variant in variants]


def _build_export_row(context: AppContext, variant: _ExportedVariant, export_id: str) -> tuple[object, ...]:
    urls_by_kind: dict[str, list[str]] = {"picture": [], "video": []}
    for kind, key, source_url in variant.media:
        path = key and (build_picture_path(key, "full") if kind == "picture" else build_video_path(key))
        urls_by_kind[kind].append(context.build_url(path) if path else source_url)
    return (
        variant.code,
        variant.sku,
        *(variant.names.get(language, "") for language in LANGUAGES),
        *(variant.descriptions.get(language, "") for language in LANGUAGES),
        *(variant.category, variant.brand, variant.options, variant.price, variant.old_price, variant.on_hand),
        *(" ".join(urls) for urls in urls_by_kind.values()),
        *(variant.available, variant.product_status, variant.status),
        build_export_marker(export_id, variant.on_hand),
    )
