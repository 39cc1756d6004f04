"""Lists and counts orders under any filters, newest first, in a time independent of the table's size.

No index serves every combination of filters. So one page scans a window of at most SCAN_WINDOW_SIZE orders; if they
do not fill it, the page reports how far back it scanned, and the next page continues from there. A search or a
product with at most MAX_CANDIDATE_COUNT orders is read from its own index instead, however old they are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from string.templatelib import Template
from typing import NamedTuple

from shop.core import clock
from shop.db.connection import Connection, Row
from shop.db.sql import join_sql
from shop.order_queries.search import PHONE_SUFFIX_LENGTH, OrderSearch
from shop.order_queries.stages import DELIVERY_DAY_SQL, RETURN_REASON_SQL, STAGES
from shop.orders.statuses import OPEN_STATUSES, STATUS_NAMES

ORDER_PAGE_SIZE = 50
SCAN_WINDOW_SIZE = 20_000
MAX_CANDIDATE_COUNT = 1000

_NEWEST_FIRST_SQL = t"ORDER BY placed_at DESC, id DESC"


@dataclass(frozen=True, slots=True)
class OrderFilters:
    status: str | None = None
    channel: str | None = None
    confirmed_via: str | None = None
    operator_id: int | None = None  # 0 selects orders without an operator
    region: str | None = None
    product_code: str | None = None
    courier_id: int | None = None
    cancel_reason: str | None = None
    return_reason: str | None = None
    delivered_on: date | None = None
    call_wait_over: int | None = None  # minutes until the first call
    call_wait_up_to: int | None = None
    reached_stage: str | None = None  # a key of STAGES
    exclude_merged: bool = False
    first_day: date | None = None
    last_day: date | None = None
    search: OrderSearch | None = None


class OrderListRow(Row):
    id: int
    status: str
    channel: str
    confirmed_via: str
    customer_name: str
    phone: str
    region: str
    total_to_pay: int
    placed_at: datetime
    cancel_reason: str | None
    anonymised_at: datetime | None


class OrderCursor(NamedTuple):
    placed_at: datetime
    id: int


@dataclass(frozen=True, slots=True)
class OrderPage:
    orders: list[OrderListRow]
    next_cursor: OrderCursor | None
    scanned_back_to: datetime | None = None  # set if the scan window ended before the page was full


@dataclass(frozen=True, slots=True)
class BoundedCount:
    value: int
    is_truncated: bool  # the true count may be greater


async def list_orders(
    db: Connection, filters: OrderFilters, after: OrderCursor | None = None, size: int = ORDER_PAGE_SIZE
) -> OrderPage:
    candidate_ids = await _find_candidate_ids(db, filters)
    source = _build_source_sql(filters, after, candidate_ids)
    orders = await db.fetch_all(
        OrderListRow,
        t"""SELECT {OrderListRow.__struct_fields__:identifier} FROM {source:sql}
            {_NEWEST_FIRST_SQL:sql} LIMIT {size + 1:literal}""",
    )
    if len(orders) > size:
        return OrderPage(orders[:size], OrderCursor(orders[size - 1].placed_at, orders[size - 1].id))
    window_end = await _find_window_end(db, filters, after) if candidate_ids is None else None
    return OrderPage(orders, window_end, window_end.placed_at if window_end else None)


async def count_by_status(db: Connection, filters: OrderFilters) -> Mapping[str, BoundedCount]:
    """Count the orders of each status, ignoring `filters.status`. The key "" has the total."""
    filters = replace(filters, status=None)
    if replace(filters, first_day=None, last_day=None) == OrderFilters():
        limit = SCAN_WINDOW_SIZE // 2
        values = await db.fetch_dict(
            str,
            int,
            t"""SELECT counted_status, (SELECT count(*) FROM (SELECT FROM orders WHERE status = counted_status
                    AND {_build_range_sql(filters, None):sql} {_NEWEST_FIRST_SQL:sql} LIMIT {limit:literal}) newest)
                FROM unnest({list(STATUS_NAMES)}::text[]) counted_status""",
        )
        counts = {status: BoundedCount(value, value == limit) for status, value in values.items()}
    else:
        candidate_ids = await _find_candidate_ids(db, filters)
        source = _build_source_sql(filters, None, candidate_ids)
        values = await db.fetch_dict(str, int, t"SELECT status, count(*) FROM {source:sql} GROUP BY status")
        window_end = await _find_window_end(db, filters, None) if candidate_ids is None else None
        counts = {}
        for status in STATUS_NAMES:
            is_truncated = window_end is not None and await _is_count_truncated(db, filters, status, window_end)
            counts[status] = BoundedCount(values.get(status, 0), is_truncated)
    total = sum(count.value for count in counts.values())
    return {"": BoundedCount(total, any(count.is_truncated for count in counts.values())), **counts}


async def _find_candidate_ids(db: Connection, filters: OrderFilters) -> list[int] | None:
    """Return all order ids of the search or the product; None without either, or above MAX_CANDIDATE_COUNT."""
    if filters.search:
        query = t"SELECT id FROM orders WHERE {_build_search_sql(filters.search):sql}"
    elif filters.product_code:
        query = t"""SELECT order_id FROM order_lines WHERE variant_id = ANY(ARRAY(
            SELECT v.id FROM variants v JOIN products p ON p.id = product_id WHERE code = {filters.product_code}))"""
    else:
        return None
    # Without MATERIALIZED, the LIMIT would make the planner prefer a sequential scan to the index.
    order_ids = await db.fetch_value(
        list[int],
        t"""WITH candidates AS MATERIALIZED ({query:sql})
            SELECT ARRAY(SELECT * FROM candidates LIMIT {MAX_CANDIDATE_COUNT + 1:literal})""",
    )
    return order_ids if len(order_ids) <= MAX_CANDIDATE_COUNT else None


async def _find_window_end(db: Connection, filters: OrderFilters, after: OrderCursor | None) -> OrderCursor | None:
    """Return the cursor of the scan window's last order, or None if no order follows it."""
    cursors = await db.fetch_all(
        OrderCursor,
        t"""SELECT placed_at, id FROM orders WHERE {_build_range_sql(filters, after):sql}
            {_NEWEST_FIRST_SQL:sql} OFFSET {_get_window_size(filters) - 1:literal} LIMIT 2""",
    )
    return cursors[0] if len(cursors) == 2 else None


async def _is_count_truncated(db: Connection, filters: OrderFilters, status: str, window_end: OrderCursor) -> bool:
    """Only open statuses are worth a query: their orders are recent, so nearly always inside the window."""
    if status not in OPEN_STATUSES:
        return True
    index_range = _build_range_sql(replace(filters, status=status), window_end)
    return await db.has_rows(t"SELECT FROM orders WHERE {index_range:sql} {_NEWEST_FIRST_SQL:sql} LIMIT 1")


def _get_window_size(filters: OrderFilters) -> int:
    """The window is smaller if a filter runs a subquery on `order_lines` or `shipments` for every order."""
    has_subquery = filters.product_code or filters.courier_id or filters.return_reason
    return SCAN_WINDOW_SIZE // 4 if has_subquery or filters.reached_stage == "settled" else SCAN_WINDOW_SIZE


def _build_source_sql(filters: OrderFilters, after: OrderCursor | None, candidate_ids: list[int] | None) -> Template:
    """The FROM item and WHERE clause of the matching orders, among `candidate_ids` or else in the scan window."""
    index_range = _build_range_sql(filters, after)
    if candidate_ids is None:
        return t"""(SELECT * FROM orders WHERE {index_range:sql} {_NEWEST_FIRST_SQL:sql}
                    LIMIT {_get_window_size(filters):literal}) orders WHERE {_build_filter_sql(filters):sql}"""
    remaining_filters = filters if filters.search else replace(filters, product_code=None)
    return t"""(SELECT * FROM orders WHERE id = ANY({candidate_ids}) OFFSET 0) orders
               WHERE {index_range:sql} AND {_build_filter_sql(remaining_filters):sql}"""


def _build_range_sql(filters: OrderFilters, after: OrderCursor | None) -> Template:
    """The conditions that select a range of the index `orders_by_status` or `orders_by_time`."""
    conditions = [t"status = {filters.status}"] if filters.status else []
    if filters.first_day:
        conditions.append(t"placed_at >= {clock.combine_local_datetime(filters.first_day)}")
    if filters.last_day:
        conditions.append(t"placed_at < {clock.combine_local_datetime(filters.last_day) + timedelta(days=1)}")
    if after:
        conditions.append(t"(placed_at, id) < ({after.placed_at}, {after.id})")
    return _join_conditions(conditions)


def _build_filter_sql(filters: OrderFilters) -> Template:
    """The conditions that are evaluated row by row. Those whose parameter is None are omitted."""
    optional_conditions = (
        t"channel = {filters.channel}",
        t"confirmed_via = {filters.confirmed_via}",
        t"coalesce(operator_id, 0) = {filters.operator_id}",
        t"region = {filters.region}",
        t"cancel_reason = {filters.cancel_reason}",
        t"{RETURN_REASON_SQL:sql} = {filters.return_reason}",
        t"{DELIVERY_DAY_SQL:sql} = {filters.delivered_on}",
        t"call_wait > {filters.call_wait_over}",
        t"call_wait <= {filters.call_wait_up_to}",
        t"""EXISTS (SELECT FROM order_lines WHERE order_id = orders.id
            AND product_id = (SELECT id FROM products WHERE code = {filters.product_code}) OFFSET 0)""",
        t"""EXISTS (SELECT FROM shipments WHERE order_id = orders.id AND state <> 'moved'
            AND courier_id = {filters.courier_id} OFFSET 0)""",
    )
    conditions = [condition for condition in optional_conditions if None not in condition.values]
    if filters.reached_stage:
        conditions.append(STAGES[filters.reached_stage].sql)
    if filters.exclude_merged:
        conditions.append(t"merged_into IS NULL")
    if search := filters.search:
        name_conditions = [t"strpos(' ' || name_key, {' ' + prefix}) > 0" for prefix in search.name_prefixes]
        conditions += name_conditions or [_build_search_sql(search)]
    return _join_conditions(conditions)


def _build_search_sql(search: OrderSearch) -> Template:
    """These expressions must match the definitions of the indexes on `orders`."""
    if search.name_prefixes:
        tsquery = " & ".join(f"'{prefix}':*" for prefix in search.name_prefixes)
        return t"array_to_tsvector(string_to_array(name_key, ' ')) @@ {tsquery}::text::tsquery"
    last_digits, pattern = search.phone_suffix[-PHONE_SUFFIX_LENGTH:], f"%{search.phone_suffix}"
    return t"""(id = {search.order_id} OR right(phone, 4) = {last_digits} AND phone LIKE {pattern}
        OR second_phone <> '' AND right(second_phone, 4) = {last_digits} AND second_phone LIKE {pattern})"""


def _join_conditions(conditions: Sequence[Template]) -> Template:
    return join_sql(t" AND ", conditions) if conditions else t"true"
