"""Node and the npm packages that only the tests use, installed on first need."""

import asyncio
import os
import subprocess
from functools import cache
from pathlib import Path

from admin.embedded import file_locks, install_programs

PACKAGE_DIRECTORY = Path(__file__).parent / "node"
MODULES_DIRECTORY = PACKAGE_DIRECTORY / "node_modules"


def install_node():
    return install_programs("nodejs-26", "nodejs=26")


def configure_playwright_node():
    """Use Node 26, because Playwright's bundled Node needs system libraries that minimal images lack."""
    os.environ.setdefault("PLAYWRIGHT_NODEJS_PATH", str(install_node() / "node"))


@cache
def get_node_environment():
    """An environment whose PATH has Node 26 and the programs of the locked packages."""
    node = install_node()
    environment = os.environ | {"PATH": os.pathsep.join([f"{MODULES_DIRECTORY}/.bin", str(node), os.environ["PATH"]])}
    lock, installed = (PACKAGE_DIRECTORY / "package-lock.json").read_bytes(), MODULES_DIRECTORY / ".installed-lock"
    with file_locks.acquire_file_lock(node.parent / "npm.lock"):
        if not installed.exists() or installed.read_bytes() != lock:
            quiet_options = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
            subprocess.run(
                ["npm", "ci", "--ignore-scripts", *quiet_options], cwd=PACKAGE_DIRECTORY, env=environment, check=True
            )
            installed.write_bytes(lock)
    return environment


@cache
def build_host_script():
    """AppBridge has no build that a browser can load by itself."""
    command = ["esbuild", "host.js", "--bundle", "--minify"]
    return subprocess.check_output(command, cwd=PACKAGE_DIRECTORY, env=get_node_environment(), text=True)


@cache
def read_axe_script():
    get_node_environment()
    return (MODULES_DIRECTORY / "axe-core" / "axe.min.js").read_text()


async def find_accessibility_violations(page_or_frame):
    """Return (rule, element, summary) for each serious or critical axe violation."""
    if not await page_or_frame.evaluate("'axe' in window"):
        await page_or_frame.evaluate(await asyncio.to_thread(read_axe_script))
    # A running fade animation causes false contrast violations.
    await page_or_frame.evaluate("document.getAnimations().forEach((animation) => animation.cancel())")
    violations = await page_or_frame.evaluate(
        "axe.run({resultTypes: ['violations'], iframes: false}).then((result) => result.violations)"
    )
    return [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
