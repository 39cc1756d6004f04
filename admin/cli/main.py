"""The `naqd` entry point. Subcommand modules are imported lazily to keep start-up fast."""

from importlib import import_module
from typing import Any

import click
from pydantic import ValidationError

from admin.cli import commands
from admin.cli.context import run_with_context
from admin.cli.sample import build_demo_config, ensure_sample_shop
from admin.errors import StartupError
from shop.core.config import Config
from shop.core.disk import is_data_disk_full
from shop.core.errors import DomainError, OutageCause
from shop.db.outages import find_outage_cause

# Command name to its module in admin.cli.commands.
COMMAND_MODULES = {
    "api-key": "api_key",
    "backup": "backup",
    "check": "check",
    "demo": "demo",
    "export": "export",
    "import": "import_",
    "migrate": "migrate",
    "recount": "recount",
    "restore": "restore",
    "serve": "serve",
    "settings": "settings",
    "staff": "staff",
    "worker": "worker",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMAND_MODULES:
            return None
        command: click.Command = import_module(f"{commands.__name__}.{COMMAND_MODULES[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if message := _describe_failure(error, ctx.obj):
                raise click.ClickException(message) from None
            raise


def _describe_failure(error: Exception, config: Config | None) -> str | None:
    """Return one line that names the cause. Return None for a defect, or for an error that click handles."""
    if isinstance(error, click.ClickException | BrokenPipeError):
        return None
    cause = find_outage_cause(error)
    # The embedded PostgreSQL exits on a full disk, and cannot log why.
    is_server_down = cause is OutageCause.UNREACHABLE or isinstance(error, StartupError | ConnectionError)
    if is_server_down and config and not config.database_url and is_data_disk_full(config):
        return f"The command failed: the disk of {config.data_dir} is full."
    if isinstance(error, StartupError | DomainError):
        return str(error)
    if cause:
        return f"The command failed: {cause.value}."
    if isinstance(error, OSError):
        return f"The command failed: {str(error) or type(error).__name__}."
    return None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--demo", is_flag=True, help="Run the command on the sample shop.")
@click.version_option(package_name="naqd", prog_name="naqd")
@click.pass_context
def main(ctx: click.Context, demo: bool) -> None:
    """A cash-on-delivery shop that takes orders from AI chats."""
    try:
        config = Config()
    except ValidationError as error:
        details = error.errors()[0]
        reason = details["msg"].removeprefix("Value error, ")
        raise click.ClickException(f"NAQD_{str(details['loc'][0]).upper()}: {reason}.") from None
    ctx.obj = build_demo_config(config) if demo or ctx.invoked_subcommand == "demo" else config
    if demo and ctx.invoked_subcommand not in {"demo", "restore"} and not ctx.obj.data_dir.exists():
        run_with_context(ctx.obj, ensure_sample_shop)
