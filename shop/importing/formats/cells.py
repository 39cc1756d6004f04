"""Builds template cells from the values that the format readers extract."""

import re
from collections.abc import Iterable

from shop.importing.amounts import find_currency
from shop.importing.template import Record
from shop.spreadsheets.cells import NumericCell
from shop.spreadsheets.numbers import is_soum_unit

_UZBEK_CYRILLIC = re.compile("[ўқғҳЎҚҒҲ]")
_UZBEK_LATIN = re.compile(r"[og][ʻʼ‘’'`](?!s\b)[a-z]|q[^u\W]|\b(uchun|bilan|ayollar|erkaklar|bolalar)\b", re.I)
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
DASHES = {"-", "–", "—"}


def detect_language(text: str, default: str) -> str:
    if _UZBEK_CYRILLIC.search(text):
        return "uz"
    return "ru" if _CYRILLIC.search(text) else default


def format_options(options: Iterable[tuple[str, str]]) -> str:
    return "; ".join(
        f"{re.sub('[:;]', ' ', name).strip()}: {value.replace(';', ',')}" for name, value in options if value
    )


def normalize_currency_code(raw_currency: str) -> str:
    return "UZS" if is_soum_unit(raw_currency) else find_currency(raw_currency) or raw_currency.upper()[:10]


def build_record(row_number: int, name: str = "", description: str = "", **cells: str) -> Record:
    """Build a record for a platform export, detecting the language of `name` and `description`."""
    language = detect_language(name + description, "uz" if _UZBEK_LATIN.search(name) else "en")
    cells |= {f"name_{language}": name, f"description_{language}": description}
    return row_number, {column: cell for column, cell in cells.items() if cell}


def mark_decimal_cell(cell: str) -> str:
    """Mark a decimal as a `NumericCell`, for formats in which a point is always the decimal separator."""
    return NumericCell(cell) if re.fullmatch(r"-?[0-9]+\.[0-9]+", cell) else cell


def normalize_category(name: str) -> str:
    return "" if name.lower() in {"uncategorized", "без категории", "без рубрики"} else name
