import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from redis import Redis

from admin.embedded import file_locks, install_programs, start_embedded_servers
from admin.embedded.postgres import Postgres
from admin.errors import StartupError
from shop.core.config import Config
from tests.support.processes import start_service
from tests.support.waiting import wait_until

HOLD_SERVERS_SCRIPT = """
import sys
from admin.embedded import install_programs, start_embedded_servers
from shop.core.config import Config
with start_embedded_servers(Config()):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """A data directory that is too long for a socket path, needs URL escaping, and has a private parent."""
    directory = tmp_path_factory.mktemp("private") / ("doʻkon, 100% " + "x" * 100)
    return Config(data_dir=directory, database_url="", redis_url="")


def run_sql(config, sql):
    psql = Postgres(config.data_dir).install() / "psql"
    result = subprocess.run([psql, "-XAtq", config.database_url, "-c", sql], capture_output=True, encoding="utf-8")
    return result.stdout.strip()


def is_stopped(config):
    return all(file_locks.is_unlocked(lock) for lock in (config.data_dir / "servers").glob("*.running"))


def read_server_pid(config, name):
    return int((config.data_dir / "servers" / f"{name}.pid").read_text())


@contextmanager
def start_other_command(config):
    environment = {"NAQD_DATA_DIR": str(config.data_dir), "NAQD_DATABASE_URL": "", "NAQD_REDIS_URL": ""}
    with subprocess.Popen(
        [sys.executable, "-c", HOLD_SERVERS_SCRIPT],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as command:
        assert command.stdout.readline()
        yield command


def test_both_servers_respond_fold_cyrillic_and_are_private(config):
    with start_embedded_servers(config) as running_config, Redis.from_url(running_config.redis_url) as valkey:
        assert run_sql(running_config, "SELECT lower(U&'\\0427') = U&'\\0447'") == "t"
        assert run_sql(running_config, "SHOW listen_addresses") == ""
        assert run_sql(running_config, "SHOW fsync") == "on"
        assert valkey.config_get("port") == {"port": "0"}
        assert (config.data_dir / "servers").stat().st_mode & 0o077 == 0
    assert is_stopped(config)


def test_servers_outlive_the_command_that_started_them_while_another_uses_them(config):
    with start_other_command(config) as first, start_embedded_servers(config) as running_config:
        start_time = run_sql(running_config, "SELECT pg_postmaster_start_time()")
        first.stdin.close()
        assert first.wait() == 0
        assert run_sql(running_config, "SELECT pg_postmaster_start_time()") == start_time != ""
    assert is_stopped(config)


async def test_servers_stop_after_their_last_command_is_killed(config):
    with start_other_command(config) as command:
        assert not is_stopped(config)
        command.kill()
        await wait_until(lambda: is_stopped(config))


@pytest.mark.parametrize("target", ["server", "watchdog"])
async def test_committed_data_survives_sigkill(config, target):
    with start_embedded_servers(config) as running_config:
        run_sql(running_config, f"CREATE TABLE before_{target} AS SELECT 7 AS value")
        server = read_server_pid(config, "postgres")
        os.kill(server if target == "server" else psutil.Process(server).ppid(), signal.SIGKILL)
        await wait_until(lambda: read_server_pid(config, "postgres") != server)
        await wait_until(lambda: run_sql(running_config, f"TABLE before_{target}") == "7")


@pytest.mark.parametrize(("arguments", "child"), [(["serve", "--port", 0], "web-1"), (["worker"], "worker")])
async def test_a_supervisor_forks_with_no_other_thread_and_restarts_a_dead_watchdog(config, arguments, child):
    async with start_service(config, *arguments, PYTHONWARNINGS="always::DeprecationWarning") as command:
        assert psutil.Process(command.process.pid).num_threads() == 1
        child_pid, valkey_pid = command.get_pid(child), read_server_pid(config, "valkey")
        os.kill(child_pid, signal.SIGKILL)
        os.kill(psutil.Process(valkey_pid).ppid(), signal.SIGKILL)
        await wait_until(
            lambda: command.get_pid(child) != child_pid and read_server_pid(config, "valkey") != valkey_pid
        )
        assert "DeprecationWarning" not in command.errors


def test_a_failed_install_names_the_cause_and_leaves_no_thread(tmp_path, monkeypatch):
    monkeypatch.setenv("NAQD_CACHE_DIR", str(tmp_path))
    thread_ids = {thread.id for thread in psutil.Process().threads()}
    with pytest.raises(StartupError, match=r"Cannot download .* \(.*version.*\)"):
        install_programs("invalid", "valkey >=<1")  # rejected before any request
    assert {thread.id for thread in psutil.Process().threads()} <= thread_ids
    assert "rattler" not in sys.modules


def test_a_server_with_a_url_is_not_embedded(tmp_path):
    config = Config(data_dir=tmp_path, database_url="postgresql://owner@127.0.0.1/shop", redis_url="")
    with start_embedded_servers(config) as running_config:
        assert running_config.database_url == config.database_url
        assert running_config.redis_url.startswith("unix://")
    assert not (tmp_path / "servers" / "postgres").exists()


def test_data_of_another_major_version_is_rejected_with_the_reason(tmp_path):
    data = tmp_path / "servers" / "postgres"
    data.mkdir(parents=True)
    (data / "PG_VERSION").write_text("16\n")
    (data / "postgresql.conf").touch()
    config = Config(data_dir=tmp_path, database_url="", redis_url="redis://127.0.0.1")
    with pytest.raises(StartupError, match=r"PostgreSQL did not start.*incompatible"), start_embedded_servers(config):
        pass
