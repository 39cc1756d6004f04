"""Loads the data that the order rules need, and builds the guards that recheck it in the write."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from shop.core import clock
from shop.core.errors import ConcurrentUpdateError
from shop.db.connection import Connection, Row
from shop.db.statements import Statement
from shop.inventory.on_sale import ProductOnSale, VariantOnSale, list_products_on_sale
from shop.inventory.product_cache import ProductCache
from shop.orders.models import QuoteLine

HISTORY_WINDOW = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class Offer:
    """A variant on sale, with its current price and stock."""

    line: QuoteLine  # with a quantity of 1
    available: int | None  # None: stock is not tracked


type OffersByProductCode = dict[str, list[Offer]]


class PhoneHistory(Row):
    version: int  # `customers.version`; 0 for an unknown phone
    is_blocked: bool
    product_ids: list[int]  # ordered within HISTORY_WINDOW and not cancelled


async def load_offers(source: Connection | ProductCache, product_codes: Collection[str]) -> OffersByProductCode:
    if isinstance(source, ProductCache):
        products = [entry.product for entry in await source.get_products(product_codes)]
    else:
        products = await list_products_on_sale(source, product_codes)
    return {product.code: [_build_offer(product, variant) for variant in product.variants] for product in products}


def _build_offer(product: ProductOnSale, variant: VariantOnSale) -> Offer:
    picture = product.pictures[0] if product.pictures else None
    identifiers = (variant.id, product.id, product.code, variant.sku)
    return Offer(QuoteLine(*identifiers, product.names, variant.options, variant.price, picture, 1), variant.available)


def build_price_guard(line: QuoteLine) -> Statement:
    """Fails with `ConcurrentUpdateError` if the variant is no longer on sale at `line.price`."""
    return Statement(
        t"""SELECT FROM variants v JOIN products p ON p.id = product_id
            WHERE p.status = 'active' AND v.status = 'active' AND v.id = {line.variant_id} AND price = {line.price}""",
        ConcurrentUpdateError(),
    )


async def load_phone_history(db: Connection, phone: str, *, excluded_order_id: int = 0) -> PhoneHistory:
    """If a recent order was merged, the order at the end of its merge chain counts as recent."""
    window_start = clock.get_now() - HISTORY_WINDOW
    history = await db.fetch_optional(
        PhoneHistory,
        t"""SELECT version, blocked_at IS NOT NULL AS is_blocked, ARRAY(
                WITH RECURSIVE chain AS (
                    SELECT id, status, merged_into FROM orders WHERE phone = {phone} AND placed_at > {window_start}
                    UNION
                    SELECT target.id, target.status, target.merged_into
                    FROM chain JOIN orders target ON target.id = chain.merged_into)
                SELECT product_id FROM order_lines WHERE order_id = ANY(ARRAY(
                    SELECT id FROM chain WHERE status <> 'cancelled' AND id <> {excluded_order_id}))) AS product_ids
            FROM customers WHERE phone = {phone}""",
    )
    return history or PhoneHistory(version=0, is_blocked=False, product_ids=[])


def build_phone_guard(phone: str, history: PhoneHistory | None) -> Statement:
    """Locks `phone` and records the order time. Fails with `ConcurrentUpdateError` if `history` is outdated.

    With `history=None` it fails if the phone is blocked or has ordered within HISTORY_WINDOW.
    """
    now = clock.get_now()
    if history:
        condition = t"customer.version = {history.version}"
    else:
        condition = t"customer.blocked_at IS NULL AND coalesce(customer.ordered_at <= {now - HISTORY_WINDOW}, true)"
    return Statement(
        t"""INSERT INTO customers AS customer (phone, version, ordered_at) VALUES ({phone}, 1, {now})
            ON CONFLICT (phone) DO UPDATE
            SET version = customer.version + 1, ordered_at = greatest(customer.ordered_at, {now})
            WHERE {condition:sql}""",
        ConcurrentUpdateError(),
    )
