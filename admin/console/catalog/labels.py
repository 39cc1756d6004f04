"""Labels and event formatters of the catalog section."""

from typing import Any

from admin.console.section import EventFormatter
from shop.core.money import format_thousands
from shop.i18n import JoinedText, LazyText

STATUS_LABELS = {"active": LazyText("On sale"), "hidden": LazyText("Hidden"), "archived": LazyText("Archived")}
_FIELD_LABELS: dict[str, LazyText] = {
    "sku": LazyText("SKU"),
    "product_id": LazyText("Product ID"),
    "name": LazyText("Product name"),
    "description": LazyText("Description"),
    "category": LazyText("Category"),
    "brand": LazyText("Brand"),
    "options": LazyText("Options"),
    "colour": LazyText("Colour"),
    "size": LazyText("Size"),
    "price": LazyText("Price"),
    "old_price": LazyText("Old price"),
    "currency": LazyText("Currency"),
    "stock": LazyText("Stock"),
    "images": LazyText("Pictures"),
    "video": LazyText("Video"),
    "status": LazyText("Status"),
    "product_status": LazyText("Status"),
}


def get_column_label(column: str) -> LazyText | str:
    field, _, language = column.rpartition("_")
    if field in {"name", "description"}:
        return JoinedText(", ", [_FIELD_LABELS[field], language])
    return _FIELD_LABELS.get(column, column)


def _format_product_saved(data: dict[str, Any]) -> LazyText:
    prices = [
        f"{sku}: {format_thousands(before)} → {format_thousands(after)}"
        for sku, (before, after) in data["prices"].items()
    ]
    return JoinedText("; ", [LazyText("Saved the product {id}", id=data["code"]), *prices[:5]])


def _format_repriced(data: dict[str, Any]) -> LazyText:
    amount = data["amount"] if data["amount"].startswith("-") else f"+{data['amount']}"
    change = {"percent": f"{amount}%", "add": amount, "set": f"= {data['amount']}"}[data["way"]]
    return LazyText("Changed prices ({change}). Variants: {count}", change=change, count=data["count"])


EVENT_FORMATTERS: dict[str, EventFormatter] = {
    "catalog.imported": lambda data: LazyText(
        "Imported a catalog. New variants: {created}, changed: {updated}",
        created=data["created"],
        updated=data["updated"],
    ),
    "catalog.product_saved": _format_product_saved,
    "catalog.repriced": _format_repriced,
    "catalog.status_changed": lambda data: LazyText(
        "Marked products “{status}”: {count}", status=STATUS_LABELS[data["status"]], count=data["count"]
    ),
    "catalog.deleted": lambda data: LazyText("Products deleted: {count}", count=data["count"]),
    "stock.adjusted": lambda data: LazyText(
        "Changed the stock of {sku} by {change}", sku=data["sku"], change=format(data["change"], "+")
    ),
}
