"""Real PostgreSQL and Valkey on a throw-away data directory, one pair for each test process."""

import subprocess

import pytest

from admin.embedded import start_embedded_servers
from admin.embedded.postgres import Postgres
from shop.core.config import Config


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("servers")
    with start_embedded_servers(Config(data_dir=data_dir, database_url=None, redis_url=None)) as config:
        psql = Postgres(data_dir).install() / "psql"
        statements = ["ALTER SYSTEM SET fsync = off", "ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()"]
        subprocess.run(
            [psql, "-X", config.database_url, *(f"--command={sql}" for sql in statements)],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        yield config
