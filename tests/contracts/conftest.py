"""Snapshots of the public and stored names. README.md says how to regenerate them."""

import json
from difflib import unified_diff
from pathlib import Path

import pytest

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots")


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="rewrite tests/contracts/snapshots")


@pytest.fixture
def assert_snapshot(request):
    """assert_snapshot(file_name, value): a JSON value for a .json file, otherwise an iterable of lines."""

    def compare(file_name, value):
        path = SNAPSHOT_DIRECTORY / file_name
        if path.suffix == ".json":
            actual = json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
        else:
            actual = "".join(f"{line.rstrip()}\n" for line in value)
        assert actual.strip(), f"Nothing was collected for {file_name}"
        if request.config.getoption("--update-snapshots", default=False):
            path.write_text(actual, encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        if actual != expected:
            diff = unified_diff(expected.splitlines(), actual.splitlines(), file_name, "actual", lineterm="")
            message = "If this change is intended, run: ./run test tests/contracts --update-snapshots"
            pytest.fail("\n".join([*diff, message]), pytrace=False)

    return compare
