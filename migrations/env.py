"""Alembic's entry point. `naqd migrate` passes a URL; plain `alembic` takes NAQD_DATABASE_URL."""

import asyncio

import asyncpg
from alembic import context
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.ext.asyncio import create_async_engine

from migrations.metadata import load_metadata
from shop.core.config import Config


def run_migrations(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=load_metadata(), compare_server_default=True)
    with context.begin_transaction():
        # Serializes concurrent starts: one process migrates, and the others find the schema current.
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('naqd migrations'))"))
        context.run_migrations()


async def connect_and_migrate(url: str) -> None:
    engine = create_async_engine(
        "postgresql+asyncpg://", async_creator=lambda: asyncpg.connect(url), poolclass=NullPool
    )
    async with engine.connect() as connection:
        await connection.run_sync(run_migrations)


asyncio.run(connect_and_migrate(context.config.attributes.get("url") or Config().database_url))
