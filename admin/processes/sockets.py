"""Binds the port and locks the data directory, before any slow start-up step."""

import errno
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from admin.embedded import file_locks
from admin.embedded.lifecycle import ensure_servers_directory
from admin.errors import StartupError

# The children of a killed `serve` hold the port and the lock briefly.
ACQUIRE_TIMEOUT_SECONDS = 1


def open_listener(host: str, port: int) -> socket.socket:
    deadline = time.monotonic() + ACQUIRE_TIMEOUT_SECONDS
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    while True:
        try:
            return socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=host == "::")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
                raise StartupError(f"Cannot listen on {host}, port {port} ({reason}).") from error
            if time.monotonic() > deadline:
                raise StartupError(f"Port {port} is already in use; choose another with --port.") from error
            time.sleep(0.05)


def get_listener_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    client_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{client_host}]:{port}" if ":" in client_host else f"http://{client_host}:{port}"


@contextmanager
def lock_data_directory(data_dir: Path) -> Iterator[None]:
    deadline = time.monotonic() + ACQUIRE_TIMEOUT_SECONDS
    lock_file = ensure_servers_directory(data_dir) / "serve.lock"
    while not (lock := file_locks.try_acquire_file_lock(lock_file)):
        if time.monotonic() > deadline:
            raise StartupError(
                f"Naqd is already serving the shop in {data_dir}; stop it, or set another NAQD_DATA_DIR."
            )
        time.sleep(0.05)
    with lock:
        yield
