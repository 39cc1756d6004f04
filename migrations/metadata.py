"""The SQLAlchemy metadata of all declared tables."""

from importlib import import_module

from sqlalchemy import MetaData
from sqlmodel import SQLModel

TABLE_MODULES = (
    "shop.limits.tables",
    "shop.calls.tables",
    "shop.catalog.tables",
    "shop.customers.tables",
    "shop.delivery.tables",
    "shop.events.tables",
    "shop.api_access.tables",
    "shop.importing.tables",
    "shop.inventory.tables",
    "shop.notifications.tables",
    "shop.orders.tables",
    "shop.reports.tables",
    "shop.search.tables",
    "shop.settings.tables",
    "shop.staff.tables",
)


def load_metadata() -> MetaData:
    for module_name in TABLE_MODULES:
        import_module(module_name)
    return SQLModel.metadata
