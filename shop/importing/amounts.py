"""Parses price and stock cells, and detects currencies and multipliers in titles and notes."""

import re
from decimal import ROUND_HALF_UP, Decimal

from shop.catalog.limits import MAX_PRICE, MAX_STOCK_UNITS
from shop.core.errors import InvalidArgumentError
from shop.core.money import format_thousands
from shop.core.text import normalize_text
from shop.i18n import LazyText
from shop.spreadsheets.cells import DollarCell, NumericCell
from shop.spreadsheets.numbers import build_invalid_number_error, is_soum_unit, parse_number

_CURRENCY_PATTERNS = {
    "USD": r"\$|\busd\b|\bdollar|\bдолл|\bу\.?\s?е\b|\by\.e\b",
    "EUR": r"€|\beur\b|\beuro\b|\bевро\b|\byevro\b",
    "RUB": r"₽|\bru[br]\b|\brubl|\bруб(л|\b)|^р\.?$",
    "KZT": r"₸|\bkzt\b|\bтенге\b|^тг\.?$",
    "GBP": r"£|\bgbp\b",
    "CNY": r"¥|\bcny\b|\bюан|\byuan\b",
}
_CURRENCY_PATTERN = re.compile(
    "|".join(f"(?P<{code}>{pattern})" for code, pattern in _CURRENCY_PATTERNS.items()), re.IGNORECASE
)
_MULTIPLIER_PATTERN = re.compile(
    r"(?P<thousand>\b(ming(da)?|минг(да)?|тыс(яч\w*)?|thousands?|k)\b|(?<![\d ,.])\s?['’(]000\b)\.?"
    r"|\b(mln|млн|millions?|миллион\w*)\b\.?",
    re.IGNORECASE,
)
_PER_UNIT_SUFFIX = re.compile(r"(/ ?|\bза )(шт|ед|dona|дона|pcs?)\.?$", re.IGNORECASE)
_PRICE_KEYWORDS = re.compile(r"\b(tsen[ai]|nar[xh](i|lar|lari)?|prices?|prays|valyuta)\b")
_SALES_TERMS_KEYWORDS = re.compile(r"\b(kurs|rate|dostavk|yetkaz|deliver|oplat|tolov|payment)")
_PRICE_UNIT_PHRASE = re.compile(
    r"""(?:\b(?:в|in)\s | (?:валюта|valyuta|currency):\s?) [^\s\d]+ (?!\S)      # в долларах
        | (?<![\d\s]) \s (?:(?:ming|минг|mln|млн)\s)? [^\s\d]+ \s? (?:da|да)\b  # ming soʻmda, not after a number
        | [(,] \s? [^\s\d]+ (?:\sс[уў]м|\sso.?m)? \)? $                         # (тыс. сум)""",
    re.IGNORECASE | re.VERBOSE,
)
_MAX_DOLLAR_AMOUNT = 5000  # Google Sheets also applies its dollar format to amounts in soums
_AMBIGUOUS_NUMBER = re.compile(r"\D*[1-9]\d{0,2}([.,])(\d{3})\D*")
_STOCK_UNIT_PATTERN = re.compile(
    r"((bolee|bolshe|ot|over|v nalichii) ?)?"
    r"(sht(uk[ai]?)?|dona|ta|pcs?|pieces?|units?|ed|up(ak)?|par[ai]?|juft|kompl(ekt)?|kg|l|m|quti|pachka)?"
)
_OUT_OF_STOCK_PATTERN = re.compile(
    r"net( v nalichii| na sklade)?|otsutstvuet|zakonchil\w+|(pod|na) zakaz|ojidaetsya|v puti"
    r"|(sotuvda |omborda )?yoq|mavjud emas|tuga(gan|di)|qolma(gan|di)|buyurtma\w*( \w+)?|kutilmoqda"
    r"|no|out ?of ?stock|sold out|pre ?order"
)
_IN_STOCK_PATTERN = re.compile(
    r"(est )?(v nalichii|na sklade)|est|da|mnogo|malo|dostatochno"
    r"|(sotuvda |omborda )?(bor|mavjud)|ha|kop|kam|yes|in ?stock|available"
)
_ON_REQUEST_PATTERN = re.compile(
    r"(tsena )?(dogovornaya|po zaprosu|utochnyayte|zvonite)|(narxi? )?kelish\w+( holda)?|(price )?on request"
)


def find_currency(text: str) -> str | None:
    match = _CURRENCY_PATTERN.search(text)
    return match.lastgroup if match else None


def find_multiplier(text: str) -> int:
    """Return the multiplier that `text` names, or 1: 1000 for `Цена, тыс. сум`."""
    match = _MULTIPLIER_PATTERN.search(text)
    return 1 if not match else 1000 if match["thousand"] else 1_000_000


def find_price_unit(note: str) -> str:
    """Return the phrase of `note` that names the price unit (`в долларах`, `ming soʻmda`), or an empty string."""
    normalized = normalize_text(note := note[:200])
    if not _PRICE_KEYWORDS.search(normalized) or _SALES_TERMS_KEYWORDS.search(normalized):
        return ""
    for phrase in _PRICE_UNIT_PHRASE.findall(note):
        if find_multiplier(phrase) > 1 or (find_currency(phrase) and not contains_soum_unit(note)):
            return str(phrase).strip(" (),")
    return ""


def contains_soum_unit(text: str) -> bool:
    return re.search(r"\b(s(o|u|ou)m(s|da|ax)?|uzs)\b", normalize_text(text)) is not None


def is_price_on_request(cell: str) -> bool:
    return not cell[-1].isdigit() and _ON_REQUEST_PATTERN.fullmatch(normalize_text(cell[:40])) is not None


def parse_price(cell: str, *, allows_fraction: bool) -> tuple[Decimal, str | None]:
    """Return the amount and the currency code, which is None unless the cell specifies one.

    With `allows_fraction`, text such as `12.345` is ambiguous and raises `InvalidArgumentError`.
    """
    amount, unit = parse_number(cell)
    currency = "USD" if isinstance(cell, DollarCell) and 0 < amount < _MAX_DOLLAR_AMOUNT else None
    if unit:
        unit = _PER_UNIT_SUFFIX.sub("", unit).strip()
        if (multiplier := find_multiplier(unit)) > 1:
            amount, unit, allows_fraction = amount * multiplier, _MULTIPLIER_PATTERN.sub("", unit).strip(), True
        if not (currency := "UZS" if is_soum_unit(unit) else find_currency(unit)):
            raise build_invalid_number_error(cell)
    if allows_fraction and not isinstance(cell, NumericCell) and _AMBIGUOUS_NUMBER.fullmatch(cell):
        raise _build_ambiguous_number_error(cell)
    if amount < 0:
        raise InvalidArgumentError(LazyText("A price cannot be negative."))
    return amount, currency


def parse_rate(raw_rate: str) -> Decimal:
    rate, currency = parse_price(raw_rate.strip(), allows_fraction=True)
    if not 0 < rate <= MAX_PRICE or currency not in {None, "UZS"}:
        raise InvalidArgumentError(LazyText("The rate is a number above zero, such as 12650."), "rate")
    return rate


def round_to_soums(amount: Decimal) -> int:
    if amount > MAX_PRICE:
        raise _build_too_large_error(MAX_PRICE)
    return int(amount.to_integral_value(ROUND_HALF_UP))


def parse_availability(cell: str) -> bool | None:
    """Parse an availability phrase such as `в наличии`. Return None for any other cell, including a count."""
    if cell.isdigit():
        return None
    normalized = normalize_text(cell[:40])
    if _IN_STOCK_PATTERN.fullmatch(normalized) or not cell.strip("+✓✔✅\ufe0f"):
        return True
    return False if _OUT_OF_STOCK_PATTERN.fullmatch(normalized) else None


def parse_stock(cell: str, price_cell: str = "") -> int:
    """Parse a unit count. A lower bound such as `>10` is parsed as 10."""
    quantity, unit = parse_number(cell)
    if unit and ("<" in unit or "%" in unit or not _STOCK_UNIT_PATTERN.fullmatch(normalize_text(unit))):
        raise build_invalid_number_error(cell)
    if not isinstance(cell, NumericCell) and (match := _AMBIGUOUS_NUMBER.fullmatch(cell)) and match[2] == "000":
        # 1C formats 5 units as 5,000. `price_cell` shows whether the separator is a decimal one in this file.
        if re.search(rf"\d[{match[1]}]\d\d?\D*$", price_cell):
            quantity /= 1000
        elif not re.search(rf"\d[{match[1]}]\d{{3}}", price_cell):
            raise _build_ambiguous_number_error(cell)
    if abs(quantity) > MAX_STOCK_UNITS:
        raise _build_too_large_error(MAX_STOCK_UNITS)
    if quantity % 1:
        raise InvalidArgumentError(LazyText("Stock is counted in whole units, and “{value}” is not one.", value=cell))
    return int(quantity)


def _build_ambiguous_number_error(cell: str) -> InvalidArgumentError:
    message = LazyText("“{value}” may mean thousands or a fraction. Write it without that mark.", value=cell)
    return InvalidArgumentError(message)


def _build_too_large_error(maximum: int) -> InvalidArgumentError:
    message = LazyText("This number is too large. The most is {most}.", most=format_thousands(maximum))
    return InvalidArgumentError(message)
