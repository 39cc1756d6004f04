import secrets
from urllib.parse import urlsplit

import asyncpg
import pytest

from tests.support.databases import clone_database
from tests.support.processes import run_naqd, start_service
from tests.support.serving import create_http_client


@pytest.fixture
async def unprivileged_config(servers, tmp_path):
    """A role that may create tables, but lacks the database privilege that CREATE EXTENSION needs."""
    role = f"tenant_{secrets.token_hex(4)}"
    async with clone_database(servers, "template0") as admin_url:
        connection = await asyncpg.connect(admin_url)
        await connection.execute(f"CREATE ROLE {role} LOGIN; GRANT ALL ON SCHEMA public TO {role}")
        await connection.close()
        role_url = admin_url.replace(f"//{urlsplit(admin_url).username}", f"//{role}", 1)
        yield servers.model_copy(update={"data_dir": tmp_path, "database_url": role_url})


async def test_migrate_and_serve_work_for_a_role_that_cannot_create_extensions(unprivileged_config):
    connection = await asyncpg.connect(unprivileged_config.database_url)
    with pytest.raises(asyncpg.InsufficientPrivilegeError):
        await connection.execute("CREATE EXTENSION pg_trgm")
    await connection.close()

    exit_code, _, errors = await run_naqd(unprivileged_config, "migrate")
    assert exit_code == 0, errors
    async with (
        start_service(unprivileged_config, "serve", "--port", 0) as serve,
        create_http_client(serve.url) as http,
    ):
        assert (await http.get("/readyz")).status_code == 200
