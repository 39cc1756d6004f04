"""Installs the non-Python test dependencies in advance, so that no test times out on a download."""

import sys

from admin.embedded.postgres import Postgres
from admin.embedded.programs import get_cache_directory
from admin.embedded.valkey import Valkey
from tests.support.chromium import find_chromium, install_chromium
from tests.support.node_tools import configure_playwright_node, get_node_environment

if __name__ == "__main__":
    for server in (Postgres, Valkey):
        server(get_cache_directory()).install()
    get_node_environment()
    if not find_chromium():
        print("Installing Chromium for the browser tests (once)…", file=sys.stderr)
        configure_playwright_node()
        install_chromium()
