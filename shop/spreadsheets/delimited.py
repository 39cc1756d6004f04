"""Reads CSV, detecting the encoding and the delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.spreadsheets.cells import MAX_COLUMN_COUNT, NumberedRow, build_unreadable_file_error
from shop.spreadsheets.formulas import unescape_formula

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251"]
_DELIMITERS = "\t;,|"
_LINE_PATTERN = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

csv.field_size_limit(1 << 21)  # HTML descriptions exceed the default limit


def iter_delimited_rows(data: bytes) -> Iterator[NumberedRow]:
    from chardet import detect

    detection = detect(data, include_encodings=_ENCODINGS, no_match_encoding="cp1251", max_bytes=len(data) + 1)
    encoding = detection["encoding"]
    if encoding is None or "\x00" in (text := data.decode(encoding, errors="replace")):
        raise build_unreadable_file_error()
    lines = (line[0] for line in _LINE_PATTERN.finditer(text))  # StringIO would copy the text at 4 bytes per character
    row_number = 0
    is_exhausted = False

    def iter_lines() -> Iterator[str]:
        nonlocal is_exhausted
        yield from lines
        is_exhausted = True

    try:
        for cells in csv.reader(iter_lines(), delimiter=_detect_delimiter(text), skipinitialspace=True):
            if is_exhausted:  # the reader requests a line past the end only inside an unclosed quote
                raise csv.Error
            row_number += 1
            yield row_number, [cell and unescape_formula(cell.strip()) for cell in cells[:MAX_COLUMN_COUNT]]
    except csv.Error:
        message = LazyText("A quotation mark in row {row} is never closed. Is the file cut short?", row=row_number + 1)
        raise InvalidArgumentError(message) from None


def _detect_delimiter(text: str) -> str:
    """Return the delimiter that gives the leading rows the most consistent column count.

    `csv.Sniffer` fails on title rows and decimal commas.
    """
    sample = text[: 1 << 18]

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        width_counts: Counter[int] = Counter()
        with suppress(csv.Error):
            rows = csv.reader(StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
            width_counts.update(len(row) for row in islice(rows, 50) if len(row) > 1)
        return max(((count, width) for width, count in width_counts.items()), default=(0, 0))

    scores = {delimiter: score_delimiter(delimiter) for delimiter in _DELIMITERS}
    max_row_count = max(scores.values())[0]
    return max(_DELIMITERS, key=lambda delimiter: (scores[delimiter][0] * 2 > max_row_count) * scores[delimiter][1])
