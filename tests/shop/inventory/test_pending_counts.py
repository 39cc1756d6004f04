"""A committed count is effective before it is applied to its level. No worker runs in these tests."""

import asyncio
import signal

import pytest

from migrations.apply import migrate_database
from shop.context import open_context
from shop.core.actor import SYSTEM
from shop.core.errors import ConcurrentUpdateError, DomainError
from shop.db.pool import ConnectionPool
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import record_refusal
from shop.delivery.packing import report_missing_item
from shop.delivery.returns import receive_returned_goods
from shop.events.outbox import build_job_statement
from shop.inventory import counts
from shop.inventory.reservations import build_reservation_statements
from shop.inventory.shortages import count_shortages
from shop.ops.consistency import run_consistency_checks
from shop.orders.models import RequestedItem
from tests.support.calls import add_operator, apply_edit
from tests.support.databases import clone_database
from tests.support.factories import add_order, add_product, get_stock
from tests.support.importing import export_catalog, import_text
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.processes import start_command
from tests.support.sql import execute_sql
from tests.support.stock import get_variant_id, set_stock
from tests.support.waiting import wait_for_lock_waiter


@pytest.fixture
async def commit_pending_count(context, db, monkeypatch):
    await add_product(context, stock=5)
    variant_id = await get_variant_id(db, "watch")
    monkeypatch.setattr(counts, "COUNT_BATCH_SIZE", 0)
    yield lambda on_hand: run_in_transaction(context, counts.set_counts, {variant_id: on_hand})
    assert await run_consistency_checks(context.pool) == []


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGKILL])
async def test_an_import_interrupted_after_its_commit_has_replaced_every_count(
    context, db, config, tmp_path, stop_signal
):
    skus = [f"S{index}" for index in range(counts.COUNT_BATCH_SIZE * 2 + 1)]
    await import_text(context, "sku,name_uz,price,stock\n" + "".join(f"{sku},Choy,9000,5\n" for sku in skus))
    await add_order(context, (skus[-2], None, 3))
    csv_path = tmp_path / "counts.csv"
    csv_path.write_text("sku,price,stock\n" + "".join(f"{sku},9500,0\n" for sku in skus))

    # The row lock suspends the command after its commit, while it applies the second batch.
    async with context.pool.begin() as blocker:
        await counts.lock_levels(blocker, [await get_variant_id(db, skus[counts.COUNT_BATCH_SIZE])])
        async with start_command(config, "import", csv_path) as command:
            await wait_for_lock_waiter(db)
            await command.stop(stop_signal)

    assert await get_stock(db, skus[-1]) == (5, 0)
    exported = (await export_catalog(context)).values()
    assert {(line["price"], line["stock"], line["available"]) for line in exported} == {(9500, 0, 0)}
    with pytest.raises(DomainError, match="sold out"):
        await add_order(context, skus[-1])
    assert (await count_shortages(db), await run_consistency_checks(context.pool)) == (1, [])

    await run_jobs(context)
    assert [await get_stock(db, sku) for sku in skus[-2:]] == [(0, 3), (0, 0)]
    assert await run_consistency_checks(context.pool) == []


async def test_an_order_quoted_before_the_commit_fails_its_guard(db, commit_pending_count):
    await commit_pending_count(0)
    with pytest.raises(ConcurrentUpdateError):
        await db.execute_atomically(
            *build_reservation_statements(
                SYSTEM, 1, current_units={}, target_units={await get_variant_id(db, "watch"): 1}
            )
        )


@pytest.mark.parametrize("on_hand", [2, None])
async def test_the_latest_pending_count_is_sellable(context, db, commit_pending_count, on_hand):
    await set_stock(context, "watch", 0)
    await commit_pending_count(1)
    await commit_pending_count(on_hand)
    await add_order(context, ("watch", None, 2))
    await counts.apply_pending_counts(context.pool)
    assert await get_stock(db, "watch") == (on_hand, 2)


async def test_an_order_waiting_for_the_lock_ignores_a_superseded_count(context, db, commit_pending_count):
    await commit_pending_count(9)
    async with context.pool.begin() as correction:
        variant_id = await get_variant_id(db, "watch")
        await counts.set_counts(correction, SYSTEM, {variant_id: 0})
        await counts.lock_levels(correction, [variant_id])
        placement = asyncio.create_task(add_order(context))
        await wait_for_lock_waiter(db)
    with pytest.raises(DomainError, match="sold out"):
        await placement


async def test_a_pending_count_does_not_overwrite_later_changes(context, db, commit_pending_count):
    courier_id = await create_courier(context)

    async def apply_counts_and_get_stock():
        await counts.apply_pending_counts(context.pool)
        return await get_stock(db, "watch")

    await commit_pending_count(8)
    order_id = await add_dispatched_order(context, courier_id)
    assert await apply_counts_and_get_stock() == (7, 0)

    await commit_pending_count(3)
    await run_on_locked_parcel(context, order_id, record_refusal, "other")
    await run_on_locked_parcel(context, order_id, receive_returned_goods)
    assert await apply_counts_and_get_stock() == (4, 0)

    await commit_pending_count(9)
    await set_stock(context, "watch", 2)
    assert await apply_counts_and_get_stock() == (2, 0)

    await commit_pending_count(6)
    await run_in_transaction(context, report_missing_item, await add_confirmed_order(context), "watch")
    assert await apply_counts_and_get_stock() == (6, 1)
    assert (await export_catalog(context))["watch"]["available"] == 0


async def test_edits_and_dispatch_are_checked_against_a_pending_count(context, db, commit_pending_count):
    order_id = await add_confirmed_order(context)
    await commit_pending_count(0)
    with pytest.raises(DomainError, match="left of Watch"):
        await apply_edit(context, await add_operator(db), order_id, items=[RequestedItem("watch", "watch", 2)])
    assert (
        await run_in_transaction(context, dispatch_orders, await create_courier(context), {order_id: None})
    ).done == []


async def test_check_reports_pending_counts_without_a_job(context, db, commit_pending_count):
    await commit_pending_count(0)
    await execute_sql(db, "DELETE FROM outbox")
    assert "no job exists" in str(await run_consistency_checks(context.pool))
    await counts.apply_pending_counts(context.pool)


async def test_counts_pending_at_schema_0004_are_applied_after_the_migration(servers, config):
    async with clone_database(servers, "template0") as url:
        await asyncio.to_thread(migrate_database, url, "0004")
        async with ConnectionPool.open(url) as pool, pool.acquire() as db:
            await execute_sql(
                db,
                """INSERT INTO products (code, names, created_at) VALUES ('watch', '{"uz": "Soat"}', now());
                   INSERT INTO variants (product_id, sku, price, position) VALUES (1, 'watch', 9000, 0);
                   INSERT INTO stock_levels (variant_id, on_hand) VALUES (1, 5);
                   INSERT INTO pending_counts VALUES (1, 0, 'system', NULL)""",
            )
            await db.execute_atomically(build_job_statement("inventory.finish_counts"))
        await asyncio.to_thread(migrate_database, url)
        async with open_context(config.model_copy(update={"database_url": url})) as context:
            assert (await export_catalog(context))["watch"]["available"] == 0
            await run_jobs(context)
            async with context.pool.acquire() as db:
                assert await get_stock(db, "watch") == (0, 0)
