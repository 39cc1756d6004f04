"""Writes an import plan to the database."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from operator import attrgetter

from shop.catalog.media_fetching import build_fetch_job_statement
from shop.core import clock
from shop.core.actor import Actor
from shop.db.connection import Transaction
from shop.importing.existing import BATCH_SIZE
from shop.importing.media_plan import MediaPlan
from shop.importing.plan import ImportPlan, NewVariant, ProductValues
from shop.inventory.counts import create_stock_levels, set_counts

_MIN_NEW_VARIANTS_FOR_ANALYZE = 2000
_COMMON_COLUMNS = ("id", "status", "hidden_by_import")
_PRODUCT_COLUMNS = (*_COMMON_COLUMNS, "code", "names", "descriptions", "category", "brand")
_VARIANT_COLUMNS = (*_COMMON_COLUMNS, "sku", "options", "price", "old_price", "counted_from", "position")


async def apply_plan(db: Transaction, actor: Actor, plan: ImportPlan, on_progress: Callable[[float], None]) -> None:
    """Requires the catalog lock. Counts of existing variants are written last, because that may lock stock levels."""
    total_count = len(plan.new_products + plan.changed_products) + len(plan.new_variants) + len(plan.changed_variants)
    written_count = 0

    def iter_batches_with_progress[T](items: list[T]) -> Iterator[Sequence[T]]:
        nonlocal written_count
        for batch in batched(items, BATCH_SIZE, strict=False):
            yield batch
            written_count += len(batch)
            on_progress(written_count / total_count)

    for products in iter_batches_with_progress(plan.new_products):
        await _insert_products(db, products, plan.product_ids)
    for new_variants in iter_batches_with_progress(plan.new_variants):
        await _insert_variants(db, actor, new_variants, plan.product_ids)
    for products in iter_batches_with_progress(plan.changed_products):
        await db.execute(
            t"""UPDATE products p SET (names, descriptions, category, brand, status, hidden_by_import)
                    = (new.names, new.descriptions, new.category, new.brand, new.status, new.hidden_by_import)
                FROM jsonb_to_recordset({products}) AS new (id bigint, names jsonb, descriptions jsonb,
                    category text, brand text, status text, hidden_by_import bool)
                WHERE p.id = new.id AND p.id = ANY({[product.id for product in products]})"""
        )
    for variants in iter_batches_with_progress(plan.changed_variants):
        await db.execute(
            t"""UPDATE variants v SET (options, price, old_price, status, hidden_by_import, counted_from)
                    = (new.options, new.price, new.old_price, new.status, new.hidden_by_import, new.counted_from)
                FROM jsonb_to_recordset({variants}) AS new (id bigint, options text, price bigint, old_price bigint,
                    status text, hidden_by_import bool, counted_from text)
                WHERE v.id = new.id AND v.id = ANY({[variant.id for variant in variants]})"""
        )
    await _write_media(db, plan.media, plan.product_ids)
    if len(plan.new_variants) >= _MIN_NEW_VARIANTS_FOR_ANALYZE:
        # Until autovacuum runs, order queries would otherwise keep sequential-scan plans chosen for small tables.
        await db.execute(t"ANALYZE (SKIP_LOCKED) products, variants, stock_levels, product_media")
    await set_counts(db, actor, plan.counts)


async def _insert_products(db: Transaction, products: Sequence[ProductValues], product_ids: dict[str, int]) -> None:
    for product, product_id in zip(products, await _allocate_ids(db, "products", len(products)), strict=True):
        product.id = product_ids[product.code] = product_id
    now, get_values = clock.get_now(), attrgetter(*_PRODUCT_COLUMNS)
    records = [(*get_values(product), now) for product in products]
    await db.raw.copy_records_to_table("products", columns=[*_PRODUCT_COLUMNS, "created_at"], records=records)


async def _insert_variants(
    db: Transaction, actor: Actor, variants: Sequence[NewVariant], product_ids: dict[str, int]
) -> None:
    on_hand_by_id = {}
    for variant, variant_id in zip(variants, await _allocate_ids(db, "variants", len(variants)), strict=True):
        variant.id, on_hand_by_id[variant_id] = variant_id, variant.stock
    get_values = attrgetter(*_VARIANT_COLUMNS)
    records = [(*get_values(variant), product_ids[variant.product_code]) for variant in variants]
    await db.raw.copy_records_to_table("variants", columns=[*_VARIANT_COLUMNS, "product_id"], records=records)
    await create_stock_levels(db, actor, on_hand_by_id)


async def _allocate_ids(db: Transaction, table: str, count: int) -> list[int]:
    return await db.fetch_value(
        list[int],
        t"""SELECT array_agg(nextval((SELECT pg_get_serial_sequence({table}, 'id')::regclass)))
            FROM generate_series(1, {count})""",
    )


async def _write_media(db: Transaction, media: MediaPlan, product_ids: dict[str, int]) -> None:
    if media.removed_ids:
        await db.execute(t"DELETE FROM product_media WHERE id = ANY({media.removed_ids})")
    if media.positions:
        await db.execute(
            t"""UPDATE product_media SET position = new_position
                FROM unnest({list(media.positions)}::bigint[], {list(media.positions.values())}::integer[])
                    AS moved (media_id, new_position) WHERE id = media_id"""
        )
    if media.fetch_count:
        await db.execute_atomically(build_fetch_job_statement())
    now = clock.get_now()
    for batch in batched(media.new_items, BATCH_SIZE, strict=False):
        await db.raw.copy_records_to_table(
            "product_media",
            columns=["product_id", "position", "kind", "key", "source_url", "fetch_at"],
            records=[
                (product_ids[code], position, item.kind, item.key, item.source_url, None if item.key else now)
                for code, position, item in batch
            ],
        )
