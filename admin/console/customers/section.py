"""Routes, navigation entry and event messages of the customer pages."""

from admin.console.customers import pages
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText

SECTION = Section(
    routes=[
        pages.list_customers,
        pages.show_blocklist,
        pages.show_customer,
        pages.submit_block,
        pages.submit_unblock,
        pages.submit_export,
        pages.submit_erasure,
    ],
    nav=[NavEntry(LazyText("Customers"), "/admin/customers", "users", "customers.read", 30, key="u")],
    events={
        "customer.blocked": LazyText("Blocked a phone"),
        "customer.unblocked": LazyText("Unblocked a phone"),
        "customer.exported": LazyText("Exported a customer's data"),
        "customer.erased": lambda data: LazyText("Erased a customer (orders: {count})", count=data["orders"]),
    },
)
