"""The limit on variants per product. It restricts additions only, so a product stored above it stays editable."""

from shop.catalog.limits import MAX_VARIANTS_PER_PRODUCT
from shop.core.money import format_thousands
from shop.db.connection import Connection
from shop.i18n import LazyText


def get_remaining_capacity(stored_count: int) -> int:
    return max(0, MAX_VARIANTS_PER_PRODUCT - stored_count)


def build_variant_limit_message(product_code: str, variant_count: int) -> LazyText:
    return LazyText(
        "The product {id} would have {count} variants, and the limit is {limit}. Add the rest to another product.",
        id=product_code,
        count=format_thousands(variant_count),
        limit=format_thousands(MAX_VARIANTS_PER_PRODUCT),
    )


async def count_variants(db: Connection, product_ids: list[int]) -> dict[int, int]:
    """Count variants of every status, by product id."""
    return await db.fetch_dict(
        int, int, t"SELECT product_id, count(*) FROM variants WHERE product_id = ANY({product_ids}) GROUP BY product_id"
    )
