from typing import Any

from sqlmodel import SQLModel

from shop.db.columns import define_column, define_jsonb


class StoredSetting(SQLModel, table=True):
    """Holds only changed values; the defaults are in the settings model."""

    __tablename__ = "settings"

    key: str = define_column(primary_key=True)
    value: Any = define_jsonb()


class ShopSecret(SQLModel, table=True):
    """Generated once, and shared by every process of the shop."""

    __tablename__ = "shop_secrets"

    name: str = define_column(primary_key=True)
    value: str
