"""Writes a backup file."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec

from shop.context import encrypt_stored_credentials
from shop.core import clock
from shop.core.config import Config
from shop.core.encryption import CredentialCipher
from shop.core.private_files import write_private_file
from shop.db.connection import Connection
from shop.db.pool import ConnectionPool
from shop.ops.backup import introspection
from shop.ops.backup.archive import (
    MANIFEST_NAME,
    MEDIA_DIRECTORY,
    Manifest,
    TableMetadata,
    compute_key_fingerprint,
    get_table_member_name,
)
from shop.ops.backup.disk_reserve import check_reserve

type SpaceCheck = Callable[[int], None]  # raises if that many more bytes may not be written


async def create_backup(config: Config, file: Path, *, reserve_bytes: int = 0) -> Manifest:
    """Write a backup to `file`. The tables are read from one snapshot, so the shop can keep running.

    Raise DiskReserveError before the disk's free space would fall below `reserve_bytes`.
    """
    check_space = partial(check_reserve, file.parent, reserve_bytes)
    check_space(await asyncio.to_thread(_get_directory_size, config.media_dir))
    async with ConnectionPool.open(config.database_url) as pool, pool.acquire() as db:
        await encrypt_stored_credentials(db, CredentialCipher(config))
    with (
        write_private_file(file) as output,
        ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive,
    ):
        # A dedicated pool, without a statement timeout.
        async with ConnectionPool.open(config.database_url) as pool, pool.begin() as db:
            await db.execute(t"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            created_at, revision = clock.get_now(), await introspection.get_schema_revision(db)
            tables = {
                table: await _copy_table(db, archive, table, columns, check_space)
                for table, columns in (await introspection.list_stored_columns(db)).items()
            }
            sequences = await introspection.get_sequence_values(db)
        # A file is stored before the row that references it, so all files of the snapshot exist.
        media_file_count = await _copy_media(archive, config.media_dir, check_space)
        manifest = Manifest(
            created_at, revision, tables, sequences, media_file_count, compute_key_fingerprint(config.secret_key)
        )
        archive.writestr(MANIFEST_NAME, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


async def _copy_table(
    db: Connection, archive: ZipFile, table: str, columns: list[str], check_space: SpaceCheck
) -> TableMetadata:
    write_errors: list[OSError] = []
    with archive.open(get_table_member_name(table), "w", force_zip64=True) as member:

        async def write_chunk(chunk: bytes) -> None:
            # asyncpg cancels the COPY if this raises, and the connection can then hang.
            if write_errors:
                return
            try:
                check_space(len(chunk))
                await asyncio.to_thread(member.write, chunk)
            except OSError as error:
                write_errors.append(error)

        status = await db.raw.copy_from_table(table, columns=columns, output=write_chunk)
    if write_errors:
        raise write_errors[0]
    return TableMetadata(columns, rows=int(status.removeprefix("COPY ")))


async def _copy_media(archive: ZipFile, directory: Path, check_space: SpaceCheck) -> int:
    file_count = 0
    for path in await asyncio.to_thread(_list_files, directory):
        with suppress(FileNotFoundError):  # deleted since the listing
            check_space(path.stat().st_size)
            await asyncio.to_thread(archive.write, path, f"{MEDIA_DIRECTORY}/{path.relative_to(directory)}", ZIP_STORED)
            file_count += 1
    return file_count


def _get_directory_size(directory: Path) -> int:
    total_bytes = 0
    for path in _list_files(directory):
        with suppress(FileNotFoundError):
            total_bytes += path.stat().st_size
    return total_bytes


def _list_files(directory: Path) -> list[Path]:
    return sorted(path for path in directory.rglob("*") if path.is_file())
