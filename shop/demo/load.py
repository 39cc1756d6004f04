"""Loads the sample data into an empty shop for `naqd demo`."""

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.demo import history
from shop.demo.catalog import build_rows_with_pictures, import_sample_rows
from shop.demo.settings import SETTINGS
from shop.reports.aggregation import rebuild_aggregates
from shop.settings.updates import change_settings


async def load_sample_shop(context: AppContext) -> None:
    """Do nothing if the shop has products, so that a restart preserves the user's changes."""
    async with context.pool.begin() as db:
        if await db.has_rows(t"SELECT FROM products LIMIT 1"):
            return
        await change_settings(db, SYSTEM, SETTINGS)
    await context.reload_settings()
    rows, now = await build_rows_with_pictures(context), clock.get_now()
    # One transaction: an interrupted load leaves no products, so the next run repeats it.
    async with context.pool.begin() as db:
        with clock.freeze_time(now - history.HISTORY_DURATION):
            await import_sample_rows(context, db, rows)
            await history.simulate_history(db, context.settings, now)
        await db.execute(t"ANALYZE")
        await rebuild_aggregates(db)
