"""Sample tool results for the gallery's order screens, so that viewing them places no order."""

from dataclasses import replace
from datetime import timedelta

from shop.core import clock
from shop.i18n import Language
from shop.orders.public_status import PublicOrderStatus
from shop.settings.calls import CallSettings


def build_example_results(calls: CallSettings, language: Language) -> dict[str, dict[str, object]]:
    now = clock.get_now()
    placed = PublicOrderStatus(48_213_977, "received", {"received": now - timedelta(hours=3)}, 489_000, language)
    reached = placed.reached | {"confirmed": now - timedelta(hours=2), "with_courier": now}
    done = _build_result(placed, calls) | {"view": "done"}
    return {
        "done": done,
        "test_order": done | {"view": "test_order", "test": True},
        "status": _build_result(replace(placed, status="with_courier", reached=reached), calls) | {"view": "status"},
    }


def _build_result(order_status: PublicOrderStatus, calls: CallSettings) -> dict[str, object]:
    language = order_status.language
    return {
        "language": language,
        "order_id": str(order_status.order_id),
        "status": order_status.status,
        "status_text": order_status.describe_status(calls).translate(language),
        "total_to_pay": order_status.total_to_pay,
        "test": False,
        "timeline": [
            {
                "status": step.status,
                "text": step.text.translate(language),
                "at": step.at and step.at.isoformat(),
                "done": step.at is not None,
            }
            for step in order_status.build_timeline()
        ],
    }
