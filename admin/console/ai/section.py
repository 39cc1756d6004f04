"""Routes, navigation entry and banner of the AI channel."""

from admin.console.ai import channel, reviewer_orders
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText

SECTION = Section(
    routes=[channel.show_channel, channel.submit_pause, reviewer_orders.list_test_orders],
    nav=[NavEntry(LazyText("AI channel"), channel.CHANNEL_PATH, "sparkle", "settings.write", 100)],
    banners=[channel.find_channel_banner],
)
