"""A product with more variants than the limit, as an earlier release could store."""

from shop.core import clock
from tests.support.sql import execute_sql

_INSERT_PRODUCT_SQL = """
    WITH product AS (
        INSERT INTO products (code, names, created_at) VALUES ('case', '{"uz": "Case"}', $2) RETURNING id),
    variants AS (
        INSERT INTO variants (product_id, sku, options, price, position)
        SELECT id, 'case-' || n, format('Colour: %s; Model: A%s', (ARRAY['Black', 'Blue'])[n % 2 + 1], n / 2),
            50000 + n, n
        FROM product, generate_series(0, $1 - 1) n RETURNING id)
    INSERT INTO stock_levels (variant_id) SELECT id FROM variants"""


async def add_large_product(db, variant_count):
    """Add the product `case`, with untracked variants `case-0`, `case-1`, … in two colours per model."""
    await execute_sql(db, _INSERT_PRODUCT_SQL, variant_count, clock.get_now())
