"""Maintains report_sums incrementally, so that no report scans the orders.

Triggers add an order to changed_orders when it changes or gets its call task. Before that, a new order is
found through its outbox row, so placement does no work for the reports. A reader applies the pending changes
first, so its results are exact even if the worker is stopped.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from shop.db.connection import Connection, Transaction
from shop.db.locks import acquire_advisory_lock
from shop.db.pool import ConnectionPool
from shop.reports.measures import (
    FACT_COLUMNS,
    MEASURES,
    SUM_COLUMNS,
    build_order_facts_sql,
    build_row_sql,
    build_sums_sql,
    join_columns_sql,
)

BATCH_SIZE = 2000
_LOCK_NAME = "report sums"

UNQUEUED_ORDERS_SQL = t"""SELECT (payload->>'order_id')::integer AS id FROM outbox
    WHERE handler = 'calls.sync' AND payload->>'code' = 'order.placed' """
ALL_FACTS_SQL = build_order_facts_sql(t"orders")
ALL_SUMS_SQL = build_sums_sql(t"(SELECT 1 AS sign, * FROM counted_orders) signed")

_DEQUEUE_CHANGES_SQL = t"""
    WITH dequeued AS (
        DELETE FROM changed_orders
        WHERE id = ANY(ARRAY(SELECT id FROM changed_orders ORDER BY id LIMIT {BATCH_SIZE:literal}))
        RETURNING order_id)
    SELECT ARRAY(SELECT order_id FROM dequeued) || ARRAY(
        SELECT id FROM ({UNQUEUED_ORDERS_SQL:sql}) placed
        WHERE NOT EXISTS (SELECT FROM counted_orders WHERE order_id = placed.id OFFSET 0)
            AND (SELECT merged_into IS NULL FROM orders WHERE id = placed.id)
        LIMIT {BATCH_SIZE:literal})"""
_BATCH_FACTS_SQL = build_order_facts_sql(t"batch")
_INCREMENTS_SQL = join_columns_sql(
    t"{name:identifier} = stored.{name:identifier} + excluded.{name:identifier}" for name in MEASURES
)


@asynccontextmanager
async def open_report_snapshot(pool: ConnectionPool) -> AsyncIterator[Transaction]:
    """Apply the pending changes, then open a read-only transaction with a single snapshot."""
    async with pool.acquire() as db:
        await update_aggregates(db)
        async with db.begin() as transaction:
            await transaction.execute(t"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield transaction


async def update_aggregates(db: Connection) -> None:
    """Apply every change committed before this call, in one transaction per batch."""
    while True:
        async with db.begin() as transaction:
            await acquire_advisory_lock(transaction, _LOCK_NAME)
            order_ids = await transaction.fetch_value(list[int], _DEQUEUE_CHANGES_SQL)
            if order_ids:
                await _recount_orders(transaction, order_ids)
        if len(order_ids) < BATCH_SIZE:
            return


async def rebuild_aggregates(db: Connection) -> None:
    """Recompute from the orders: after a load with the triggers disabled, or if `naqd check` reports a mismatch."""
    async with db.begin() as transaction:
        await acquire_advisory_lock(transaction, _LOCK_NAME)
        await transaction.execute(t"SET LOCAL work_mem = '256MB'")
        # TRUNCATE is not MVCC-safe: a concurrent backup would read empty tables.
        await transaction.execute(t"DELETE FROM changed_orders")
        await transaction.execute(t"DELETE FROM counted_orders")
        await transaction.execute(t"DELETE FROM report_sums")
        await transaction.execute(t"INSERT INTO counted_orders ({FACT_COLUMNS:identifier}) {ALL_FACTS_SQL:sql}")
        await transaction.execute(
            t"INSERT INTO report_sums ({SUM_COLUMNS:identifier}) {ALL_SUMS_SQL:sql} ORDER BY 1, 2, 3, 4"
        )
        await transaction.execute(t"ANALYZE counted_orders, report_sums")


async def _recount_orders(db: Transaction, order_ids: list[int]) -> None:
    """Replace the stored facts of `order_ids`, and add the difference to the sums. Requires the advisory lock."""
    await db.execute(
        t"""WITH batch AS NOT MATERIALIZED (SELECT * FROM orders WHERE id = ANY({order_ids})),
                fresh AS MATERIALIZED ({_BATCH_FACTS_SQL:sql}),
                stale AS MATERIALIZED (
                    SELECT {FACT_COLUMNS:identifier} FROM counted_orders WHERE order_id = ANY({order_ids})),
                added AS (TABLE fresh EXCEPT TABLE stale),
                signed AS (SELECT 1 AS sign, * FROM added
                           UNION ALL SELECT -1, * FROM (TABLE stale EXCEPT TABLE fresh) removed),
                deleted AS (DELETE FROM counted_orders
                            WHERE order_id = ANY(ARRAY(SELECT order_id FROM stale EXCEPT SELECT order_id FROM fresh))),
                upserted AS (
                    INSERT INTO counted_orders ({FACT_COLUMNS:identifier}) TABLE added ON CONFLICT (order_id) DO UPDATE
                    SET ({FACT_COLUMNS:identifier}) = {build_row_sql("excluded", FACT_COLUMNS):sql})
            INSERT INTO report_sums AS stored ({SUM_COLUMNS:identifier}) {build_sums_sql(t"signed"):sql}
            ON CONFLICT (dimension, days, day, key) DO UPDATE SET {_INCREMENTS_SQL:sql}"""
    )
