"""Tables of products, variants and their media."""

from datetime import datetime

from sqlalchemy import CheckConstraint, Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_jsonb, define_optional_text


class Product(SQLModel, table=True):
    __tablename__ = "products"
    __table_args__ = (CheckConstraint("status IN ('active', 'hidden', 'archived')", name="products_status"),)

    id: int = define_identity()
    code: str = define_column(unique=True)  # the public product_id
    names: dict[str, str] = define_jsonb()  # by language; only those that the owner wrote
    descriptions: dict[str, str] = define_jsonb(default="'{}'")
    category: str = define_column(default="''", index=True)
    brand: str = define_optional_text()
    status: str = define_column(default="'active'")
    hidden_by_import: bool = define_column(default="false")  # a later import may reactivate it
    created_at: datetime


class Variant(SQLModel, table=True):
    """The unit of pricing, stock and sale. It is on sale while it and its product are both active."""

    __tablename__ = "variants"
    __table_args__ = (
        CheckConstraint("status IN ('active', 'hidden', 'archived')", name="variants_status"),
        CheckConstraint("price > 0 OR (price = 0 AND status <> 'active')", name="variants_price"),
    )

    id: int = define_identity()
    product_id: int = define_bigint(foreign_key="products.id", index=True)
    sku: str = define_column(unique=True)
    options: str = define_optional_text()  # "Rang: Qora; Oʻlcham: M"
    price: int = define_bigint()
    old_price: int | None = define_bigint()
    position: int = define_column(default="0")
    status: str = define_column(default="'active'")
    hidden_by_import: bool = define_column(default="false")
    counted_from: str = define_optional_text()  # the source of its last imported count; see shop.importing


class ProductMedia(SQLModel, table=True):
    __tablename__ = "product_media"
    __table_args__ = (
        Index("product_media_in_order", "product_id", "position"),
        Index("product_media_unfetched", "position", "id", postgresql_where=text("key IS NULL")),
    )

    id: int = define_identity()
    product_id: int = define_bigint(foreign_key="products.id", ondelete="CASCADE")
    kind: str  # picture or video
    position: int = define_column(default="0")
    key: str | None  # in the media store; null until the source has been fetched
    source_url: str = define_optional_text()
    fetch_at: datetime | None  # the next download attempt; null after the last
    attempts: int = define_column(default="0")
    failure: dict[str, str] = define_jsonb(default="'{}'")  # why the last attempt failed, by language
