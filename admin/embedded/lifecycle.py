"""Shares the embedded servers between commands: the first starts them, and they stop when the last exits."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from admin.embedded import file_locks
from admin.embedded.postgres import Postgres
from admin.embedded.server import WATCHDOG_LOCK_SUFFIX, EmbeddedServer
from admin.embedded.valkey import Valkey
from admin.errors import StartupError

if TYPE_CHECKING:  # watchdogs import this package too, and pydantic would slow their start
    from shop.core.config import Config

START_TIMEOUT_SECONDS = 120  # allows for crash recovery
POLL_INTERVAL_SECONDS = 0.01
MONITOR_INTERVAL_SECONDS = 0.5
# A Unix socket path is limited to about 100 bytes, and this one is also embedded in URLs.
USABLE_SOCKET_DIR = re.compile(r"[A-Za-z0-9_./-]{1,85}")


@dataclass(frozen=True)
class EmbeddedServers:
    config: Config  # with both server URLs set
    leases: Collection[_ServerLease]

    def restart_dead_watchdogs(self) -> None:
        for lease in self.leases:
            lease.ensure_watchdog()


@contextmanager
def start_servers(config: Config) -> Iterator[EmbeddedServers]:
    """Embed each server whose URL is unset.

    Starts no thread, so the caller may fork. The caller must call `restart_dead_watchdogs` periodically.
    """
    server_types: dict[str, type[EmbeddedServer]] = {"database_url": Postgres, "redis_url": Valkey}
    servers = {
        key: server_type(ensure_servers_directory(config.data_dir))
        for key, server_type in server_types.items()
        if not getattr(config, key)
    }
    with ExitStack() as stack:
        leases = {key: stack.enter_context(_acquire_lease(server)) for key, server in servers.items()}
        urls = {key: lease.wait_for_url() for key, lease in leases.items()}
        yield EmbeddedServers(config.model_copy(update=urls), leases.values())


@contextmanager
def start_embedded_servers(config: Config) -> Iterator[Config]:
    """`start_servers` for a process that never forks: a thread restarts dead watchdogs."""
    stopped = threading.Event()
    with start_servers(config) as servers:
        if not servers.leases:
            yield servers.config
            return

        def run_monitor_loop() -> None:
            while not stopped.wait(MONITOR_INTERVAL_SECONDS):
                servers.restart_dead_watchdogs()

        monitor = threading.Thread(target=run_monitor_loop, daemon=True)
        monitor.start()
        try:
            yield servers.config
        finally:
            stopped.set()
            monitor.join()


def ensure_servers_directory(data_dir: Path) -> Path:
    directory = data_dir.absolute() / "servers"
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        directory.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot use the data directory {data_dir} ({error.strerror}).") from error
    if directory.stat().st_uid != os.geteuid():
        raise StartupError(f"The data in {data_dir} belongs to another user; run naqd as that user.")
    directory.chmod(0o700)
    return directory


class _ServerLease:
    """One command's shared use of a server."""

    def __init__(self, server: EmbeddedServer, socket_dir: Path) -> None:
        self.server = server
        self.socket_dir = socket_dir
        self.watchdog: subprocess.Popen[bytes] | None = None

    def ensure_watchdog(self) -> None:
        if self.watchdog:
            self.watchdog.poll()  # reaps a killed watchdog
        server = self.server
        if lock := file_locks.try_acquire_file_lock(server.get_path(WATCHDOG_LOCK_SUFFIX)):
            with lock, server.get_path("log").open("ab") as log:
                arguments = [server.name, str(server.servers_directory), str(lock.fileno())]
                self.watchdog = subprocess.Popen(
                    [sys.executable, "-P", "-m", "admin.embedded.watchdog", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,  # Ctrl-C must not stop servers that other commands use
                )

    def wait_for_url(self) -> str:
        server = self.server
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not server.is_ready(self.socket_dir):
            if server.get_path("failed").exists() or time.monotonic() > deadline:
                log = server.get_path("log")
                raise StartupError(f"{server.title} did not start ({_read_last_error(log)}); see {log}.")
            time.sleep(POLL_INTERVAL_SECONDS)
            self.ensure_watchdog()
        return server.build_url(self.socket_dir)

    def wait_for_stop_if_last(self) -> None:
        """Wait for shutdown, so that the data directory is safe to move or copy once the last command returns."""
        users_lock, watchdog_lock = self.server.get_path("users"), self.server.get_path(WATCHDOG_LOCK_SUFFIX)
        while file_locks.is_unlocked(users_lock) and not file_locks.is_unlocked(watchdog_lock):
            time.sleep(POLL_INTERVAL_SECONDS)
        with file_locks.acquire_file_lock(users_lock, shared=True):  # blocks only while the watchdog holds the lock
            if self.watchdog and file_locks.is_unlocked(watchdog_lock):
                self.watchdog.wait()


@contextmanager
def _acquire_lease(server: EmbeddedServer) -> Iterator[_ServerLease]:
    server.install()
    with ExitStack() as stack:
        lease = _ServerLease(server, stack.enter_context(_open_socket_directory(server)))
        stack.callback(lease.wait_for_stop_if_last)
        stack.enter_context(file_locks.acquire_file_lock(server.get_path("users"), shared=True))
        server.get_path("failed").unlink(missing_ok=True)
        lease.ensure_watchdog()
        yield lease


@contextmanager
def _open_socket_directory(server: EmbeddedServer) -> Iterator[Path]:
    """Yield the server's data directory, or a short symlink to it if its path is unusable for a socket."""
    if USABLE_SOCKET_DIR.fullmatch(str(server.data_directory)):
        yield server.data_directory
        return
    with tempfile.TemporaryDirectory(prefix="naqd-", dir="/tmp") as temporary_directory:
        link = Path(temporary_directory, server.name)
        link.symlink_to(server.data_directory)
        yield link


def _read_last_error(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()[-5:]
    error_lines = [line for line in lines if re.search("FATAL|PANIC|error", line)] or lines
    return error_lines[-1].strip() if error_lines else "it gave no reason"
