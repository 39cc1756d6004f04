"""Upgrades a database to the current schema."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

import asyncpg

from shop.core.errors import DomainError
from shop.db.pool import CONNECT_TIMEOUT_SECONDS
from shop.i18n import LazyText

if TYPE_CHECKING:  # Alembic is slow to import, and most commands have nothing to migrate
    from alembic.config import Config

SCRIPT_DIRECTORY = Path(__file__).parent


def list_revisions() -> list[str]:
    """Return the revision ids, oldest first. They are read from file names, to avoid the slow import of Alembic."""
    return sorted(path.name.partition("_")[0] for path in (SCRIPT_DIRECTORY / "versions").glob("[0-9]*.py"))


def migrate_database(url: str, revision: str = "head") -> None:
    revisions = list_revisions()
    current_revision = asyncio.run(_fetch_current_revision(url))
    if current_revision not in (None, *revisions):
        raise DomainError("unavailable", LazyText("This database was made by a newer Naqd. Upgrade Naqd to open it."))
    if current_revision != revisions[-1]:
        from alembic import command

        command.upgrade(build_alembic_config(url), revision)


def build_alembic_config(url: str) -> Config:
    from alembic.config import Config

    config = Config(attributes={"url": url})
    config.set_main_option("script_location", str(SCRIPT_DIRECTORY).replace("%", "%%"))
    return config


async def _fetch_current_revision(url: str) -> str | None:
    connection = await asyncpg.connect(url, timeout=CONNECT_TIMEOUT_SECONDS)
    try:
        revision: str | None = await connection.fetchval("SELECT version_num FROM alembic_version")
    except asyncpg.UndefinedTableError:
        return None
    finally:
        await connection.close()
    return revision
