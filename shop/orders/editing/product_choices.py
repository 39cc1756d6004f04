"""The products and variants that the order editor offers."""

from collections.abc import Sequence
from dataclasses import dataclass

from shop.catalog.options import parse_options
from shop.catalog.queries import build_first_picture_sql
from shop.db.connection import Connection, Row


@dataclass(frozen=True, slots=True)
class VariantChoice:
    id: int
    sku: str
    options: str
    price: int
    available: int | None  # None: stock is not tracked
    on_sale: bool

    @property
    def label(self) -> str:
        return ", ".join(parse_options(self.options).values()) or self.sku


@dataclass(frozen=True, slots=True)
class ProductChoice:
    id: int
    code: str
    names: dict[str, str]
    picture: str | None
    variants: list[VariantChoice]

    @property
    def default_variant(self) -> VariantChoice | None:
        return next((variant for variant in self.variants if variant.on_sale and variant.available != 0), None)


class _ProductRow(Row):
    id: int
    code: str
    names: dict[str, str]
    picture: str | None
    variants: list[tuple[int, str, str, int, int | None, bool]]


async def list_product_choices(db: Connection, product_ids: Sequence[int]) -> list[ProductChoice]:
    """In the order of `product_ids`."""
    rows = await db.fetch_all(
        _ProductRow,
        t"""SELECT id, code, names, {build_first_picture_sql(t"p.id"):sql} AS picture,
                ARRAY(SELECT (v.id, sku, options, price, available, v.status = 'active' AND p.status = 'active')
                      FROM variants v JOIN effective_stock_levels ON variant_id = v.id
                      WHERE product_id = p.id ORDER BY position, v.id) AS variants
            FROM products p WHERE id = ANY({product_ids}) ORDER BY array_position({product_ids}, id)""",
    )
    return [
        ProductChoice(row.id, row.code, row.names, row.picture, [VariantChoice(*fields) for fields in row.variants])
        for row in rows
    ]


async def get_choices_by_variant(
    db: Connection, variant_ids: Sequence[int]
) -> dict[int, tuple[ProductChoice, VariantChoice]]:
    product_ids = await db.fetch_column(int, t"SELECT DISTINCT product_id FROM variants WHERE id = ANY({variant_ids})")
    products = await list_product_choices(db, product_ids)
    return {variant.id: (product, variant) for product in products for variant in product.variants}
