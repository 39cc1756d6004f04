"""Real `naqd` commands, in processes of their own."""

import asyncio
import json
import os
import re
import signal
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from time_machine import escape_hatch

from tests.support.waiting import wait_until

NAQD = [str(Path(sys.executable).with_name("naqd"))]
START_TIMEOUT_SECONDS = 120


def build_environment(config, **variables):
    """Return the environment for `config`, without inherited NAQD_ variables or a public URL."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NAQD_")}
    return inherited | {
        "NAQD_CACHE_DIR": os.environ.get("NAQD_CACHE_DIR", ""),
        "NAQD_DATA_DIR": str(config.data_dir),
        "NAQD_DATABASE_URL": config.database_url,
        "NAQD_REDIS_URL": config.redis_url,
        "NAQD_TRUSTED_PROXIES": ",".join(map(str, config.trusted_proxies)),
        **_build_clock_environment(),
        **variables,
    }


def _build_clock_environment():
    if not escape_hatch.is_travelling():
        return {}
    shift = time.time() - escape_hatch.time.time()
    return {"PYTHONPATH": str(Path(__file__).with_name("shifted_clock")), "TEST_CLOCK_SHIFT": str(shift)}


@dataclass
class Command:
    process: asyncio.subprocess.Process
    directory: Path
    url: str = ""

    @property
    def output(self):
        return (self.directory / "output").read_text()

    @property
    def errors(self):
        return (self.directory / "errors").read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.errors.split("\n")[:-1] if line.startswith("{")]

    def get_pid(self, child):
        """Return the PID of the latest child process named `child`, such as "web-1" or "worker"."""
        started = [line for line in self.log if line["event"] == "process started"]
        return [line["pid"] for line in started if line["process"] == child][-1]

    async def stop(self, stop_signal=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(stop_signal)
        return await self.process.wait()


@asynccontextmanager
async def start_command(config, *arguments, program=NAQD, **variables):
    """Start `program` with `arguments`. `variables` are added to its environment."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        with (directory / "output").open("w") as output, (directory / "errors").open("w") as errors:
            process = await asyncio.create_subprocess_exec(
                *program,
                *map(str, arguments),
                env=build_environment(config, **variables),
                cwd=directory,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
        command = Command(process, directory)
        try:
            yield command
        finally:
            await command.stop()


async def run_naqd(config, *arguments, **options):
    """Run a command to its end. Returns (exit code, standard output, standard error)."""
    async with start_command(config, *arguments, **options) as command:
        return await command.process.wait(), command.output, command.errors


@asynccontextmanager
async def start_service(config, *arguments, **options):
    """Start a long-running command, such as `serve`, and yield it after it prints its ready line."""
    async with start_command(config, *arguments, **options) as command:
        await wait_until(
            lambda: command.output.endswith("\n") or command.process.returncode is not None, START_TIMEOUT_SECONDS
        )
        assert command.process.returncode is None, command.errors
        if address := re.search(r"(http\S+)/mcp\b", command.output):
            command.url = address[1]
        yield command
