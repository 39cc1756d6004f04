"""Risk warnings and open issues of an order, for the call screen."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from shop.i18n import Language, LazyText
from shop.order_queries.customer_history import CustomerOrderHistory
from shop.order_queries.timeline import TimelineEntry
from shop.orders.delivery_reasons import FAILURE_REASONS
from shop.orders.models import QuoteLine
from shop.orders.rows import OrderRow

MIN_LARGE_ORDER_TOTAL = 3_000_000
MIN_SUSPICIOUS_NAME_COUNT = 3


def iter_risk_warnings(
    order: OrderRow, history: CustomerOrderHistory, lines_by_order: Mapping[int, Sequence[QuoteLine]]
) -> Iterator[LazyText]:
    """`history` excludes `order`. `lines_by_order` covers `order` and `history.open_orders`."""
    outcome_counts, reason_counts = history.outcome_counts, history.cancel_reason_counts
    if history.blocklist_entry:
        yield LazyText("This phone is on the blocklist.")
    if order.confirmed_via == "text":
        yield LazyText("The shopper never tapped to confirm. Ask whether they meant to order.")
    if outcome_counts["refused"]:
        yield LazyText("Parcels refused at the door: {count}.", count=outcome_counts["refused"])
    if fake_count := reason_counts["fake"] + reason_counts["wrong_number"]:
        yield LazyText("Earlier orders that were fake or a wrong number: {count}.", count=fake_count)
    if reason_counts["no_answer"]:
        yield LazyText("Earlier orders where nobody ever answered: {count}.", count=reason_counts["no_answer"])
    product_ids = {line.product_id for line in lines_by_order[order.id]}
    for other in history.open_orders:
        if product_ids & {line.product_id for line in lines_by_order[other.id]}:
            yield LazyText("Order {number} has the same product. Ask whether they want both.", number=other.id)
    first_names = {row.name_key.partition(" ")[0] for row in (order, *history.orders)}
    if len(first_names) >= MIN_SUSPICIOUS_NAME_COUNT:
        yield LazyText("This phone has ordered under {count} different names.", count=len(first_names))
    if order.total_to_pay >= MIN_LARGE_ORDER_TOTAL and not outcome_counts["delivered"]:
        yield LazyText("A large order from a phone that has never taken a delivery.")


def iter_open_issues(
    timeline: Sequence[TimelineEntry],
    lines: Sequence[QuoteLine],
    missing_variant_ids: Collection[int],
    language: Language,
) -> Iterator[tuple[LazyText, str]]:
    """Yield (message, severity) for each missing item, and for the event that returned the order to the queue."""
    lines_by_sku = {line.sku: line for line in lines}
    for line in lines:
        if line.variant_id in missing_variant_ids:
            item = line.format_label(language)
            yield LazyText("{item} is missing from the shelf. Offer another, or remove it.", item=item), "bad"
    for entry in reversed(timeline):
        if entry.code == "delivery.failed":
            reason = FAILURE_REASONS.get(entry.data.get("reason", ""), FAILURE_REASONS["other"])
            yield LazyText("The courier could not hand it over: {reason}.", reason=reason), "bad"
            return
        if entry.code == "order.reopened" and entry.data.get("reason") == "missing_item":
            if (
                reported_line := lines_by_sku.get(entry.data["sku"])
            ) and reported_line.variant_id not in missing_variant_ids:
                item = reported_line.format_label(language)
                yield LazyText("{item} was missing from the shelf, but has turned up.", item=item), "good"
            return
        if entry.code == "order.dispatched":
            return
