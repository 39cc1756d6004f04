"""Converts text records to validated `CatalogRow`s, and reports every invalid cell."""

import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from statistics import median

from shop.catalog import limits
from shop.catalog.suspicious_prices import MIN_PLAUSIBLE_PRICE
from shop.core.errors import InvalidArgumentError
from shop.core.text import sanitize_text
from shop.i18n import LANGUAGES, LazyText
from shop.importing import amounts
from shop.importing.formats.cells import DASHES
from shop.importing.formats.skus import ROUNDED_CODE_PATTERN
from shop.importing.report import ImportReport
from shop.importing.template import PUBLISHED, UNPUBLISHED, CatalogRow, Record
from shop.spreadsheets.cells import DateCell, ErrorCell

MAX_PLAUSIBLE_PRICE = 100_000_000
_MIN_PLATFORM_MEDIAN_PRICE = 5000  # in platform exports a lower median usually means roubles

_MAX_LENGTHS = {
    **dict.fromkeys(("sku", "product_id", "export_mark"), limits.MAX_CODE_LENGTH),
    **dict.fromkeys(("category", "brand"), limits.MAX_LABEL_LENGTH),
    **{f"name_{language}": limits.MAX_NAME_LENGTH for language in LANGUAGES},
    **{f"description_{language}": limits.MAX_DESCRIPTION_LENGTH for language in LANGUAGES},
    "options": limits.MAX_OPTIONS_LENGTH,
}
_NON_TEXT_COLUMNS = {"price", "old_price", "stock", "images", "video"}
_SKU_METADATA_COLUMNS = {"source_sku", "generated_sku"}
_NULL_VALUES = {*DASHES, "n/a", "na", "null", "none", "nan"}
_FORMULA_ERROR = re.compile(r"#(N/A|Н/Д|(REF|VALUE|DIV/0|NUM|ССЫЛКА|ЗНАЧ|ДЕЛ/0)!|(NAME|ИМЯ)\?)")
_MOJIBAKE_PATTERN = re.compile("[ЂЃЉЊЌЋЏђѓљњќћџ\ufffd]")  # typical of cp866 or Mac Cyrillic decoded as cp1251
_URL_SEPARATOR = re.compile(r"[\s,;|]+(?=https?://|/media/|[0-9a-f]{32}\b)|\s*[\n|]\s*", re.IGNORECASE)


def parse_rows(records: Iterable[Record], report: ImportReport, rate: Decimal | None = None) -> list[CatalogRow]:
    parser = _RowParser(report, rate)
    if rate and rate != 1:
        pending_records = deque(records)
        parser.infer_unmarked_currency(pending_records, rate)
        records = (pending_records.popleft() for _ in range(len(pending_records)))  # frees each parsed record
    rows = [parser.parse_row(row_number, cells) for row_number, cells in records]
    parser.check_currency(rows)
    return rows


@lru_cache(maxsize=1024)  # rows of one product repeat its texts, and share one str through the cache
def _sanitize_cell(cell: str, max_length: int, multiline: bool) -> str:
    return sanitize_text(cell, max_length=max_length, multiline=multiline)


@lru_cache(maxsize=16)
def _detect_price_unit(title: str, note: str) -> tuple[str | None, int]:
    """Return the currency and the multiplier. A currency in the column `title` overrides one in the table's `note`."""
    multiplier = max(amounts.find_multiplier(title), amounts.find_multiplier(note))
    note_currency = None if amounts.contains_soum_unit(title) else amounts.find_currency(note)
    return amounts.find_currency(title) or note_currency, multiplier


class _RowParser:
    def __init__(self, report: ImportReport, rate: Decimal | None) -> None:
        self._report = report
        self._rate = rate
        self._currencies: set[str] = set()
        self._rounded_count = 0
        self._has_multiplier = False
        self._unmarked_currency: str | None = None

    def infer_unmarked_currency(self, records: Iterable[Record], rate: Decimal) -> None:
        """Infer the currency of unmarked prices by magnitude: next to `$120`, `1 250 000` is UZS and `95` is USD."""
        foreign_amounts: list[Decimal] = []
        unmarked_amounts: list[Decimal] = []
        for _, cells in records:
            with suppress(InvalidArgumentError):
                amount, currency = amounts.parse_price(cells.get("price", "0"), allows_fraction=False)
                if amount and (currency := currency or cells.get("currency")) != "UZS":
                    (foreign_amounts if currency else unmarked_amounts).append(amount)
        if not (foreign_amounts and unmarked_amounts):
            return
        if median(unmarked_amounts) > min(median(foreign_amounts) * rate.sqrt(), MAX_PLAUSIBLE_PRICE / rate):
            self._unmarked_currency = "UZS"
            self._report.add_file_warning(LazyText("Prices with no currency beside them are taken for soums."))

    def parse_row(self, row_number: int, cells: dict[str, str]) -> CatalogRow:
        row = CatalogRow(row_number)
        for column, cell in cells.items():
            if column == "stock" and (in_stock := amounts.parse_availability(cell)) is not None:
                row.in_stock, row.stock = in_stock, None if in_stock else 0
                continue
            if column == "stock" and cell in DASHES:  # accounting formats display 0 as a dash
                self._report.add_warning(row_number, column, LazyText("A dash is taken for zero."))
                row.stock = 0
            if column == "currency" or (column in _NON_TEXT_COLUMNS and cell.lower() in _NULL_VALUES):
                continue
            try:
                setattr(row, column, self._parse_cell(row_number, column, cell, cells))
            except InvalidArgumentError as error:
                row.has_errors = True
                self._report.add_error(row_number, column, error.message)
        return row

    def check_currency(self, rows: list[CatalogRow]) -> None:
        codes = ", ".join(sorted(self._currencies - {"UZS"}))
        self._report.currency = codes
        prices = [row.price for row in rows if row.price and not row.export_mark]
        is_shop_file = self._report.format in {"template", "price_list"}
        # A file whose median price is below this is probably in another currency.
        min_median_price = MIN_PLAUSIBLE_PRICE if is_shop_file else _MIN_PLATFORM_MEDIAN_PRICE
        if len(self._currencies - {"UZS"}) > 1:
            message = LazyText("The prices are in several currencies: {names}. Keep one to a file.", names=codes)
            self._report.add_error(None, "", message)
        elif self._rate:
            return
        elif codes:
            self._request_rate(LazyText("The prices are in {currency}, not in soums.", currency=codes))
        elif (note := self._report.stray_unit) and not (self._currencies or self._has_multiplier):
            self._request_rate(LazyText("A note in the list says that prices are “{note}”.", note=note))
        elif prices and not self._currencies and (median_price := int(median(prices))) < min_median_price:
            message = LazyText("A typical price here is {price}, which is too low for soums.", price=median_price)
            self._request_rate(message)
        elif self._rounded_count:
            message = LazyText("Prices rounded to whole soums: {count}.", count=self._rounded_count)
            self._report.add_file_warning(message)

    def _request_rate(self, reason: LazyText) -> None:
        self._report.needs_rate = True
        message = LazyText("{reason} Give the rate in soums per unit (--rate), or 1 if they are soums.", reason=reason)
        self._report.add_question(message)

    def _parse_cell(self, row_number: int, column: str, cell: str, cells: dict[str, str]) -> object:
        if column in _SKU_METADATA_COLUMNS:
            return cell
        if isinstance(cell, ErrorCell) or (cell[0] == "#" and _FORMULA_ERROR.fullmatch(cell)):
            message = LazyText("This cell holds a formula that gives no value: {value}", value=cell[:40])
            raise InvalidArgumentError(message)
        if column in {"sku", "product_id"} and (isinstance(cell, DateCell) or ROUNDED_CODE_PATTERN.fullmatch(cell)):
            message = LazyText(
                "The spreadsheet has turned this code into {value}. Format the column as text.", value=cell
            )
            raise InvalidArgumentError(message)
        if column.startswith("name") and _MOJIBAKE_PATTERN.search(cell):
            message = LazyText("“{value}” is garbled. Save the file as XLSX or as CSV UTF-8.", value=cell[:40])
            raise InvalidArgumentError(message)
        if max_length := _MAX_LENGTHS.get(column):
            return _sanitize_cell(cell, max_length, column.startswith("description"))
        if column in {"price", "old_price"}:
            return (
                0 if amounts.is_price_on_request(cell) else self._parse_price_cell(column, cell, cells.get("currency"))
            )
        if column == "stock":
            return self._parse_stock_cell(row_number, cell, cells.get("price", ""))
        if column in {"images", "video"}:
            return tuple(filter(None, _URL_SEPARATOR.split(cell.strip(" ,;|"))))
        if (status := cell.lower()) not in {*limits.STATUSES, PUBLISHED, UNPUBLISHED}:
            raise InvalidArgumentError(LazyText("Write active, hidden or archived."))
        return status

    def _parse_price_cell(self, column: str, cell: str, row_currency: str | None) -> int:
        title_currency, multiplier = _detect_price_unit(self._report.columns.get(column, ""), self._report.price_unit)
        implied_currency = row_currency or title_currency or self._unmarked_currency
        is_converted = self._rate not in {None, 1} and implied_currency != "UZS"
        self._has_multiplier |= multiplier > 1
        if multiplier > 1 and amounts.find_multiplier(cell.lstrip("0123456789., ")) > 1:  # as in `45 ming`
            multiplier = 1
        amount, currency = amounts.parse_price(cell, allows_fraction=multiplier > 1 or is_converted)
        if currency := currency or implied_currency:
            self._currencies.add(currency)
        amount *= multiplier * (self._rate if self._rate and currency != "UZS" else 1)
        price = amounts.round_to_soums(amount)
        self._rounded_count += price != amount
        return price

    def _parse_stock_cell(self, row_number: int, cell: str, price_cell: str) -> int:
        if (quantity := amounts.parse_stock(cell, price_cell)) < 0:
            message = LazyText("Negative stock ({value}) becomes zero.", value=quantity)
            self._report.add_warning(row_number, "stock", message)
            return 0
        return quantity
