"""`naqd api-key`: create, list and revoke API keys."""

import click

from admin.cli.context import run_with_context
from shop.api_access.keys import SCOPES, create_api_key, list_api_keys, revoke_api_key
from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.core.config import Config


@click.group("api-key")
def command() -> None:
    """Manage the keys that let a website or an accounting program use the API."""


@command.command("create")
@click.argument("name")
@click.option("--scope", "scopes", multiple=True, type=click.Choice(list(SCOPES)), help="May repeat. Default: all.")
@click.pass_obj
def create_key(config: Config, name: str, scopes: tuple[str, ...]) -> None:
    """Create a key, and print it."""

    async def insert_key(context: AppContext) -> str:
        async with context.pool.begin() as db:
            return await create_api_key(db, SYSTEM, name, scopes or SCOPES)

    key = run_with_context(config, insert_key)
    click.echo(f"Created a key with {', '.join(scopes or SCOPES)}. It is shown only now:\n{key}")


@command.command("list")
@click.pass_obj
def list_keys(config: Config) -> None:
    """Print each key's number, name, ending and scopes, with tabs between."""

    async def print_keys(context: AppContext) -> None:
        async with context.pool.acquire() as db:
            for key in await list_api_keys(db):
                scopes = "revoked" if key.revoked_at else ",".join(key.scopes)
                click.echo(f"{key.id}\t{key.name}\t…{key.ending}\t{scopes}")

    run_with_context(config, print_keys)


@command.command("revoke")
@click.argument("number", type=int)
@click.pass_obj
def revoke_key(config: Config, number: int) -> None:
    """Stop a key from working. `list` shows the numbers."""

    async def revoke_by_id(context: AppContext) -> None:
        async with context.pool.begin() as db:
            await revoke_api_key(db, SYSTEM, number)

    run_with_context(config, revoke_by_id)
    click.echo(f"Revoked key {number}.")
