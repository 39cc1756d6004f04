"""Reads products with their media, variants and stock levels, for the API."""

from string.templatelib import Template

from shop.db.connection import Connection, Row


class ProductStockRow(Row):
    id: int
    code: str
    names: dict[str, str]
    descriptions: dict[str, str]
    category: str
    brand: str
    status: str
    media: list[tuple[str, str]]
    variants: list[tuple[str, str, int, int | None, int | None, int | None, bool]]


async def list_product_stock(
    db: Connection, after_id: int, limit: int, *, include_hidden: bool
) -> list[ProductStockRow]:
    return await db.fetch_all(
        ProductStockRow, t"{_build_products_sql(include_hidden):sql} AND id > {after_id} ORDER BY id LIMIT {limit}"
    )


async def find_product_stock(db: Connection, code: str) -> ProductStockRow | None:
    """Return None unless the product is on sale."""
    return await db.fetch_optional(ProductStockRow, t"{_build_products_sql(False):sql} AND code = {code}")


async def list_existing_skus(db: Connection, skus: list[str]) -> list[str]:
    return await db.fetch_column(str, t"SELECT sku FROM variants WHERE sku = ANY({skus})")


def _build_products_sql(include_hidden: bool) -> Template:
    # With EXISTS instead of the scalar subquery, the planner would scan all variants for each page.
    return t"""
        SELECT id, code, names, descriptions, category, brand, status,
            ARRAY(SELECT (kind, key) FROM product_media WHERE product_id = p.id AND key IS NOT NULL
                  ORDER BY position, id) AS media,
            ARRAY(SELECT (sku, options, price, old_price, on_hand, available, v.status = 'active')
                  FROM variants v JOIN effective_stock_levels ON variant_id = v.id
                  WHERE product_id = p.id AND ({include_hidden} OR v.status = 'active')
                  ORDER BY position, v.id) AS variants
        FROM products p
        WHERE ({include_hidden} OR status = 'active'
            AND (SELECT true FROM variants WHERE product_id = p.id AND status = 'active' LIMIT 1))"""
