"""`naqd worker`: run the background worker, or check that one is running."""

from functools import partial

import click
import structlog

from admin.cli.context import run_with_context
from admin.embedded import start_servers
from admin.processes.bootstrap import validate_server_urls
from admin.processes.supervisor import Supervisor
from admin.server.logs import configure_logging
from migrations.apply import migrate_database
from shop.context import AppContext
from shop.core.config import Config
from shop.events.schedule import is_worker_running


@click.command("worker")
@click.option("--check", is_flag=True, help="Start nothing; exit 0 if a worker is running on this shop.")
@click.pass_obj
def command(config: Config, check: bool) -> None:
    """Run the background worker alone. Any number can share one shop."""
    if not check:
        _supervise_worker(config)
    elif run_with_context(config, _is_running):
        click.echo("A worker is running.")
    else:
        raise click.ClickException("No worker is running.")


async def _is_running(context: AppContext) -> bool:
    async with context.pool.acquire() as db:
        return await is_worker_running(db)


def _supervise_worker(config: Config) -> None:
    from admin.processes.worker import run_worker_process  # slow to import

    configure_logging(config.log_level)
    config = validate_server_urls(config, check_valkey=True)
    if not config.public_url:
        structlog.get_logger().warning("NAQD_PUBLIC_URL is not set, so links in messages will not open.")
    with start_servers(config) as servers:
        migrate_database(servers.config.database_url)
        supervisor = Supervisor({"worker": partial(run_worker_process, servers.config)})
        supervisor.run(on_ready=lambda: click.echo("The worker is running."), on_poll=servers.restart_dead_watchdogs)
