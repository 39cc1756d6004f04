"""A separate process that keeps one server running while any command uses it.

There are three lock files per server: every command holds a shared lock on `.users`, the watchdog holds `.keeper`,
and each server process inherits `.running`.
"""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from admin.embedded import file_locks
from admin.embedded.parent_death import set_parent_death_signal
from admin.embedded.postgres import Postgres
from admin.embedded.server import EmbeddedServer, build_popen_options
from admin.embedded.valkey import Valkey

POLL_INTERVAL_SECONDS = 0.05
RETRY_DELAY_SECONDS = 1


def supervise_server(server: EmbeddedServer, watchdog_lock_fd: int) -> None:
    process = None
    while not (users_lock := file_locks.try_acquire_file_lock(server.get_path("users"))):
        if process and process.poll() is not None:
            if process.returncode > 0:
                _report_failure(server)
            process = None
        try:
            process = process or _start_server(server)
        except (OSError, subprocess.CalledProcessError) as error:
            if isinstance(error, OSError):  # a failed subprocess has logged its own error
                print(error, flush=True)
            _report_failure(server)
        time.sleep(POLL_INTERVAL_SECONDS)
    # A command that starts now blocks on `.users`, and must then find the watchdog's lock released.
    with users_lock:
        if process:
            process.send_signal(server.stop_signal)
            process.wait()
        server.get_path("pid").unlink(missing_ok=True)
        os.close(watchdog_lock_fd)


def _start_server(server: EmbeddedServer) -> subprocess.Popen[bytes] | None:
    """Return None while a process of the previous run is still exiting."""
    running_lock = file_locks.try_acquire_file_lock(server.get_path("running"))
    if not running_lock:
        return None
    with running_lock:
        server.prepare_data_directory()
        process = subprocess.Popen(
            server.build_command(),
            pass_fds=[running_lock.fileno()],
            preexec_fn=partial(set_parent_death_signal, os.getpid(), server.stop_signal),
            **build_popen_options(server.data_directory),
        )
    temporary_file = server.get_path("pid.new")
    temporary_file.write_text(str(process.pid))
    temporary_file.replace(server.get_path("pid"))
    return process


def _report_failure(server: EmbeddedServer) -> None:
    server.get_path("failed").touch()
    time.sleep(RETRY_DELAY_SECONDS)


if __name__ == "__main__":
    name, servers_directory, lock_fd = sys.argv[1:]
    server_types: dict[str, type[EmbeddedServer]] = {Postgres.name: Postgres, Valkey.name: Valkey}
    supervise_server(server_types[name](Path(servers_directory)), int(lock_fd))
