"""The report of an import or a dry run. Field names are stored as JSON in `uploads.report`."""

from dataclasses import dataclass, field
from typing import Self, override

from shop.catalog.suspicious_prices import PriceReview
from shop.i18n import JoinedText, Language, LazyText

MAX_ISSUE_COUNT = 10_000
MAX_EXAMPLE_COUNT = 200


class SheetRowNumber(int):
    """A row number with its sheet name, for imports that read several sheets."""

    sheet: str

    def __new__(cls, number: int, sheet: str) -> Self:
        instance = super().__new__(cls, number)
        instance.sheet = sheet
        return instance

    @override
    def __str__(self) -> str:
        return f"{int(self)} ({self.sheet})"


@dataclass(frozen=True, slots=True)
class ImportIssue:
    row: int | None  # None for an issue of the whole file
    column: str
    text: LazyText
    is_question: bool = False  # an import option resolves it without a change to the file
    sheet: str = ""

    def format_message(self, language: Language) -> str:
        return JoinedText(": ", [*filter(None, (self.sheet, self.column)), self.text]).translate(language)

    def to_json(self, language: Language) -> dict[str, object]:
        return {"row": self.row, "column": self.column, "message": self.format_message(language)}


def sort_issues(issues: list[ImportIssue]) -> list[ImportIssue]:
    return sorted(issues, key=lambda issue: (issue.sheet, issue.row or 0))


@dataclass(frozen=True, slots=True)
class VariantChange:
    sku: str
    name: str
    is_new: bool
    fields: dict[str, tuple[object, object]]  # (old value, new value) by template column


@dataclass(frozen=True, slots=True)
class AmbiguousColumn:
    """The titles of the columns that could each map to `field`."""

    field: str
    titles: list[str]


@dataclass
class ImportReport:
    """`products` and `variants` count the file's contents; `created` and `updated` count variants."""

    format: str = "template"
    columns: dict[str, str] = field(default_factory=dict)  # the file's column title by template column
    titles: list[str] = field(default_factory=list)  # all column titles, if the format supports column overrides
    sheets: list[str] = field(default_factory=list)  # the names of the sheets that contain a table
    questions: list[AmbiguousColumn] = field(default_factory=list)
    needs_rate: bool = False
    price_unit: str = ""  # from a note above the table, such as `Цены в долларах`
    stray_unit: str = ""  # from a note inside or below the table
    currency: str = ""  # the file's currency codes other than UZS
    products: int = 0
    variants: int = 0
    created: int = 0
    updated: int = 0
    to_fetch: int = 0
    untracked: list[str] = field(default_factory=list)  # SKUs without a stock count, which are always sellable
    price_review: PriceReview | None = None  # the suspicious prices, accepted or not
    needs_only_price_acceptance: bool = False  # every error is an unaccepted suspicious price
    price_acceptance_option: str = "--accept-price-changes"  # the option name used in error messages
    examples: list[VariantChange] = field(default_factory=list)
    errors: list[ImportIssue] = field(default_factory=list)
    warnings: list[ImportIssue] = field(default_factory=list)

    def add_error(self, row: int | None, column: str, text: LazyText, *, is_question: bool = False) -> None:
        _append_issue(self.errors, self._build_issue(row, column, text, is_question))

    def add_question(self, text: LazyText) -> None:
        self.errors.append(ImportIssue(None, "", text, is_question=True))

    def add_warning(self, row: int | None, column: str, text: LazyText) -> None:
        _append_issue(self.warnings, self._build_issue(row, column, text))

    def add_file_warning(self, text: LazyText) -> None:
        self.add_warning(None, "", text)

    def to_json(self, language: Language = "en") -> dict[str, object]:

        return {
            "products": self.products,
            "variants": self.variants,
            "created": 0 if self.errors else self.created,
            "updated": 0 if self.errors else self.updated,
            "untracked": len(self.untracked),
            "errors": [issue.to_json(language) for issue in sort_issues(self.errors)],
            "warnings": [issue.to_json(language) for issue in sort_issues(self.warnings)],
        }

    def _build_issue(self, row: int | None, column: str, text: LazyText, is_question: bool = False) -> ImportIssue:
        sheet = row.sheet if isinstance(row, SheetRowNumber) else ""
        return ImportIssue(row and int(row), self.columns.get(column, column), text, is_question, sheet)


def _append_issue(issues: list[ImportIssue], issue: ImportIssue) -> None:
    if len(issues) < MAX_ISSUE_COUNT or issue.row is None:
        issues.append(issue)
    if len(issues) == MAX_ISSUE_COUNT:
        message = LazyText("Only the first {count} are listed.", count=MAX_ISSUE_COUNT)
        issues.append(ImportIssue(None, "", message, issue.is_question))
