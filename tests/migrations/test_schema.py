import asyncio

import pytest
from alembic import command

from migrations.apply import build_alembic_config, migrate_database
from shop.core.errors import DomainError
from tests.support.sql import execute_sql


async def test_the_migrations_make_the_tables_that_the_code_declares(config):
    await asyncio.to_thread(command.check, build_alembic_config(config.database_url))


async def test_a_difference_from_the_declared_tables_is_noticed(config, db):
    await execute_sql(db, "ALTER TABLE orders DROP COLUMN landmark")
    with pytest.raises(Exception, match="landmark"):
        await asyncio.to_thread(command.check, build_alembic_config(config.database_url))


async def test_a_database_from_a_newer_release_is_left_alone(config, db):
    await execute_sql(db, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(DomainError, match="newer Naqd"):
        await asyncio.to_thread(migrate_database, config.database_url)
