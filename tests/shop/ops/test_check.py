import pytest

from shop.ops.consistency import run_consistency_checks
from tests.support.factories import add_order, add_product
from tests.support.jobs import run_jobs
from tests.support.sql import execute_sql


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("UPDATE stock_levels SET on_hand = 9", "its ledger says 10"),
        ("UPDATE stock_levels SET reserved = 0", "0 reserved"),
        ("DELETE FROM stock_levels", "watch has None on hand"),
        ("UPDATE orders SET status = 'cancelled'", "should have 0 of watch reserved"),
        ("UPDATE order_lines SET price = 1", "add up to 1"),
        ("DELETE FROM call_tasks", "no call task"),
        ("UPDATE orders SET status = 'confirmed'", "still has an open call task"),
        ("DELETE FROM events", "no event"),
    ],
)
async def test_checks_detect_corruption_of_a_consistent_shop(context, db, damage, finding):
    await add_product(context)
    await add_order(context)
    assert await run_consistency_checks(context.pool) == []
    await run_jobs(context)
    assert await run_consistency_checks(context.pool) == []
    await execute_sql(db, damage)
    assert finding in "\n".join(await run_consistency_checks(context.pool))
