"""The import plan: the values to insert and update."""

from dataclasses import dataclass, field
from typing import Self

from shop.catalog.suspicious_prices import PriceUpdate
from shop.db.connection import Row
from shop.i18n import LANGUAGES
from shop.importing.media_plan import MediaPlan

type FieldChanges = dict[str, tuple[object, object]]  # (old value, new value) by template column


class ProductValues(Row, gc=False):
    id: int | None
    code: str
    names: dict[str, str]
    descriptions: dict[str, str]
    category: str
    brand: str
    status: str
    hidden_by_import: bool

    @classmethod
    def from_cells(cls, product_id: int | None, code: str, cells: dict[str, str], hidden_by_import: bool) -> Self:
        def collect_translations(column: str) -> dict[str, str]:
            return {language: text for language in LANGUAGES if (text := cells.get(f"{column}_{language}"))}

        names, descriptions = collect_translations("name"), collect_translations("description")
        category, brand = cells.get("category", ""), cells.get("brand", "")
        return cls(product_id, code, names, descriptions, category, brand, cells["product_status"], hidden_by_import)

    def to_cells(self) -> dict[str, str]:
        names = {f"name_{language}": name for language, name in self.names.items()}
        descriptions = {f"description_{language}": text for language, text in self.descriptions.items()}
        return {**names, **descriptions, "category": self.category, "brand": self.brand, "product_status": self.status}


class VariantValues(Row, gc=False):
    id: int | None
    product_code: str
    sku: str
    options: str
    price: int
    old_price: int | None
    status: str
    hidden_by_import: bool
    counted_from: str


class NewVariant(VariantValues):
    position: int
    stock: int | None


@dataclass
class ImportPlan:
    media: MediaPlan
    product_ids: dict[str, int]  # by product code
    new_products: list[ProductValues] = field(default_factory=list)
    changed_products: list[ProductValues] = field(default_factory=list)
    new_variants: list[NewVariant] = field(default_factory=list)
    changed_variants: list[VariantValues] = field(default_factory=list)
    suspicious_prices: list[tuple[int, PriceUpdate]] = field(default_factory=list)  # with row numbers
    counts: dict[int, int | None] = field(default_factory=dict)  # by existing variant id; None stops tracking
