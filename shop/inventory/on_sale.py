"""Reads active products with their active variants and available stock."""

from collections.abc import Iterable

from msgspec import Struct, structs

from shop.core.errors import DomainError
from shop.db.connection import Connection
from shop.i18n import LazyText


class VariantOnSale(Struct, frozen=True):
    id: int
    sku: str
    options: str
    price: int
    old_price: int | None
    available: int | None  # None: untracked


class _ProductFields(Struct, frozen=True):
    id: int
    code: str
    names: dict[str, str]
    descriptions: dict[str, str]
    category: str
    brand: str
    pictures: list[str]  # media keys
    video: str | None


class _ProductRow(_ProductFields, frozen=True):
    variants: list[tuple[int, str, str, int, int | None, int | None]]  # the fields of VariantOnSale


class ProductOnSale(_ProductFields, frozen=True):
    variants: list[VariantOnSale]

    @property
    def cheapest(self) -> VariantOnSale:
        """The cheapest variant in stock, or the cheapest of all if none is in stock."""
        return min(self.variants, key=lambda variant: (variant.available == 0, variant.price))


def build_product_not_found_error(code: str) -> DomainError:
    message = LazyText("No product on sale has the product_id {id}. Search again, and take it from there.", id=code)
    return DomainError("product_not_found", message, field="product_id", product_id=code)


async def list_products_on_sale(db: Connection, codes: Iterable[str]) -> list[ProductOnSale]:
    rows = await db.fetch_all(
        _ProductRow,
        t"""SELECT id, code, names, descriptions, category, brand,
                ARRAY(SELECT key FROM product_media WHERE product_id = p.id AND kind = 'picture'
                      AND key IS NOT NULL ORDER BY position) AS pictures,
                (SELECT min(key) FROM product_media WHERE product_id = p.id AND kind = 'video') AS video,
                ARRAY(SELECT (v.id, sku, options, price, old_price, available)
                      FROM variants v JOIN effective_stock_levels ON variant_id = v.id
                      WHERE product_id = p.id AND v.status = 'active' ORDER BY position, v.id) AS variants
            FROM products p WHERE status = 'active' AND code = ANY({list(codes)})""",
    )
    return [_build_product(row) for row in rows if row.variants]


def _build_product(row: _ProductRow) -> ProductOnSale:
    fields = structs.asdict(row)
    fields["variants"] = [VariantOnSale(*variant) for variant in row.variants]
    return ProductOnSale(**fields)


async def get_product_on_sale(db: Connection, code: str) -> ProductOnSale:
    products = await list_products_on_sale(db, [code])
    if not products:
        raise build_product_not_found_error(code)
    return products[0]
