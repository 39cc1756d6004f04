"""`naqd staff`: manage console accounts."""

import click

from admin.cli.context import run_with_context
from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.core.config import Config
from shop.staff import members
from shop.staff.roles import GRANTS


@click.group("staff")
def command() -> None:
    """Manage who can sign in to the console."""


@command.command("add")
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(list(GRANTS), case_sensitive=False))
@click.pass_obj
def add_member(config: Config, name: str, role: str) -> None:
    """Add a member of staff, and print their password."""

    async def insert_member(context: AppContext) -> str:
        async with context.pool.begin() as db:
            member, password = await members.add_member(db, SYSTEM, name, role)
        return f"Added {member.name} as {role}. The password is shown only now:\n{password}"

    click.echo(run_with_context(config, insert_member))


@command.command("reset-password")
@click.argument("name")
@click.pass_obj
def reset_password(config: Config, name: str) -> None:
    """Print a new password. This signs the member out and turns off their two-step sign-in."""

    async def replace_password(context: AppContext) -> str:
        async with context.pool.begin() as db:
            member = await members.find_member_by_name(db, name)
            if member is None:
                raise click.ClickException(f"Nobody is called {name}. `naqd staff list` shows the names.")
            password = await members.reset_password(db, SYSTEM, member.id)
        disabled = " (disabled: an owner must enable them first)" if member.disabled_at else ""
        return f"The new password of {member.name}{disabled}:\n{password}"

    click.echo(run_with_context(config, replace_password))


@command.command("list")
@click.pass_obj
def list_members(config: Config) -> None:
    """Print each member's name, role and state, with tabs between."""

    async def print_members(context: AppContext) -> None:
        async with context.pool.acquire() as db:
            for member in await members.list_members(db):
                click.echo(f"{member.name}\t{member.role}\t{'disabled' if member.disabled_at else 'active'}")

    run_with_context(config, print_members)
