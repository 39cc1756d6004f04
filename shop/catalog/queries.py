"""Catalog queries shared by several packages."""

from string.templatelib import Template

from shop.db.connection import Connection

MAX_CATEGORY_COUNT = 500


async def list_categories(db: Connection) -> list[str]:
    """Return the distinct categories in order, by a loose index scan that does not read every product."""
    return await db.fetch_column(
        str,
        t"""WITH RECURSIVE categories (name) AS (
                SELECT min(category) FROM products WHERE category > ''
                UNION ALL
                SELECT (SELECT min(category) FROM products WHERE category > name) FROM categories WHERE name > '')
            SELECT name FROM categories WHERE name > '' LIMIT {MAX_CATEGORY_COUNT:literal}""",
    )


def build_first_picture_sql(product_id: Template) -> Template:
    """Return a subquery for the media key of a product's cover picture. `product_id` is a SQL expression."""
    return t"""(SELECT key FROM product_media WHERE product_id = {product_id:sql} AND kind = 'picture'
        AND key IS NOT NULL ORDER BY position LIMIT 1)"""
