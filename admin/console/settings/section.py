from typing import Any

from admin.console.section import NavEntry, Section
from admin.console.settings import pages
from admin.console.settings.credentials_banner import build_credentials_banner
from shop.core.money import format_thousands
from shop.i18n import LazyText
from shop.settings.model import SETTING_METADATA


def _format_change(data: dict[str, Any]) -> LazyText:
    setting = SETTING_METADATA[data["key"]].label if data["key"] in SETTING_METADATA else data["key"]
    if "now" not in data:
        return LazyText("Changed “{setting}”", setting=setting)
    was, now = _format_value(data["was"]), _format_value(data["now"])
    return LazyText("Changed “{setting}”: {was} → {now}", setting=setting, was=was, now=now)


def _format_value(value: object) -> object:
    if isinstance(value, bool):
        return LazyText("Turned on") if value else LazyText("Turned off")
    return format_thousands(value) if isinstance(value, int) else value or "—"


SECTION = Section(
    routes=[pages.show_settings, pages.save_settings],
    nav=[NavEntry(LazyText("Settings"), "/admin/settings", "settings", "settings.write", 130)],
    banners=[build_credentials_banner],
    events={
        "settings.changed": _format_change,
        "settings.terms_changed": lambda data: LazyText(
            "The terms that shoppers accept are now version {version}", version=data["version"]
        ),
    },
)
