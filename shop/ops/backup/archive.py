"""The format of a backup file."""

import zlib
from datetime import datetime
from typing import IO
from zipfile import BadZipFile, ZipFile

import msgspec

from shop.core.errors import InvalidArgumentError
from shop.core.signing import Signer
from shop.i18n import LazyText

MANIFEST_NAME = "manifest.json"
MEDIA_DIRECTORY = "media"


class TableMetadata(msgspec.Struct):
    columns: list[str]
    rows: int


class Manifest(msgspec.Struct):
    made_at: datetime
    revision: str  # of the schema
    tables: dict[str, TableMetadata]
    sequences: dict[str, int]
    media_files: int
    secret_key_mark: str

    @property
    def description(self) -> str:
        row_count = sum(table.rows for table in self.tables.values())
        return f"{row_count:,} rows of {len(self.tables)} tables and {self.media_files:,} media files"


def get_table_member_name(table: str) -> str:
    return f"tables/{table}.tsv"


def compute_key_fingerprint(secret_key: str) -> str:
    """Identify `secret_key` without revealing it. Return "" for no key: a generated one is stored in the tables."""
    return secret_key and Signer(secret_key).sign("backup", "key")


def verify_archive(file: IO[bytes]) -> Manifest:
    """Verify the checksum of every member, and return the manifest."""
    try:
        with ZipFile(file) as archive:
            manifest = msgspec.json.decode(archive.read(MANIFEST_NAME), type=Manifest)
            for table in manifest.tables:
                archive.getinfo(get_table_member_name(table))
            if archive.testzip():
                raise BadZipFile
    except (BadZipFile, KeyError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise InvalidArgumentError(LazyText("This file is not a Naqd backup, or is damaged.")) from error
    return manifest
