"""SQL for an order's contribution to each measure, and for its dimension keys. docs/reports.md defines both."""

from collections.abc import Iterable, Mapping
from string.templatelib import Template

from shop.core.clock import TASHKENT
from shop.db.sql import join_sql
from shop.order_queries.stages import RETURN_REASON_SQL, STAGES

MAX_EXACT_WAIT_MINUTES = 120  # a longer wait is rounded up to the hour

# A confirmation or cancellation counts as a call if staff applied it to a received order that they had dialled.
_CALL_COUNT_SQL = t"""(SELECT greatest(0, sum(CASE
        WHEN code = 'call.undone' THEN -(data->>'outcome' <> 'merged')::integer
        WHEN code IN ('call.no_answer', 'call.busy', 'call.callback', 'call.redeliver', 'call.declined') THEN 1
        WHEN code IN ('order.confirmed', 'order.cancelled') AND first_call_at IS NOT NULL
            AND data->>'was' = 'received' AND coalesce(data->>'reason', '') NOT IN ('no_answer', 'merged') THEN 1
        END)) FROM events WHERE order_id = orders.id AND actor_kind = 'staff')::integer"""
_REVENUE_SQL = t"CASE WHEN status = 'delivered' THEN coalesce(collected - refunded, 0) ELSE 0 END"

_COUNT_CONDITIONS = {
    "placed": t"true",
    "waiting": t"status = 'received'",
    **{status: t"status = {status:literal}" for status in ("delivered", "cancelled", "returned")},
    **{name: stage.sql for name, stage in STAGES.items()},
}
MEASURES = {
    **{name: t"(({condition:sql}) IS TRUE)::integer" for name, condition in _COUNT_CONDITIONS.items()},
    "calls": _CALL_COUNT_SQL,
    "units": t"coalesce(units, 0)",
    "units_kept": t"coalesce(units_kept, 0)",
    "worth": t"total_to_pay",
    "revenue": _REVENUE_SQL,
    "settled_revenue": t"CASE WHEN settlement_id IS NULL THEN 0 ELSE {_REVENUE_SQL:sql} END",
    "fees": t"coalesce(fee, 0)",
}
# An order is excluded from a dimension whose key is NULL for it.
DIMENSIONS = {
    "channel": t"channel",
    "via": t"confirmed_via",
    "operator": t"coalesce(operator_id, 0)",
    "region": t"region",
    "courier": t"courier_id",
    "wait": t"""CASE WHEN call_wait <= {MAX_EXACT_WAIT_MINUTES:literal} THEN call_wait
                ELSE (call_wait + 59) / 60 * 60 END""",
    "cancel_reason": t"CASE status WHEN 'cancelled' THEN cancel_reason END",
    "return_reason": RETURN_REASON_SQL,
}
# In the `product` dimension these cover only that product's lines. `counted_orders.products` stores them
# in this order, after the product's id.
_LINE_MEASURES = {
    "units": t"quantity",
    "units_kept": t"delivered",
    "worth": t"quantity * price",
    "revenue": t"delivered * price",
}

FACT_COLUMNS = ("order_id", "day", *DIMENSIONS, "products", *MEASURES)
SUM_COLUMNS = ("dimension", "days", "day", "key", *MEASURES)


def join_columns_sql(columns: Iterable[Template]) -> Template:
    return join_sql(t", ", columns)


def _build_select_list_sql(expressions: Mapping[str, Template]) -> Template:
    return join_columns_sql(t"{sql:sql} AS {name:identifier}" for name, sql in expressions.items())


def build_order_facts_sql(orders: Template) -> Template:
    """Select the counted_orders rows of the relation `orders`. A merged order has none: its target includes it."""
    keys = _build_select_list_sql({name: t"({sql:sql})::text" for name, sql in DIMENSIONS.items()})
    line_sums = _build_select_list_sql({name: t"sum({sql:sql})" for name, sql in _LINE_MEASURES.items()})
    return t"""
        SELECT orders.id AS order_id, (placed_at AT TIME ZONE {TASHKENT.key:literal})::date AS day, {keys:sql},
            coalesce(products, '[]') AS products, {_build_select_list_sql(MEASURES):sql}
        FROM {orders:sql} orders
        LEFT JOIN LATERAL (
            SELECT courier_id, collected, refunded, fee, settlement_id FROM shipments
            WHERE order_id = orders.id AND state <> 'moved' LIMIT 1) shipment ON true,
        LATERAL (
            SELECT sum(units)::integer AS units, sum(units_kept)::integer AS units_kept,
                jsonb_agg(jsonb_build_array(product_id, {tuple(_LINE_MEASURES):identifier}) ORDER BY product_id)
                    AS products
            FROM (SELECT product_id, {line_sums:sql}
                  FROM order_lines WHERE order_id = orders.id GROUP BY product_id) by_product) lines
        WHERE merged_into IS NULL"""


def build_sums_sql(signed_facts: Template) -> Template:
    """Select the report_sums rows of `signed_facts`: counted_orders rows with a `sign` column, 1 or -1."""
    keys = join_columns_sql(t"({name:literal}, {name:identifier})" for name in DIMENSIONS)
    columns = {name: t"{name:identifier}" for name in MEASURES}
    line_columns = {name: t"(product->>{index:literal})::bigint" for index, name in enumerate(_LINE_MEASURES, 1)}
    order_sums, product_sums = (
        _build_select_list_sql({name: t"sum(sign * {sql:sql})::bigint" for name, sql in expressions.items()})
        for expressions in (columns, columns | line_columns)
    )
    totals = _build_select_list_sql({name: t"sum({sql:sql})::bigint" for name, sql in columns.items()})
    return t"""
        SELECT dimension, days, starts AS day, key, {totals:sql}
        FROM (SELECT dimension, day, key, {order_sums:sql}
              FROM {signed_facts:sql}, LATERAL (VALUES ('all', ''), {keys:sql}) keyed (dimension, key)
              WHERE key IS NOT NULL GROUP BY 1, 2, 3
              UNION ALL
              SELECT 'product', day, product->>0, {product_sums:sql}
              FROM {signed_facts:sql}, jsonb_array_elements(products) product GROUP BY 2, 3) daily,
            LATERAL (VALUES (1, day), (7, day - extract(isodow FROM day)::integer + 1)) span (days, starts)
        GROUP BY 1, 2, 3, 4"""


def build_row_sql(table: str, columns: Iterable[str]) -> Template:
    return t"ROW({join_columns_sql(t'{table:identifier}.{name:identifier}' for name in columns):sql})"
