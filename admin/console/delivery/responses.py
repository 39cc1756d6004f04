"""Responses shared by the delivery handlers: rendered pages, and redirects after a bulk action."""

from datetime import timedelta

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse
from shop.core import clock
from shop.delivery.batches import BatchResult
from shop.delivery.cash.ledger import ENTRY_NAMES
from shop.delivery.couriers import COURIER_KINDS
from shop.delivery.outcomes import OUTCOME_NAMES
from shop.delivery.returns import REFUND_SOURCES
from shop.delivery.states import PAYMENT_NAMES, STATE_NAMES
from shop.i18n import JoinedText, LazyText
from shop.orders.delivery_reasons import FAILURE_REASONS, REFUSAL_REASONS

_MAX_DETAILED_ERRORS = 3
DISPLAY_NAMES = {
    "COURIER_KINDS": COURIER_KINDS,
    "ENTRY_NAMES": ENTRY_NAMES,
    "FAILURE_REASONS": FAILURE_REASONS,
    "OUTCOME_NAMES": OUTCOME_NAMES,
    "PAYMENT_NAMES": PAYMENT_NAMES,
    "REFUND_SOURCES": REFUND_SOURCES,
    "REFUSAL_REASONS": REFUSAL_REASONS,
    "STATE_NAMES": STATE_NAMES,
}


def render_page(request: ConsoleRequest, template: str, **values: object) -> ConsoleResponse:
    tomorrow = clock.get_today() + timedelta(days=1)
    return request.render(f"delivery/{template}.html", status=None, tomorrow=tomorrow, **DISPLAY_NAMES, **values)


def redirect_with_result(
    request: ConsoleRequest, result: BatchResult, success_message: LazyText | None, url: str | None = None
) -> ConsoleResponse:
    """Redirect to `url`, or back if no order succeeded, with a flash message that lists every rejected order."""
    parts: list[LazyText | str] = [success_message] if success_message and result.done else []
    if order_ids := list(result.rejected):
        parts.append(LazyText("Left out: {count}.", count=len(order_ids)))
        for order_id in order_ids[:_MAX_DETAILED_ERRORS]:
            error = request._(result.rejected[order_id])
            parts.append(error if str(order_id) in error else f"{order_id}: {error}")
        if remaining_ids := order_ids[_MAX_DETAILED_ERRORS:]:
            parts.append(LazyText("Also: {numbers}.", numbers=", ".join(map(str, remaining_ids))))
    message = request._(JoinedText(" ", parts))
    if not result.done:
        return request.redirect_back(message, "bad")
    return request.redirect(url or request.referrer_path, message, "warn" if result.rejected else "good")
