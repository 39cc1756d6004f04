"""`naqd restore`: load a backup archive into an empty database."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import click

from admin.processes.bootstrap import open_migrated_database
from migrations.apply import list_revisions, migrate_database
from shop.context import open_context
from shop.core import clock
from shop.core.config import Config
from shop.notifications.webhooks import find_unreadable_webhooks
from shop.ops.backup.archive import compute_key_fingerprint, verify_archive
from shop.ops.backup.restore import restore_backup


@click.command("restore")
@click.argument("file", type=click.File("rb"))
@click.pass_obj
def command(config: Config, file: IO[bytes]) -> None:
    """Fill an empty shop from a backup ("-": standard input), of this version or an earlier one."""
    with _ensure_seekable(file) as backup:
        manifest = verify_archive(backup)
        if manifest.revision not in list_revisions():
            raise click.ClickException("This backup was made by a newer Naqd. Upgrade Naqd to restore it.")
        with open_migrated_database(config) as config:
            try:
                skipped_tables = asyncio.run(
                    restore_backup(config, backup, manifest, partial(migrate_database, config.database_url))
                )
            except OSError as error:
                raise click.ClickException(f"Cannot fill {config.media_dir} ({error.strerror}).") from error
            unreadable_credentials = asyncio.run(_list_unreadable_credentials(config))
    click.echo(
        f"Restored {manifest.description}, as of {clock.to_local_time(manifest.made_at):%Y-%m-%d %H:%M} in Tashkent."
    )
    if skipped_tables:
        click.echo(f"Left out, as they are not Naqd's tables: {', '.join(skipped_tables)}.", err=True)
    if manifest.secret_key_mark != compute_key_fingerprint(config.secret_key):
        click.echo("NAQD_SECRET_KEY is not what it was, so links given out earlier will not open.", err=True)
    if unreadable_credentials:
        click.echo(
            f"Cannot decrypt: {', '.join(unreadable_credentials)}. Everything else is restored. "
            f"Copy the original {config.credentials_key_file.name} to {config.data_dir}, "
            "or enter them again in the console under Integrations. Their messages wait until then.",
            err=True,
        )


async def _list_unreadable_credentials(config: Config) -> list[str]:
    """`open_context` also encrypts the plaintext credentials of a schema 0004 backup."""
    async with open_context(config) as context, context.pool.acquire() as db:
        webhooks = await find_unreadable_webhooks(db, context.cipher)
    return [*sorted(context.unreadable_settings), *(f"the webhook to {webhook.url}" for webhook in webhooks)]


@contextmanager
def _ensure_seekable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Copy a pipe to a temporary file, because a ZIP archive is read from its end."""
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        yield copy
