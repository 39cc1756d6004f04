"""Temporary databases, cloned from a template because that is faster than migrating."""

import re
import secrets
from contextlib import asynccontextmanager

import asyncpg


@asynccontextmanager
async def clone_database(servers, template):
    """Yields the copy's URL. The copy of `template0` is an empty database."""
    name = f"test_{secrets.token_hex(6)}"
    admin = await asyncpg.connect(servers.database_url)
    try:
        await admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield re.sub(r"(://[^/]*/)[^?]*", rf"\g<1>{name}", servers.database_url, count=1)
    finally:
        await admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        await admin.close()
