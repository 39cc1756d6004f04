from datetime import timedelta

from shop.core import clock
from shop.order_queries import change_cursor
from shop.order_queries.change_cursor import list_changes_after
from tests.support.calls import record_call
from tests.support.factories import add_order


async def test_a_reader_on_a_machine_whose_clock_is_behind_misses_nothing(context, db, operator):
    order = await add_order(context)
    with clock.freeze_time(clock.get_now() + timedelta(seconds=30)):
        changes = await list_changes_after(db, 0, 10)
    await record_call(context, operator, order, "confirmed")
    assert (await list_changes_after(db, changes.position, 10)).order_ids == [order]


async def test_reader_gets_its_page_despite_a_concurrent_reader(context, db, operator, monkeypatch):
    order, has_unassigned_positions = await add_order(context), change_cursor._has_unassigned_positions

    async def run_with_concurrent_reader(reader_db):
        monkeypatch.undo()
        async with context.pool.acquire() as other_db:
            await list_changes_after(other_db, 0, 10)
        return await has_unassigned_positions(reader_db)

    monkeypatch.setattr(change_cursor, "_has_unassigned_positions", run_with_concurrent_reader)
    assert (await list_changes_after(db, 0, 10)).order_ids == [order]
