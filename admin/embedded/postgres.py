"""The embedded PostgreSQL server."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from admin.embedded.programs import install_programs
from admin.embedded.server import EmbeddedServer, build_popen_options, set_directory_owner

# A data directory is readable only by the major version that created it.
MAJOR_VERSION = 18

SETTINGS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    "max_connections": "320",  # 17 for each process that `serve` allows, plus one-off commands
    "random_page_cost": "1.1",
    "jit": "off",
    "log_checkpoints": "off",
    # Statements and error details can contain a shopper's name or phone number.
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
}


class Postgres(EmbeddedServer):
    name = "postgres"
    title = "PostgreSQL"
    socket_name = ".s.PGSQL.5432"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to disconnect

    def install(self) -> Path:
        return install_programs(f"postgresql-{MAJOR_VERSION}", f"postgresql={MAJOR_VERSION}")

    def prepare_data_directory(self) -> None:
        if not self.data_directory.exists():
            self._create_cluster()
        set_directory_owner(self.data_directory)
        # After a crash these hold a pid that may have been reused.
        for stale_file in ("postmaster.pid", f"{self.socket_name}.lock"):
            (self.data_directory / stale_file).unlink(missing_ok=True)

    def build_command(self) -> list[str]:
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        return [str(self.install() / "postgres"), "-D", _get_cwd_path(), *settings]

    def build_url(self, socket_dir: Path) -> str:
        return f"postgresql://naqd@/postgres?host={socket_dir}&port=5432"

    def is_ready(self, socket_dir: Path) -> bool:
        # The socket opens before recovery ends; the last line of the pid file reports readiness.
        try:
            state = (self.data_directory / "postmaster.pid").read_text().split()
        except FileNotFoundError:
            return False
        return state[-1:] == ["ready"] and super().is_ready(socket_dir)

    def _create_cluster(self) -> None:
        staging_directory = self.get_path("new")
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir()
        # Unlike the server, initdb requires a user with a passwd entry.
        user_id = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else os.geteuid()
        set_directory_owner(staging_directory, user_id)
        # The plain C locale would silently break Cyrillic case folding and trigrams.
        options = ["--username=naqd", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
        subprocess.run(
            [self.install() / "initdb", "-D", _get_cwd_path(), *options],
            check=True,
            stdout=subprocess.DEVNULL,
            **build_popen_options(staging_directory, user_id),
        )
        staging_directory.rename(self.data_directory)


def _get_cwd_path() -> str:
    """PostgreSQL resolves "." to an absolute path, whose parents (such as /root) it may be unable to traverse."""
    return "/proc/self/cwd" if sys.platform == "linux" else "."
