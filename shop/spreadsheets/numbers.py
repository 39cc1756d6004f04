"""Parses numbers in Uzbek, Russian and English notation: `1 250 000,00`, `1.250.000`, `1,250,000`."""

import re
from decimal import Decimal

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.spreadsheets.cells import DateCell, NumericCell

_MINUS_TRANSLATION = str.maketrans("−–—", "---")
_NUMBER_PATTERN = re.compile(
    r"""(?P<before>[^\d.,+-]*) (?P<sign>[-+]?) \s* (?P<between>[$€₽£]?)
        (?P<whole> [1-9]\d{0,2} (?P<group>[\s.,'’]) \d{3} (?:(?P=group)\d{3})* | \d+ | (?=[.,]\d) )
        (?: (?P<point>[.,]) (?P<fraction>\d+) )?
        (?P<after>\D*)""",
    re.VERBOSE,
)
_SOUM_UNIT_PATTERN = re.compile(r"(s(o.?|u|ō|ou)ms?|с[уў]м(ов|а)?|uzs)?\.?|[.,]?-", re.IGNORECASE)
_SCIENTIFIC_PATTERN = re.compile(r"-?\d(?:[.,](?P<digits>\d+))?(?P<e>[eE])(?P<power>[-+]?\d\d?)")
_MAX_NUMBER_LENGTH = 40


def parse_number(cell: str) -> tuple[Decimal, str]:
    """Return the number and the adjacent unit text. A single separator before exactly 3 digits groups thousands."""
    if len(cell) <= _MAX_NUMBER_LENGTH:
        if isinstance(cell, NumericCell) or (cell.isascii() and cell.isdigit()):
            return Decimal(cell), ""
        if scientific_match := _SCIENTIFIC_PATTERN.fullmatch(cell):
            return _parse_scientific(scientific_match), ""
        match = None if isinstance(cell, DateCell) else _NUMBER_PATTERN.fullmatch(cell.translate(_MINUS_TRANSLATION))
        if match and not (match["point"] and match["point"] == match["group"]):
            digits = re.sub(r"\D", "", match["whole"])
            number = Decimal(f"{match['sign']}{digits or 0}.{match['fraction'] or ''}")
            return number, (match["before"] + match["between"] + match["after"]).strip()
    raise build_invalid_number_error(cell)


def _parse_scientific(match: re.Match[str]) -> Decimal:
    # Excel exports the displayed value, so 1.25E+06 from a narrow column may be a rounded 1254300.
    if match["e"] == "E" and len(match["digits"] or "") < min(5, int(match["power"])):
        message = LazyText(
            "The spreadsheet has rounded this to {value}. Format the column as a number.", value=match[0]
        )
        raise InvalidArgumentError(message)
    return Decimal(match[0].replace(",", "."))


def parse_soums(cell: str) -> int:
    """Parse an integer amount with an optional soum unit."""
    amount, unit = parse_number(cell.strip())
    if not is_soum_unit(unit) or amount % 1:
        message = LazyText("“{value}” is not a whole number of soums.", value=cell[:_MAX_NUMBER_LENGTH])
        raise InvalidArgumentError(message)
    return int(amount)


def is_soum_unit(unit: str) -> bool:
    return not unit or _SOUM_UNIT_PATTERN.fullmatch(unit) is not None


def build_invalid_number_error(cell: str) -> InvalidArgumentError:
    return InvalidArgumentError(LazyText("“{value}” is not a number.", value=cell[:_MAX_NUMBER_LENGTH]))
