"""The embedded Valkey server."""

import signal
from pathlib import Path

from admin.embedded.programs import install_programs
from admin.embedded.server import EmbeddedServer, set_directory_owner


class Valkey(EmbeddedServer):
    name = "valkey"
    title = "Valkey"
    socket_name = "valkey.sock"
    stop_signal = signal.SIGTERM

    def install(self) -> Path:
        return install_programs("valkey-9", "valkey-server=9")

    def prepare_data_directory(self) -> None:
        self.data_directory.mkdir(exist_ok=True)
        set_directory_owner(self.data_directory)

    def build_command(self) -> list[str]:
        return [
            str(self.install() / "valkey-server"),
            *("--port", "0"),
            *("--unixsocket", self.socket_name),
            *("--unixsocketperm", "700"),
            *("--save", ""),  # no persistence: all its data is disposable
            *("--loglevel", "warning"),
        ]

    def build_url(self, socket_dir: Path) -> str:
        return f"unix://{socket_dir / self.socket_name}"
