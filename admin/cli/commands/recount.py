"""`naqd recount`: rebuild the report aggregates."""

import click

from admin.cli.context import run_with_context
from shop.context import AppContext
from shop.core.config import Config
from shop.reports.aggregation import rebuild_aggregates


@click.command("recount")
@click.pass_obj
def command(config: Config) -> None:
    """Work out the reports' sums anew from the orders."""
    run_with_context(config, _rebuild_aggregates)
    click.echo("The reports have been counted anew.")


async def _rebuild_aggregates(context: AppContext) -> None:
    async with context.pool.acquire() as db:
        await rebuild_aggregates(db)
