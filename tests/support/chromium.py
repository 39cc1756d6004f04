"""Find a Chromium for the tests, or install one, with or without root."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from admin.embedded.programs import get_cache_directory

EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome")
DEBIAN_PACKAGES = ("chromium", "fonts-dejavu-core")
# In an out-of-process frame, Playwright misses clock changes and renders at a scale factor of 1.
ARGUMENTS = ["--disable-gpu", "--disable-quic", "--disable-site-isolation-trials"]


def get_launcher_path():
    return get_cache_directory() / "chromium" / "launch"


def find_chromium():
    """Return the executable's path, or None to use Playwright's own build."""
    return next(filter(None, map(shutil.which, [*EXECUTABLE_NAMES, get_launcher_path()])), None)


def install_chromium():
    if sys.platform != "linux" or platform.freedesktop_os_release()["ID"] != "debian":
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    elif os.geteuid() == 0:
        install_apt_packages()
    else:
        unpack_debian_packages(get_launcher_path())


def install_apt_packages(*options):
    apt = ["apt-get", "-qq", "--yes", "--no-install-recommends", *options]
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for action in (["update"], ["install", *DEBIAN_PACKAGES]):
        subprocess.run([*apt, *action], check=True, env=environment, stdout=subprocess.DEVNULL)


def unpack_debian_packages(launcher):
    """Download Chromium and its missing libraries with apt, and unpack them beside `launcher` without root."""
    root = launcher.parent
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root) as temporary_directory:
        for directory in ("lists", "archives"):
            Path(temporary_directory, directory, "partial").mkdir(parents=True)
        options = [
            f"Dir::State::Lists={temporary_directory}/lists",
            f"Dir::Cache={temporary_directory}",
            "Debug::NoLocking=1",
        ]
        install_apt_packages("--download-only", *(f"--option={option}" for option in options))
        for package in Path(temporary_directory, "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    libraries = ":".join(sorted({str(library.parent) for library in root.rglob("lib*.so*")}))
    fonts = root / "fonts.conf"
    fonts.write_text(
        f"<fontconfig><dir>/usr/share/fonts</dir><dir>{root}/usr/share/fonts</dir>"
        f"<cachedir>{root}/font-cache</cachedir></fontconfig>"
    )
    command = ["env", f"LD_LIBRARY_PATH={libraries}", f"FONTCONFIG_FILE={fonts}"]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*command, f"{root}/usr/lib/chromium/chromium"])} "$@"\n')
    launcher.chmod(0o755)
