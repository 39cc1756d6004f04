"""Installs programs from conda-forge into a per-user cache."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from admin.embedded import file_locks
from admin.errors import StartupError


def get_cache_directory() -> Path:
    if configured_directory := os.environ.get("NAQD_CACHE_DIR"):
        return Path(configured_directory).absolute()
    if os.geteuid() == 0:
        # Under root the servers run unprivileged and cannot read root's home directory.
        return Path("/var/cache/naqd")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "naqd"


def install_programs(name: str, *specs: str) -> Path:
    """Install `specs` unless cached, and return their `bin` directory. `name` must change whenever `specs` do."""
    prefix = get_cache_directory() / name
    marker_file = prefix / ".installed"
    if not marker_file.exists():
        umask = os.umask(0o022)
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with file_locks.acquire_file_lock(prefix.parent / f"{name}.lock"):
                if not marker_file.exists():
                    _download_packages(prefix, specs)
                    marker_file.touch()
        except OSError as error:
            raise StartupError(
                f"Cannot install programs into {prefix} ({error.strerror}); "
                "set NAQD_CACHE_DIR to a folder that you can write to."
            ) from error
        finally:
            os.umask(umask)
    return prefix / "bin"


def _download_packages(prefix: Path, specs: tuple[str, ...]) -> None:
    print(f"Installing {', '.join(specs)} from conda-forge into {prefix} (once)…", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)  # an interrupted installation
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix="downloads-") as download_directory:
        arguments = [str(os.getpid()), str(prefix), download_directory, *specs]
        result = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.download", *arguments], stdout=subprocess.PIPE, text=True
        )
    if result.returncode:
        cause = result.stdout.partition("\n")[0] or f"exit status {result.returncode}"
        raise StartupError(f"Cannot download {', '.join(specs)} from conda-forge ({cause}); check the network.")
