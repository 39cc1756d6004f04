"""The official MCP conformance scenarios that apply to a server without the suite's own fixture tools."""

import asyncio
import json
from pathlib import Path

import pytest

from tests.support.node_tools import get_node_environment

COMMON_SCENARIOS = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", *COMMON_SCENARIOS],
    "2026-07-28": [
        "server-stateless",
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        *COMMON_SCENARIOS,
    ],
}
# These call a tool that only the suite's reference server has.
FIXTURE_DEPENDENT_CHECKS = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


async def run_scenario(url, version, scenario, directory: Path):
    environment = await asyncio.to_thread(get_node_environment)
    options = ["--url", url, "--spec-version", version, "--scenario", scenario, "--output-dir", directory]
    process = await asyncio.create_subprocess_exec("conformance", "server", *options, env=environment)
    await process.wait()
    return read_checks(directory)


def read_checks(directory):
    return [check for report in directory.rglob("checks.json") for check in json.loads(report.read_text())]


@pytest.mark.parametrize("version", SCENARIOS)
async def test_the_server_conforms(server, version, tmp_path):
    for scenario in SCENARIOS[version]:
        checks = await run_scenario(f"{server}/mcp", version, scenario, tmp_path / scenario)

        failures = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
        assert [check for check in failures if check["id"] not in FIXTURE_DEPENDENT_CHECKS] == [], scenario
        assert any(check["status"] == "SUCCESS" for check in checks), scenario
