"""Installs conda-forge packages, and prints the cause if that fails.

Runs as a separate process, because rattler's threads never exit and `naqd serve` forks afterwards.
"""

import asyncio
import signal
import sys
from pathlib import Path

import rattler

from admin.embedded.parent_death import set_parent_death_signal


async def install_packages(prefix: Path, download_directory: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=download_directory / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=download_directory, execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    parent_pid, prefix, download_directory, *specs = sys.argv[1:]
    set_parent_death_signal(int(parent_pid), signal.SIGKILL)  # the parent holds the lock on `prefix`
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback on Ctrl-C
    try:
        asyncio.run(install_packages(Path(prefix), Path(download_directory), specs))
    except Exception as error:  # rattler's errors have no common base
        print(error)
        sys.exit(1)
