"""Routes, navigation entry and event messages of the order pages."""

from admin.console.orders import bursts, detail, editing, export, listing
from admin.console.orders.event_messages import ORDER_EVENT_FORMATTERS
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText

SECTION = Section(
    routes=[
        listing.show_order_list,
        listing.submit_bulk_cancel,
        bursts.submit_burst_cancel,
        export.export_orders,
        detail.show_order,
        detail.submit_status_change,
        detail.submit_note,
        editing.show_edit_form,
        editing.submit_edit,
        editing.show_new_order_form,
        editing.create_order,
        editing.preview_totals,
        editing.list_product_suggestions,
        editing.show_customer_summary,
    ],
    nav=[NavEntry(LazyText("Orders"), "/admin/orders", "orders", "orders.read", 20, key="o")],
    events=ORDER_EVENT_FORMATTERS,
)
