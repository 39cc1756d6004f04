"""Restores a backup file into an empty database."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from string.templatelib import Template
from typing import IO
from zipfile import ZipFile

from asyncpg import LockNotAvailableError

from shop.core.config import Config
from shop.core.errors import DomainError, InvalidArgumentError, ServiceUnavailableError
from shop.core.private_files import create_private_directory
from shop.db.connection import Connection, Row, Transaction
from shop.db.pool import ConnectionPool
from shop.i18n import LazyText
from shop.ops.backup import introspection
from shop.ops.backup.archive import MEDIA_DIRECTORY, Manifest, get_table_member_name
from shop.ops.backup.status import clear_last_success

_MAX_LOCK_ATTEMPTS = 600
_LOCK_RETRY_SECONDS = 0.05


class _ForeignKey(Row):
    table_name: str
    name: str
    definition: str


async def restore_backup(
    config: Config, file: IO[bytes], manifest: Manifest, migrate: Callable[[str], None]
) -> list[str]:
    """Load `file` into a migrated, empty database. `migrate` upgrades the schema to a revision or to "head".

    Return the skipped tables: those in the backup that Naqd's schema lacks.
    """
    async with ConnectionPool.open(config.database_url) as pool, pool.begin() as db:
        await _lock_if_empty(db)
        is_older = manifest.revision != await introspection.get_schema_revision(db)
        if is_older:
            await recreate_schema(db, await db.fetch_value(str, t"SELECT current_schema()"))
    if is_older:
        await asyncio.to_thread(migrate, manifest.revision)
    with ZipFile(file) as archive:
        await asyncio.to_thread(_extract_media, archive, config)
        async with ConnectionPool.open(config.database_url) as pool:
            async with pool.begin() as db:
                await _lock_if_empty(db)
                skipped_tables = await _load_tables(db, archive, manifest)
                await clear_last_success(db)
            async with pool.acquire() as db:
                await _terminate_other_connections(db)
    await asyncio.to_thread(migrate, "head")
    return skipped_tables


async def recreate_schema(db: Transaction, schema: str) -> None:
    await db.execute(t"DROP SCHEMA {schema:identifier} CASCADE")
    await db.execute(t"CREATE SCHEMA {schema:identifier}")


async def _lock_if_empty(db: Transaction) -> None:
    """Lock all tables. Emptiness is also checked before locking, so that a mistaken restore blocks no live shop."""
    tables: list[str] = list(await introspection.list_stored_columns(db))
    await _require_empty_database(db)
    await _lock_tables(db, tables)
    await _require_empty_database(db)


async def _lock_tables(db: Transaction, tables: list[str]) -> None:
    """Lock all `tables` or none: waiting for one while holding others could deadlock with a running worker."""
    for remaining_attempts in reversed(range(_MAX_LOCK_ATTEMPTS)):
        try:
            async with db.begin() as transaction:
                await transaction.execute(t"LOCK TABLE {tuple(tables):identifier} NOWAIT")
            return
        except ServiceUnavailableError as error:
            if not (remaining_attempts and isinstance(error.__cause__, LockNotAvailableError)):
                raise
        await asyncio.sleep(_LOCK_RETRY_SECONDS)


async def _require_empty_database(db: Connection) -> None:
    if tables := await introspection.find_tables_with_data(db):
        message = LazyText(
            "This shop already has data ({tables}). Restore into a new data directory or an empty database.",
            tables=", ".join(tables[:5]) + ", …" * (len(tables) > 5),
        )
        raise DomainError("conflict", message)


def _extract_media(archive: ZipFile, config: Config) -> None:
    """The media include uploaded spreadsheets, so each file and directory is private."""
    create_private_directory(config.media_dir)
    for member in archive.infolist():
        if member.filename.startswith(f"{MEDIA_DIRECTORY}/") and not member.is_dir():
            path = Path(archive.extract(member, config.media_dir.parent))
            path.chmod(0o600)
            if path.parent != config.media_dir:
                path.parent.chmod(0o700)


async def _load_tables(db: Transaction, archive: ZipFile, manifest: Manifest) -> list[str]:
    """Copy the rows verbatim: triggers are disabled, and foreign keys are validated once, at the end."""
    columns_by_table = await introspection.list_stored_columns(db)
    known_tables = {table: metadata for table, metadata in manifest.tables.items() if table in columns_by_table}
    for table, metadata in known_tables.items():
        if set(metadata.columns) != set(columns_by_table[table]):
            raise InvalidArgumentError(
                LazyText("The backup's table {table} does not fit this version of Naqd.", table=table)
            )
    foreign_keys: list[_ForeignKey] = await db.fetch_all(
        _ForeignKey,
        t"""SELECT relname AS table_name, conname AS name, pg_get_constraintdef(pg_constraint.oid) AS definition
            FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
            WHERE contype = 'f' AND connamespace = current_schema()::regnamespace""",
    )
    for key in foreign_keys:
        await db.execute(t"ALTER TABLE {key.table_name:identifier} DROP CONSTRAINT {key.name:identifier}")
    for table, metadata in known_tables.items():
        await db.execute(t"ALTER TABLE {table:identifier} DISABLE TRIGGER USER")
        await db.execute(t"TRUNCATE {table:identifier}")
        with archive.open(get_table_member_name(table)) as member:
            await db.raw.copy_to_table(table, columns=metadata.columns, source=member)
        await db.execute(t"ALTER TABLE {table:identifier} ENABLE TRIGGER USER")
        await db.execute(t"ANALYZE {table:identifier}")
    for key in foreign_keys:
        definition = Template(key.definition)  # trusted: PostgreSQL generated it
        await db.execute(
            t"ALTER TABLE {key.table_name:identifier} ADD CONSTRAINT {key.name:identifier} {definition:sql}"
        )
    for sequence, last_value in manifest.sequences.items():
        await db.execute(t"SELECT setval(to_regclass(quote_ident({sequence})), {last_value})")
    return sorted(manifest.tables.keys() - known_tables.keys())


async def _terminate_other_connections(db: Connection) -> None:
    """Make running processes reload their caches, which they do on reconnecting."""
    await db.execute(
        t"""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
           WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()"""
    )
