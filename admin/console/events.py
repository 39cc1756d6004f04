"""Formats events for an order's timeline and the audit log, with the formatters that sections declare."""

from collections.abc import Mapping, Sequence
from typing import Any

from admin.console.section import Section
from shop.i18n import LazyText

_ACTORS = {"shopper": LazyText("Shopper"), "api": LazyText("API"), "system": LazyText("System")}


def describe_event(sections: Sequence[Section], code: str, data: dict[str, Any]) -> LazyText | str:
    """An event whose code has no formatter any more is displayed as that code."""
    formatter = next((section.events[code] for section in sections if code in section.events), code)
    return formatter(data) if callable(formatter) else formatter


def get_actor_name(event: Any, staff_names: Mapping[int, str]) -> LazyText | str:
    return _ACTORS.get(event.actor_kind) or staff_names.get(event.actor_id, "")
