"""Funnel stages and derived columns, as SQL expressions on a row of `orders`.

Reports and the order list share them, so the link on a report's figure lists exactly the orders that it counts.
"""

from dataclasses import dataclass
from string.templatelib import Template

from shop.core.clock import TASHKENT
from shop.i18n import LazyText
from shop.orders.delivery_reasons import REFUSAL_REASONS

CALL_TARGET_MINUTES = 15

DELIVERY_DAY_SQL = t"CASE status WHEN 'delivered' THEN (status_at AT TIME ZONE {TASHKENT.key:literal})::date END"
# A key of RETURN_REASONS for a returned order, otherwise NULL.
RETURN_REASON_SQL = t"""CASE WHEN status = 'returned' THEN (
    SELECT CASE state WHEN 'refused' THEN reason ELSE state END FROM shipments
    WHERE order_id = orders.id AND state <> 'moved') END"""
RETURN_REASONS = {**REFUSAL_REASONS, "taken_back": LazyText("Returned after payment"), "lost": LazyText("Lost")}
_IS_SETTLED_SQL = t"(SELECT settlement_id FROM shipments WHERE order_id = orders.id AND state <> 'moved') IS NOT NULL"


@dataclass(frozen=True, slots=True)
class Stage:
    name: LazyText
    sql: Template


STAGES = {
    "called": Stage(LazyText("Were called"), t"first_call_at IS NOT NULL"),
    "called_promptly": Stage(
        LazyText("Called within {minutes} min", minutes=CALL_TARGET_MINUTES),
        t"call_wait <= {CALL_TARGET_MINUTES:literal}",
    ),
    "confirmed": Stage(LazyText("Were confirmed"), t"confirmed_at IS NOT NULL"),
    "dispatched": Stage(LazyText("Were dispatched"), t"status IN ('with_courier', 'delivered', 'returned')"),
    "settled": Stage(LazyText("Cash settled"), t"status = 'delivered' AND {_IS_SETTLED_SQL:sql}"),
}
