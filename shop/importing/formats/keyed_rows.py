"""Reads the rows of a platform export by key, given a regular expression for each key's column title."""

import re
from collections.abc import Iterator

from shop.core.text import normalize_text
from shop.spreadsheets.cells import NumberedRow

type KeyedRow = tuple[int, dict[str, str]]


class _SparseCells(dict[str, str]):
    """Stores only non-empty cells, because a reader may keep every row in memory."""

    def __missing__(self, key: str) -> str:
        return ""


def iter_keyed_rows(rows: Iterator[NumberedRow], indexes: dict[str, int]) -> Iterator[KeyedRow]:
    """Yield each row's cells by the keys of `indexes`. Any other key reads as an empty string."""
    for number, row in rows:
        yield (
            number,
            _SparseCells({key: row[index] for key, index in indexes.items() if index < len(row) and row[index]}),
        )


def find_column_indexes(header: list[str], title_patterns: dict[str, str]) -> dict[str, int]:
    """Map each key to the first column whose normalized title matches the key's regular expression."""
    normalized_titles = [normalize_text(title[:100]) for title in header]
    return {
        key: index
        for key, pattern in title_patterns.items()
        for index, title in reversed(list(enumerate(normalized_titles)))
        if re.fullmatch(pattern, title)
    }
