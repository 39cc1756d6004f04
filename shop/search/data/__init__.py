"""The lexicon files and word lists, and their readers. docs/search.md describes the formats."""

import tomllib
from pathlib import Path

DATA_DIRECTORY = Path(__file__).parent
WORD_LISTS = tomllib.loads((DATA_DIRECTORY / "word_lists.toml").read_text(encoding="utf-8"))


def read_entries(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]


def parse_columns(line: str) -> list[list[str]]:
    return [[name.strip() for name in column.split(",")] for column in line.lstrip(" *").split("|")]
