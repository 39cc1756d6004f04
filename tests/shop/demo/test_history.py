from datetime import date, time, timedelta

import pytest

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.core.phones import parse_mobile
from shop.demo import history
from shop.demo.catalog import read_sample_rows
from shop.importing.importer import import_rows
from shop.ops.consistency import run_consistency_checks
from shop.orders.clients import get_daily_ai_quota
from shop.orders.statuses import CHANNEL_NAMES, STATUS_NAMES
from tests.support.sql import query_rows, query_value


async def test_history_is_complete_and_consistent_outside_calling_hours(context, db):
    now = clock.combine_local_datetime(date(2027, 3, 22), time(5))
    async with db.begin():
        with clock.freeze_time(now - history.HISTORY_DURATION):
            await import_rows(db, SYSTEM, read_sample_rows())
            await history.simulate_history(db, context.settings, now)

    async def query_distinct(sql, *args):
        return {row[0] for row in await query_rows(db, sql, *args)}

    assert await run_consistency_checks(context.pool) == []
    assert await query_distinct("SELECT status FROM orders") == set(STATUS_NAMES)
    assert await query_distinct("SELECT channel FROM orders") == set(CHANNEL_NAMES)
    assert await query_distinct("SELECT state FROM shipments") >= {"out", "delivered", "partial", "refused"}
    assert await query_distinct("SELECT settlement_id IS NULL FROM shipments WHERE held > 0") == {True, False}
    assert await query_distinct("SELECT promised_at < $1 FROM call_tasks WHERE closed_at IS NULL", now) == {True, None}
    assert await query_value(db, "SELECT min(placed_at) FROM orders") < now - timedelta(days=29)
    assert await query_value(db, "SELECT max(at) FROM events") <= now

    for phone in await query_distinct("SELECT phone FROM orders"):
        with pytest.raises(DomainError):
            parse_mobile(phone)
    on_sale = dict(
        await query_rows(db, "SELECT sku, on_hand - reserved FROM stock_levels JOIN variants ON id = variant_id")
    )
    assert all(on_sale[row["sku"]] >= int(row["stock"]) for row in read_sample_rows() if row["stock"])
    assert await query_distinct("SELECT handler FROM outbox") == set()
    yesterday = clock.get_local_date(now) - timedelta(days=1)
    assert await get_daily_ai_quota(context.settings.limits, yesterday).get_usage(db) == await query_value(
        db,
        """SELECT count(*) FROM orders WHERE channel = 'ai' AND cancel_reason IS DISTINCT FROM 'fake'
           AND placed_at >= $1 AND placed_at < $1 + interval '1 day'""",
        clock.combine_local_datetime(yesterday),
    )
