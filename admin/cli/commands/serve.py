"""`naqd serve`: run the web processes and the worker."""

import click

from admin.processes.serve import run_server
from shop.context import AppContext
from shop.core.config import Config
from shop.staff.first_owner import get_setup_link

BANNER_PATHS = {"Console": "/admin", "Chat preview": "/admin/preview", "MCP endpoint": "/mcp", "How to connect": "/"}

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)


@click.command("serve")
@host_option
@port_option
@click.option("--processes", type=click.IntRange(1, 16), default=1, show_default=True, help="Web processes.")
@click.option("--no-worker", is_flag=True, help="Leave background work to `naqd worker`.")
@click.pass_obj
def command(config: Config, host: str, port: int, processes: int, no_worker: bool) -> None:
    """Migrate the database, then run the web server and the worker."""
    run_server(config, host=host, port=port, processes=processes, with_worker=not no_worker, build_banner=_build_banner)


async def _build_banner(context: AppContext) -> str:
    lines = ["Naqd is ready.\n", *format_urls(context)]
    if link := await get_setup_link(context):
        lines.append(f"\nThe shop has no owner yet. This link makes one, and works once:\n  {link}")
    return "\n".join(lines)


def format_urls(context: AppContext) -> list[str]:
    return [f"  {name:<16}{context.build_url(path)}" for name, path in BANNER_PATHS.items()]
