"""Every writer of stock against every other, on one variant.

Both writers of a pair are started while the level is locked, so each has taken its snapshot before either writes.
"""

import asyncio
from functools import partial
from itertools import combinations_with_replacement
from random import Random

import pytest

from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import record_loss, record_refusal
from shop.delivery.packing import report_missing_item
from shop.delivery.returns import receive_returned_goods
from shop.delivery.undo import undo_outcome
from shop.inventory import counts
from shop.inventory.adjustments import lock_stock_level, set_stock_level
from shop.inventory.missed import mark_found
from shop.ops.consistency import run_consistency_checks
from shop.orders.editing.merging import merge_orders, unmerge_orders
from shop.orders.editing.reopening import reopen_order
from shop.orders.models import RequestedItem
from shop.orders.transitions import lock_order
from tests.support.calls import apply_edit
from tests.support.factories import add_order, add_product, generate_phone, get_stock
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql, query_value
from tests.support.stock import cancel_order_by_id, get_variant_id, set_stock
from tests.support.waiting import wait_until


class WriterFactory:
    """Each `prepare_*` method creates the preconditions of one writer and returns that writer."""

    def __init__(self, context, sku, variant_id, courier_id):
        self.context, self.sku, self.variant_id, self.courier_id = context, sku, variant_id, courier_id

    async def prepare_placement(self):
        return partial(add_order, self.context, self.sku)

    async def prepare_cancellation(self):
        return partial(cancel_order_by_id, self.context, await add_order(self.context, self.sku))

    async def prepare_edit(self):
        order_id = await add_order(self.context, self.sku)
        return partial(apply_edit, self.context, SYSTEM, order_id, items=[RequestedItem(self.sku, self.sku, 2)])

    async def prepare_reopening(self):
        await cancel_order_by_id(self.context, order_id := await add_order(self.context, self.sku))
        return partial(self._run_with_settings, reopen_order, order_id)

    async def prepare_merge(self):
        phone = generate_phone()
        target_id, source_id = [await add_order(self.context, sku, phone=phone) for sku in ("strap", self.sku)]
        return partial(self._run_with_settings, merge_orders, target_id, {source_id: None})

    async def prepare_unmerge(self):
        run_merge = await self.prepare_merge()
        merge, target_id = await run_merge(), run_merge.args[1]

        async def run_unmerge(db, settings, actor):
            await unmerge_orders(db, settings, actor, await lock_order(db, target_id), merge, "en")

        return partial(self._run_with_settings, run_unmerge)

    async def prepare_dispatch(self):
        order_id = await add_confirmed_order(self.context, self.sku)
        return partial(run_in_transaction, self.context, dispatch_orders, self.courier_id, {order_id: None})

    async def prepare_check_in(self):
        order_id = await add_dispatched_order(self.context, self.courier_id, self.sku)
        await run_on_locked_parcel(self.context, order_id, record_refusal, "other")
        return partial(run_on_locked_parcel, self.context, order_id, receive_returned_goods)

    async def prepare_loss(self):
        order_id = await add_dispatched_order(self.context, self.courier_id, self.sku)
        return partial(run_on_locked_parcel, self.context, order_id, record_loss)

    async def prepare_loss_undo(self):
        run_loss = await self.prepare_loss()
        await run_loss()
        return partial(run_on_locked_parcel, self.context, run_loss.args[1], undo_outcome)

    async def prepare_missing_report(self):
        order_id = await add_confirmed_order(self.context, self.sku)
        return partial(run_in_transaction, self.context, report_missing_item, order_id, self.sku)

    async def prepare_found_report(self):
        return partial(run_in_transaction, self.context, mark_found, self.variant_id)

    async def prepare_receipt(self):
        async def receive_unit(db, actor):
            level = await lock_stock_level(db, self.variant_id)
            await set_stock_level(db, actor, level, level.on_hand + 1, "receipt", field="units")

        return partial(run_in_transaction, self.context, receive_unit)

    async def prepare_zero_correction(self):
        return partial(set_stock, self.context, self.sku, 0)

    async def prepare_zero_import(self):
        return partial(run_in_transaction, self.context, counts.set_counts, {self.variant_id: 0})

    async def prepare_zero_pending_count(self):
        async def commit_and_finish():
            async with self.context.pool.acquire() as db:
                sql = "INSERT INTO pending_counts (variant_id, on_hand, actor_kind) VALUES ($1, 0, 'system')"
                await execute_sql(db, sql, self.variant_id)
            await counts.apply_pending_counts(self.context.pool)

        return commit_and_finish

    async def _run_with_settings(self, use_case, *arguments):
        async with self.context.pool.begin() as db:
            return await use_case(db, self.context.settings, SYSTEM, *arguments)


WRITER_NAMES = [name.removeprefix("prepare_") for name in vars(WriterFactory) if name.startswith("prepare_")]
RESERVING_WRITERS = {"placement", "edit", "reopening"}
ADDING_WRITERS = {"check_in", "receipt"}


async def run_writer(writer):
    """Return whether `writer` succeeded. Any failure except `out_of_stock` propagates."""
    try:
        await writer()
    except DomainError as error:
        if error.code != "out_of_stock":
            raise
        return False
    return True


async def run_race(context, db, variant_id, writers):
    tasks = []

    async def are_all_blocked_or_done():
        blocked_count = await query_value(
            db,
            """SELECT count(*) FROM pg_stat_activity
               WHERE datname = current_database() AND wait_event_type = 'Lock'""",
        )
        return blocked_count + sum(task.done() for task in tasks) >= len(tasks)

    async with context.pool.begin() as blocker:
        await execute_sql(blocker, "SELECT FROM stock_levels WHERE variant_id = $1 FOR NO KEY UPDATE", variant_id)
        for writer in writers:
            tasks.append(asyncio.create_task(run_writer(writer)))
            await wait_until(are_all_blocked_or_done)
    return await asyncio.gather(*tasks)


async def prepare_race(context, db, courier_id, names, available):
    sku = "-".join(names)
    await add_product(context, sku)
    factory = WriterFactory(context, sku, await get_variant_id(db, sku), courier_id)
    writers = [await getattr(factory, f"prepare_{name}")() for name in names]
    _, reserved = await get_stock(db, sku)
    await set_stock(context, sku, max(reserved + available, 0))
    return factory, writers


@pytest.mark.parametrize("count_writer", ["zero_import", "zero_pending_count", "zero_correction"])
async def test_a_zero_count_queued_behind_a_cancellation_is_stored(context, db, count_writer):
    factory, writers = await prepare_race(context, db, None, ["cancellation", count_writer], available=2)
    assert await run_race(context, db, factory.variant_id, writers) == [True, True]
    assert await get_stock(db, factory.sku) == (0, 0)


async def test_every_pair_of_stock_writers_is_serializable(context, db):
    random, courier_id = Random(1), await create_courier(context)
    await add_product(context, "strap", stock=None)
    for pair in combinations_with_replacement(WRITER_NAMES, 2):
        names, available = random.sample(pair, 2), random.choice([-1, 0, 1, 1])
        factory, writers = await prepare_race(context, db, courier_id, names, available)
        initial_on_hand, initial_reserved = await get_stock(db, factory.sku)
        results = await run_race(context, db, factory.variant_id, writers)
        on_hand, _ = await get_stock(db, factory.sku)

        succeeded = [name for name, result in zip(names, results, strict=True) if result]
        assert set(names) - set(succeeded) <= RESERVING_WRITERS, names
        added_count = sum(name in ADDING_WRITERS for name in names)
        sellable_count = initial_on_hand - initial_reserved + added_count + names.count("cancellation")
        assert sum(name in RESERVING_WRITERS for name in succeeded) <= max(sellable_count, 0), names
        if any(name.startswith("zero_") for name in names):
            assert on_hand <= added_count, names
        else:
            assert on_hand == max(initial_on_hand + added_count - names.count("dispatch"), 0) or (
                initial_on_hand == 0 and on_hand == added_count  # the dispatch ran first and was rejected
            ), names
    assert await run_consistency_checks(context.pool) == []
