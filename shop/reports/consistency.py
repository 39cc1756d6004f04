"""Checks that counted_orders matches the orders, and that report_sums matches counted_orders."""

from string.templatelib import Template

from shop.db.consistency import ConsistencyCheck
from shop.reports.aggregation import ALL_FACTS_SQL, ALL_SUMS_SQL, UNQUEUED_ORDERS_SQL
from shop.reports.measures import FACT_COLUMNS, MEASURES, build_row_sql, join_columns_sql

_REPAIR_HINT = "`naqd recount` mends this."


def _build_measures_row_sql(table: str) -> Template:
    columns = join_columns_sql(t"coalesce({table:identifier}.{name:identifier}, 0)" for name in MEASURES)
    return t"ROW({columns:sql})"


CHECKS = [
    ConsistencyCheck(
        "reports",
        t"""SELECT order_id FROM ({ALL_FACTS_SQL:sql}) fresh FULL JOIN counted_orders stored USING (order_id)
            WHERE {build_row_sql("fresh", FACT_COLUMNS):sql}
                    IS DISTINCT FROM {build_row_sql("stored", FACT_COLUMNS):sql}
                AND NOT (stored.day IS NULL AND order_id IN ({UNQUEUED_ORDERS_SQL:sql}))
                AND order_id NOT IN (SELECT order_id FROM changed_orders)""",
        f"The reports count order {{order_id}} otherwise than it stands. {_REPAIR_HINT}",
    ),
    ConsistencyCheck(
        "reports",
        t"""SELECT dimension, day FROM ({ALL_SUMS_SQL:sql}) fresh
            FULL JOIN report_sums stored USING (dimension, days, day, key)
            WHERE {_build_measures_row_sql("fresh"):sql} <> {_build_measures_row_sql("stored"):sql}""",
        f"The reports' sums by {{dimension}} for {{day}} differ from the orders. {_REPAIR_HINT}",
    ),
]
