"""Validates the server URLs, starts the embedded servers and migrates the database."""

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import asyncpg

from admin.embedded import start_embedded_servers
from admin.errors import StartupError
from migrations.apply import migrate_database
from shop.core.config import Config
from shop.db.connection import Connection
from shop.db.outages import build_database_outage
from shop.db.pool import CONNECT_TIMEOUT_SECONDS
from shop.ops.preflight import can_create_tables, can_fold_cyrillic

_ENCODING_HINT = "with any @, /, ? or # in the password percent-encoded"


@contextmanager
def open_migrated_database(config: Config) -> Iterator[Config]:
    """Yield `config` with both server URLs set and the database migrated."""
    with start_embedded_servers(validate_server_urls(config)) as config:
        migrate_database(config.database_url)
        yield config


def validate_server_urls(config: Config, *, check_valkey: bool = False) -> Config:
    """Check the external servers and return `config` with normalized URLs. Call before starting embedded servers."""
    urls = {
        "database_url": re.sub(r"^(\w+)\+\w+:", r"\1:", config.database_url),  # SQLAlchemy's postgresql+asyncpg://
        "redis_url": re.sub("^valkey", "redis", config.redis_url),
    }
    config = config.model_copy(update=urls)
    if config.database_url:
        asyncio.run(_check_database(config.database_url))
    if check_valkey and config.redis_url:
        _check_valkey(config.redis_url)
    return config


def _check_valkey(url: str) -> None:
    """Reject a malformed `url`. An unreachable server is only logged, because orders do not need Valkey."""
    import redis
    import structlog

    try:
        with redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1) as valkey:
            valkey.ping()
    except ValueError, TypeError:
        raise StartupError(f"NAQD_REDIS_URL must look like redis://:password@host:6379/0, {_ENCODING_HINT}.") from None
    except redis.RedisError as error:
        structlog.get_logger().warning(
            f"Cannot reach Valkey ({str(error).rstrip('.')}); check NAQD_REDIS_URL. "
            "Until it answers, orders are taken, but messages and backups wait."
        )


async def _check_database(url: str) -> None:
    """Error messages must not contain `url`, which holds a password."""
    try:
        if urlsplit(url).netloc.count("@") > 1:  # asyncpg would resolve the password's tail as a host name
            raise ValueError
        connection = await asyncpg.connect(url, timeout=CONNECT_TIMEOUT_SECONDS)
    except ValueError, OverflowError:
        raise StartupError(
            f"NAQD_DATABASE_URL must look like postgresql://user:password@host:5432/database, {_ENCODING_HINT}."
        ) from None
    except asyncpg.InsufficientResourcesError as error:  # an outage, not a configuration error
        raise build_database_outage(error) from error
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        address = urlsplit(url).netloc.rpartition("@")[2] or "its socket"
        raise StartupError(
            f"Cannot reach PostgreSQL at {address} ({_describe_connection_error(error)}); check NAQD_DATABASE_URL."
        ) from None
    try:
        await _check_requirements(Connection(connection))
    finally:
        await connection.close()


async def _check_requirements(db: Connection) -> None:
    if not await can_fold_cyrillic(db):
        raise StartupError(
            "This database cannot compare Cyrillic text; "
            "create one with TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8'."
        )
    if not await can_create_tables(db):
        raise StartupError(
            "The user in NAQD_DATABASE_URL may not create all that Naqd needs; make it the database's owner."
        )


def _describe_connection_error(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer in {CONNECT_TIMEOUT_SECONDS} seconds"
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return str(getattr(error, "strerror", None) or error).partition("\n")[0]
