"""`naqd demo`: serve the sample shop."""

import click

from admin.cli.commands.serve import format_urls, host_option, port_option
from admin.cli.sample import ensure_sample_shop
from admin.processes.serve import run_server
from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.core.config import Config
from shop.staff import members

OWNER_NAME = "owner"


@click.command("demo")
@host_option
@port_option
@click.pass_obj
def command(config: Config, host: str, port: int) -> None:
    """Serve a sample shop, kept apart from real data."""
    if "log_level" not in config.model_fields_set:  # request logs would scroll the password off screen
        config = config.model_copy(update={"log_level": "warning"})
    run_server(config, host=host, port=port, processes=1, with_worker=True, build_banner=_prepare_demo)


async def _prepare_demo(context: AppContext) -> str:
    await ensure_sample_shop(context)
    return "\n".join(
        [
            "The sample shop is ready. Ctrl-C stops it.\n",
            *format_urls(context),
            f"\nSign in to the console as: {OWNER_NAME}",
            f"Password: {await _reset_owner_password(context)}",
        ]
    )


async def _reset_owner_password(context: AppContext) -> str:
    """Generate a new password at each start, because only its hash is stored."""
    async with context.pool.begin() as db:
        if owner := await members.find_member_by_name(db, OWNER_NAME):
            return await members.reset_password(db, SYSTEM, owner.id)
        return (await members.add_member(db, SYSTEM, OWNER_NAME, "owner"))[1]
