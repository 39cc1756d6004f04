"""The import template: one row per variant. An empty cell leaves the stored value unchanged."""

from msgspec import Struct

COLUMNS = (
    *("product_id", "sku", "name_uz", "name_ru", "name_en", "description_uz", "description_ru"),
    *("description_en", "category", "brand", "options", "price", "old_price", "stock", "images", "video"),
)
EXPORT_COLUMNS = (*COLUMNS, "available", "product_status", "variant_status", "export_mark")

_SHIRT = {"product_id": "KOYLAK", "name_uz": "Paxta koʻylak", "name_ru": "Хлопковая рубашка", "price": 189_000}
EXAMPLE_ROWS: list[dict[str, object]] = [
    {**_SHIRT, "sku": "KOYLAK-M", "options": "Rang: Oq; Oʻlcham: M", "stock": 12},
    {**_SHIRT, "sku": "KOYLAK-L", "options": "Rang: Oq; Oʻlcham: L", "stock": 7},
    {"sku": "00123", "name_uz": "Choynak", "category": "Oshxona", "price": 95_000, "old_price": 120_000},
]

# Status cells for exports of other platforms. They never override a status that the owner set.
PUBLISHED, UNPUBLISHED = "published", "unpublished"

type Record = tuple[int, dict[str, str]]  # the row number and the non-empty cells by template column


class CatalogRow(Struct, gc=False):
    """A parsed and validated `Record`. Fields up to `export_mark`, except `number`, are template columns."""

    number: int
    sku: str = ""
    product_id: str = ""
    name_uz: str = ""
    name_ru: str = ""
    name_en: str = ""
    description_uz: str = ""
    description_ru: str = ""
    description_en: str = ""
    category: str = ""
    brand: str = ""
    options: str = ""
    price: int | None = None
    old_price: int | None = None  # 0 clears the stored value
    stock: int | None = None
    images: tuple[str, ...] = ()
    video: tuple[str, ...] = ()
    product_status: str = ""
    variant_status: str = ""
    export_mark: str = ""
    in_stock: bool | None = None  # set if the stock cell is an availability phrase
    source_sku: str = ""  # the SKU in a platform export
    generated_sku: str = ""  # the fallback for a missing or duplicate `source_sku`
    has_errors: bool = False  # a cell failed to parse, so an empty field does not imply an empty cell

    @property
    def name(self) -> str:
        return self.name_uz or self.name_ru or self.name_en


def get_publication_status(is_unpublished: bool) -> str:
    return UNPUBLISHED if is_unpublished else PUBLISHED
