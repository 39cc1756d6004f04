"""`naqd migrate`: upgrade the database schema."""

import click

from admin.processes.bootstrap import open_migrated_database
from shop.core.config import Config


@click.command("migrate")
@click.pass_obj
def command(config: Config) -> None:
    """Bring the database to this version's schema."""
    with open_migrated_database(config):
        click.echo("The database is up to date.")
