"""The base class of the embedded servers, and their file layout."""

import os
import signal
import socket
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

# PostgreSQL does not run as root. No account has this id, so unlike "nobody" it is not shared with other daemons.
UNPRIVILEGED_ID = 60917
WATCHDOG_LOCK_SUFFIX = "keeper"  # a stored name: running commands of other versions lock the same file


@dataclass(frozen=True)
class EmbeddedServer(ABC):
    servers_directory: Path
    """The `servers` subdirectory of the data directory, with mode 0700."""

    name: ClassVar[str]
    title: ClassVar[str]
    socket_name: ClassVar[str]
    stop_signal: ClassVar[signal.Signals]

    @property
    def data_directory(self) -> Path:
        return self.servers_directory / self.name

    def get_path(self, suffix: str) -> Path:
        return self.servers_directory / f"{self.name}.{suffix}"

    @abstractmethod
    def install(self) -> Path:
        """Install the server's programs if necessary, and return their directory."""

    @abstractmethod
    def prepare_data_directory(self) -> None:
        """Create or clean up `data_directory`. No process of this server may be running."""

    @abstractmethod
    def build_command(self) -> list[str]:
        """Return the command line, to be run with `data_directory` as the working directory."""

    @abstractmethod
    def build_url(self, socket_dir: Path) -> str: ...

    def is_ready(self, socket_dir: Path) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(socket_dir / self.socket_name)) == 0


def build_popen_options(directory: Path, user_id: int = UNPRIVILEGED_ID) -> dict[str, Any]:
    """Return Popen options that run a program in `directory`, as `user_id` if this process is root."""
    options: dict[str, Any] = {
        "cwd": directory,
        "stdin": subprocess.DEVNULL,
        "umask": 0o077,
        # Variables such as PGPORT and LC_ALL, and the shop's secrets, must not be inherited.
        "env": {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
    }
    if os.geteuid() == 0:
        options |= {"user": user_id, "group": user_id, "extra_groups": []}
    return options


def set_directory_owner(directory: Path, user_id: int = UNPRIVILEGED_ID) -> None:
    """Set the mode of `directory` to 0700 and, under root, transfer it recursively to `user_id`."""
    directory.chmod(0o700)
    if os.geteuid() == 0 and directory.stat().st_uid != user_id:
        for path in [*directory.rglob("*"), directory]:
            os.chown(path, user_id, user_id, follow_symlinks=False)
