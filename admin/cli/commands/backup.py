"""`naqd backup`: write a backup archive to a file or to standard output."""

import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

import click

from admin.processes.bootstrap import open_migrated_database
from shop.core.config import Config
from shop.core.private_files import is_stream
from shop.ops.backup.archive import Manifest
from shop.ops.backup.create import create_backup


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.pass_obj
def command(config: Config, file: Path) -> None:
    """Save the whole shop, pictures included, as one ZIP file ("-": standard output). It may be running."""
    is_piped = str(file) == "-"
    if is_piped and sys.stdout.isatty():
        raise click.ClickException("A backup is not text: send it to a file, with no terminal attached.")
    if not is_piped and is_stream(file):
        raise click.ClickException(f"{file} is not an ordinary file; name one to save the backup as.")
    with open_migrated_database(config) as config:
        try:
            manifest = _stream_backup(config) if is_piped else asyncio.run(create_backup(config, file))
        except OSError as error:
            raise click.ClickException(f"Cannot write {file} ({error.strerror}).") from error
    click.echo(f"Saved {manifest.description}.", err=is_piped)
    if config.credentials_key_file.exists():
        click.echo(
            f"Keep {config.credentials_key_file} separately: it is not in the backup, "
            "and it decrypts the gateways' passwords and tokens.",
            err=True,
        )
    if config.secret_key:
        click.echo("Keep NAQD_SECRET_KEY too: it is not in the backup, and links depend on it.", err=True)


def _stream_backup(config: Config) -> Manifest:
    """Write to a temporary file first, so that a slow reader does not hold the database snapshot open."""
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "backup.zip")
        manifest = asyncio.run(create_backup(config, file))
        with file.open("rb") as backup:
            shutil.copyfileobj(backup, sys.stdout.buffer)
    return manifest
