"""Prevents CSV formula injection by prefixing an apostrophe to text that a spreadsheet would evaluate."""

import re

_FORMULA_PREFIX = re.compile(r"'*[=+\-@\t\r]")


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA_PREFIX.match(text) else text


def unescape_formula(cell: str) -> str:
    """Reverse `escape_formula`, and unwrap a string formula such as `="00123"`."""
    if cell[:1] == "'" and _FORMULA_PREFIX.match(cell):
        return cell[1:]
    return cell[2:-1] if cell[:2] == '="' and cell.count('"') == 2 and cell[-1] == '"' else cell
