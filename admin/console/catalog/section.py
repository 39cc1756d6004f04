"""Registers the catalog section's routes, navigation, event formatters and banner."""

from admin.console.catalog import editor, imports, media, products, stock
from admin.console.catalog.labels import EVENT_FORMATTERS
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText

SECTION = Section(
    routes=[*products.ROUTES, *editor.ROUTES, *media.ROUTES, *stock.ROUTES, *imports.ROUTES],
    nav=[
        NavEntry(LazyText("Products"), "/admin/products", "tag", "catalog.read", 50, key="p"),
        NavEntry(LazyText("Stock"), "/admin/stock", "layers", "catalog.read", 52),
        NavEntry(LazyText("Import"), "/admin/import", "upload", "catalog.write", 54),
    ],
    events=EVENT_FORMATTERS,
    banners=[stock.build_shortage_banner],
)
