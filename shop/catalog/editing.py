"""Loads, validates and saves one product for the editor. `shop.inventory.products` saves its stock."""

from dataclasses import dataclass, field
from hashlib import sha256

import msgspec

from shop.catalog.limits import MAX_PICTURE_COUNT
from shop.catalog.locking import acquire_catalog_lock
from shop.catalog.suspicious_prices import PriceUpdate, build_price_review, require_price_acceptance
from shop.catalog.variant_limit import build_variant_limit_message, get_remaining_capacity
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError, NotFoundError
from shop.db.connection import Connection, Row, Transaction
from shop.events.record import build_event_statements
from shop.i18n import LazyText

_VARIANT_RECORD_SQL = t"""
    new (id bigint, sku text, options text, price bigint, old_price bigint, status text, position integer)"""


@dataclass
class VariantDraft:
    id: int | None
    sku: str
    options: str
    price: int
    old_price: int | None
    status: str
    row_key: str = field(default="", compare=False)  # the suffix of its form fields, as in sku-ROW_KEY


@dataclass
class MediaDraft:
    id: int | None
    kind: str
    key: str | None
    source_url: str = ""
    failure: dict[str, str] = field(default_factory=dict)


@dataclass
class ProductDraft:
    id: int | None = None
    code: str = ""
    names: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    category: str = ""
    brand: str = ""
    status: str = "active"
    variants: list[VariantDraft] = field(default_factory=list)
    media: list[MediaDraft] = field(default_factory=list)
    accepted_price_digest: str = ""  # of the PriceReview that the user accepted

    def compute_revision(self) -> str:
        """Return a digest of the editable fields. A sale or a completed media download does not change it."""
        variants = [(v.id, v.sku, v.options, v.price, v.old_price, v.status) for v in self.variants]
        attributes = [self.names, self.descriptions, self.category, self.brand, self.status]
        return sha256(
            msgspec.json.encode([attributes, variants, [m.id for m in self.media]], order="sorted")
        ).hexdigest()


class _ProductRow(Row):
    id: int
    code: str
    names: dict[str, str]
    descriptions: dict[str, str]
    category: str
    brand: str
    status: str
    variants: list[tuple[int, str, str, int, int | None, str, str]]  # the fields of VariantDraft
    media: list[tuple[int, str, str | None, str, dict[str, str]]]  # the fields of MediaDraft


async def read_product(db: Connection, product_id: int) -> ProductDraft:
    row = await db.fetch_optional(
        _ProductRow,
        t"""SELECT id, code, names, descriptions, category, brand, status,
                ARRAY(SELECT (id, sku, options, price, old_price, status, id::text) FROM variants
                      WHERE product_id = p.id ORDER BY position, id) AS variants,
                ARRAY(SELECT (id, kind, key, source_url, failure) FROM product_media
                      WHERE product_id = p.id ORDER BY position, id) AS media
            FROM products p WHERE id = {product_id}""",
    )
    if row is None:
        raise NotFoundError
    fields = msgspec.structs.asdict(row)
    fields["variants"] = [VariantDraft(*item) for item in row.variants]
    fields["media"] = [MediaDraft(*item) for item in row.media]
    return ProductDraft(**fields)


async def save_product(db: Transaction, actor: Actor, draft: ProductDraft, revision: str) -> int:
    """Write `draft` if `revision` is current, set the `id` of its new variants, and return the product's id.

    The caller must create the new variants' stock levels in the same transaction.
    """
    await acquire_catalog_lock(db)
    stored = await read_product(db, draft.id) if draft.id else ProductDraft()
    if draft.id and stored.compute_revision() != revision:
        message = LazyText(
            "This product was changed after you opened it. Save again to replace that change with yours."
        )
        raise DomainError("conflict", message)
    _validate_draft(draft, stored)
    await _check_unique_codes(db, draft)
    _check_variant_limit(draft, stored)
    _check_suspicious_prices(draft, stored)
    values = t"{draft.names}, {draft.descriptions}, {draft.category}, {draft.brand}, {draft.status}"
    if draft.id:
        await db.execute(
            t"""UPDATE products SET (names, descriptions, category, brand, status) = ({values:sql}),
                    hidden_by_import = hidden_by_import AND status = {draft.status}
                WHERE id = {draft.id}"""
        )
    product_id = draft.id or await db.fetch_value(
        int,
        t"""INSERT INTO products (names, descriptions, category, brand, status, code, created_at)
            VALUES ({values:sql}, {draft.code}, {clock.get_now()}) RETURNING id""",
    )
    await _write_variants(db, product_id, _merge_variants(stored.variants, draft.variants))
    await _write_media(db, product_id, draft.media)
    old_prices = {variant.id: variant.price for variant in stored.variants}
    repriced = {v.sku: [old_prices[v.id], v.price] for v in draft.variants if old_prices.get(v.id, v.price) != v.price}
    await db.execute_atomically(
        *build_event_statements("catalog.product_saved", actor, code=stored.code or draft.code, prices=repriced)
    )
    return product_id


def _validate_draft(draft: ProductDraft, stored: ProductDraft) -> None:
    if not draft.names:
        raise InvalidArgumentError(LazyText("Give the product a name in at least one language."), "name_uz")
    if not draft.variants:
        raise InvalidArgumentError(LazyText("A product needs at least one variant."))
    if not {variant.id for variant in draft.variants} <= {None, *(variant.id for variant in stored.variants)}:
        raise NotFoundError
    kinds = [item.kind for item in draft.media]
    if kinds.count("picture") > MAX_PICTURE_COUNT or kinds.count("video") > 1:
        raise InvalidArgumentError(
            LazyText("A product can have {count} pictures and one video.", count=MAX_PICTURE_COUNT)
        )
    for variant in draft.variants:
        if variant.price == 0 and variant.status == "active":
            raise InvalidArgumentError(
                LazyText("A variant on sale needs a price above zero."), f"price-{variant.row_key}"
            )
        if variant.old_price is not None and variant.old_price <= variant.price:
            raise InvalidArgumentError(
                LazyText("The old price must be above the price."), f"old_price-{variant.row_key}"
            )


def _check_variant_limit(draft: ProductDraft, stored: ProductDraft) -> None:
    added_count = sum(variant.id is None for variant in draft.variants)
    if added_count > get_remaining_capacity(len(stored.variants)):
        raise InvalidArgumentError(
            build_variant_limit_message(stored.code or draft.code, len(stored.variants) + added_count)
        )


def _check_suspicious_prices(draft: ProductDraft, stored: ProductDraft) -> None:
    current_prices = {variant.id: variant.price for variant in stored.variants}
    name = next(iter(draft.names.values()))
    review = build_price_review(
        PriceUpdate(variant.sku, name, current_prices.get(variant.id, 0), variant.price) for variant in draft.variants
    )
    require_price_acceptance(review, draft.accepted_price_digest)


async def _check_unique_codes(db: Connection, draft: ProductDraft) -> None:
    """Also default the `code` of a new product to its first SKU."""
    skus = [variant.sku for variant in draft.variants]
    owners: dict[str, int | str] = {
        **await db.fetch_dict(str, int, t"SELECT sku, id FROM variants WHERE sku = ANY({skus})")
    }
    for variant in draft.variants:
        identity = variant.id or variant.row_key
        if owners.setdefault(variant.sku, identity) != identity:
            raise InvalidArgumentError(LazyText("Another variant has this SKU."), f"sku-{variant.row_key}")
    if not draft.id:
        draft.code = draft.code or draft.variants[0].sku
        if await db.has_rows(t"SELECT FROM products WHERE code = {draft.code}"):
            raise InvalidArgumentError(LazyText("Another product has the ID {id}.", id=draft.code), "code")


def _merge_variants(stored: list[VariantDraft], edited: list[VariantDraft]) -> list[VariantDraft]:
    """Return all variants in their new order. `edited` may be one page of `stored`, and keeps that page's index."""
    edited_ids = {variant.id for variant in edited}
    start = next((index for index, variant in enumerate(stored) if variant.id in edited_ids), len(stored))
    return stored[:start] + edited + [variant for variant in stored[start:] if variant.id not in edited_ids]


async def _write_variants(db: Transaction, product_id: int, variants: list[VariantDraft]) -> None:
    """Use two statements for any number of variants, and leave unchanged rows unwritten."""
    records = [vars(variant) | {"position": position} for position, variant in enumerate(variants)]
    await db.execute(
        t"""UPDATE variants v SET (sku, options, price, old_price, status, position)
                = (new.sku, new.options, new.price, new.old_price, new.status, new.position),
                hidden_by_import = v.hidden_by_import AND v.status = new.status
            FROM jsonb_to_recordset({[record for record in records if record["id"]]}) AS {_VARIANT_RECORD_SQL:sql}
            WHERE v.id = new.id AND v.product_id = {product_id}
                AND (v.sku, v.options, v.price, v.old_price, v.status, v.position)
                    IS DISTINCT FROM (new.sku, new.options, new.price, new.old_price, new.status, new.position)"""
    )
    ids_by_position = await db.fetch_dict(
        int,
        int,
        t"""INSERT INTO variants (sku, options, price, old_price, status, position, product_id)
            SELECT sku, options, price, old_price, status, position, {product_id}
            FROM jsonb_to_recordset({[record for record in records if not record["id"]]}) AS {_VARIANT_RECORD_SQL:sql}
            RETURNING position, id""",
    )
    for position, variant_id in ids_by_position.items():
        variants[position].id = variant_id


async def _write_media(db: Transaction, product_id: int, media: list[MediaDraft]) -> None:
    retained_ids = [item.id for item in media if item.id]
    await db.execute(t"DELETE FROM product_media WHERE product_id = {product_id} AND id <> ALL({retained_ids})")
    for position, item in enumerate(media):
        if item.id:
            await db.execute(
                t"UPDATE product_media SET position = {position} WHERE product_id = {product_id} AND id = {item.id}"
            )
        else:
            await db.execute(
                t"""INSERT INTO product_media (product_id, position, kind, key)
                    VALUES ({product_id}, {position}, {item.kind}, {item.key})"""
            )
