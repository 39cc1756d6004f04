"""Test orders, placed with `reviewer.phone`. They have their own table and no side effects."""

from datetime import timedelta
from itertools import pairwise
from string.templatelib import Template

from shop.core import clock
from shop.core.errors import ConcurrentUpdateError
from shop.db.connection import Connection
from shop.db.statements import Statement, build_insert
from shop.orders.models import Quote
from shop.orders.numbers import FIRST_TEST_ORDER_ID
from shop.orders.statuses import HAPPY_PATH, OrderStatus

STATUS_INTERVAL = timedelta(minutes=1)
MAX_TEST_ORDERS = 1000
RETENTION_PERIOD = timedelta(days=30)


def build_test_order_insert(order_id: int, quote: Quote, confirmed_via: str) -> Statement:
    now = clock.get_now()
    return build_insert(
        "test_orders",
        id=order_id,
        status="received",
        confirmed_via=confirmed_via,
        summary=quote,
        reached={"received": now},
        placed_at=now,
    ).raise_on_conflict(ConcurrentUpdateError())


async def cancel_test_order(db: Connection, order_id: int) -> None:
    await db.execute(t"{_build_transition_sql('received', 'cancelled'):sql} AND id = {order_id}")


async def advance_test_orders(db: Connection) -> None:
    """Advance each test order by one status per STATUS_INTERVAL."""
    for step_count, (status, next_status) in enumerate(pairwise(HAPPY_PATH), 1):
        cutoff = clock.get_now() - STATUS_INTERVAL * step_count
        await db.execute(t"{_build_transition_sql(status, next_status):sql} AND placed_at <= {cutoff}")


async def prune_test_orders(db: Connection) -> None:
    await db.execute(
        t"""WITH pruned AS (
                DELETE FROM test_orders WHERE placed_at < {clock.get_now() - RETENTION_PERIOD}
                    OR id IN (SELECT id FROM test_orders ORDER BY placed_at DESC OFFSET {MAX_TEST_ORDERS})
                RETURNING id)
            DELETE FROM checkouts
            WHERE order_id >= {FIRST_TEST_ORDER_ID:literal} AND order_id IN (SELECT id FROM pruned)"""
    )


def _build_transition_sql(status: OrderStatus, next_status: OrderStatus) -> Template:
    reached = {next_status: clock.get_now()}
    return t"UPDATE test_orders SET status = {next_status}, reached = reached || {reached} WHERE status = {status}"
