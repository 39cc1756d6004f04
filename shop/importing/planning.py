"""Computes the import plan from parsed rows and existing records, without database access."""

import re

from msgspec.structs import replace

from shop.catalog.suspicious_prices import PriceUpdate, is_suspicious_price
from shop.core.money import format_thousands
from shop.i18n import LANGUAGES, LazyText
from shop.importing.existing import ExistingRecords, ExistingVariant
from shop.importing.media_plan import MediaPlan
from shop.importing.parsing import MAX_PLAUSIBLE_PRICE
from shop.importing.plan import FieldChanges, ImportPlan, NewVariant, ProductValues, VariantValues
from shop.importing.publication import PublicationState
from shop.importing.report import MAX_EXAMPLE_COUNT, ImportReport, VariantChange
from shop.importing.stock_planning import StockPlanner, build_initial_marker
from shop.importing.template import UNPUBLISHED, CatalogRow

_PRODUCT_COLUMNS = (
    *(f"{text}_{language}" for text in ("name", "description") for language in LANGUAGES),
    *("category", "brand", "product_status"),
)
_REPLACED_LETTER_PATTERN = re.compile(r"\?[^\W\d]")


def build_plan(rows: list[CatalogRow], existing: ExistingRecords, media: MediaPlan, report: ImportReport) -> ImportPlan:
    planner = _Planner(existing, media, report)
    rows_by_code: dict[str, list[CatalogRow]] = {}
    for row in _deduplicate_rows(rows, report):
        rows_by_code.setdefault(existing.get_product_code(row), []).append(row)
    for code, product_rows in rows_by_code.items():
        planner.add_product(code, product_rows)
        report.variants += len(product_rows)
    report.products, report.to_fetch = len(rows_by_code), media.fetch_count
    planner.stock.add_summary_warnings(rows)
    if planner.republished_count:
        report.add_file_warning(LazyText("Variants that go back on sale: {count}.", count=planner.republished_count))
    if planner.off_sale_count:
        message = LazyText(
            "Variants that stay off sale, as they were hidden or archived in the shop: {count}.",
            count=planner.off_sale_count,
        )
        report.add_file_warning(message)
    return planner.plan


def _deduplicate_rows(rows: list[CatalogRow], report: ImportReport) -> list[CatalogRow]:
    rows_by_sku: dict[str, CatalogRow] = {}
    for row in rows:
        if not row.sku:
            if not row.has_errors:
                report.add_error(row.number, "sku", LazyText("This row has no SKU."))
        elif (first := rows_by_sku.setdefault(row.sku, row)) is row:
            continue
        elif replace(row, number=first.number) == first:
            message = LazyText("This row repeats row {row}, and is skipped.", row=first.number)
            report.add_warning(row.number, "", message)
        else:
            message = LazyText("{sku} is also in row {row}.", sku=row.sku, row=first.number)
            if _format_row_label(row, report) != row.sku:
                message = LazyText("Row {row} has the same name. Tell them apart by name or by SKU.", row=first.number)
            report.add_error(row.number, "sku", message)
    return list(rows_by_sku.values())


def _format_row_label(row: CatalogRow, report: ImportReport) -> str:
    """Identify the row in a message: by name if the SKU is generated, otherwise by SKU."""
    return f"“{row.name}”" if report.format == "price_list" and "sku" not in report.columns else row.sku


def _get_display_name(row: CatalogRow, product: ProductValues) -> str:
    return row.name or next(iter(product.names.values()), "")


def _is_republished(changes: FieldChanges, variant_status: str, product_status: str) -> bool:
    new_status = changes["status"][1] if "status" in changes else variant_status
    return new_status == product_status == "active" and bool(changes.keys() & {"status", "product_status"})


class _Planner:
    def __init__(self, existing: ExistingRecords, media: MediaPlan, report: ImportReport) -> None:
        self.plan = ImportPlan(media, {code: product.id for code, product in existing.products.items()})
        self.stock = StockPlanner(self.plan.counts, report)
        self.off_sale_count = self.republished_count = 0
        self._existing = existing
        self._report = report

    def add_product(self, code: str, rows: list[CatalogRow]) -> None:
        stored = self._existing.products.get(code)
        stored_cells = stored.to_cells() if stored else {}
        new_cells = self._collect_product_cells(rows)
        for column, text in new_cells.items():
            new_cells[column] = _restore_lost_letters(text, stored_cells.get(column, ""))
        has_inferred_category = self._report.format == "price_list" and "category" not in self._report.columns
        if has_inferred_category and stored_cells.get("category"):
            new_cells.pop("category", None)  # a category inferred from a heading never overrides the stored one
        publication = PublicationState(stored.status, stored.hidden_by_import) if stored else PublicationState()
        publication = self._resolve_publication(publication, new_cells.get("product_status", ""), rows[0])
        new_cells["product_status"] = publication.status
        product_id = stored.id if stored else None
        product = ProductValues.from_cells(product_id, code, stored_cells | new_cells, publication.hidden_by_import)
        columns = (column for column, text in new_cells.items() if text != stored_cells.get(column))
        product_changes: FieldChanges = {column: (stored_cells.get(column), new_cells[column]) for column in columns}
        if not stored:
            self.plan.new_products.append(product)
        elif product_changes:
            self.plan.changed_products.append(product)
        product_changes |= self.plan.media.add_product(code, rows, stored.media if stored else [])
        position = stored.next_position if stored else 0
        for row in rows:
            if variant := self._existing.variants.get(row.sku):
                self._check_product_code(row, variant, stored_cells)
                self._check_price(row, product, variant.price)
                if changes := self._update_variant(row, variant, publication) | product_changes:
                    self._report.updated += 1
                    self.republished_count += _is_republished(changes, variant.status, product.status)
                    self._record_example(row, product, changes, is_new=False)
            else:
                self._add_variant(row, product, position)
                position += 1

    def _resolve_publication(self, current: PublicationState, status_cell: str, row: CatalogRow) -> PublicationState:
        updated = current.apply_status(status_cell)
        if status_cell == UNPUBLISHED:
            message = LazyText("“{name}” is not published at its source, so it is hidden.", name=row.name or row.sku)
            self._report.add_warning(row.number, "", message)
        return updated

    def _check_product_code(self, row: CatalogRow, stored: ExistingVariant, product_cells: dict[str, str]) -> None:
        if not row.product_id or row.product_id == stored.product_code:
            return
        # Platforms rename product ids, and those of a price list are inferred.
        is_same_product = self._report.format == "price_list" or row.name in {"", *product_cells.values()}
        if not is_same_product or self._report.format == "template" or "product_id" in self._report.columns:
            message = LazyText("{sku} already belongs to the product {id}.", sku=row.sku, id=stored.product_code)
            self._report.add_error(row.number, "product_id", message)

    def _collect_product_cells(self, rows: list[CatalogRow]) -> dict[str, str]:
        """Take each product-level value from the first row that has one, and warn about conflicting rows."""
        cells: dict[str, str] = {}
        for row in rows:
            for column in _PRODUCT_COLUMNS:
                if (value := getattr(row, column)) and cells.setdefault(column, value) != value:
                    first_number = next(other.number for other in rows if getattr(other, column))
                    message = LazyText(
                        "Row {row} of the same product says otherwise, and is the one used.", row=first_number
                    )
                    self._report.add_warning(row.number, column, message)
        return cells

    def _add_variant(self, row: CatalogRow, product: ProductValues, position: int) -> None:
        padded = self._existing.zero_padded_variants.get(row.sku)
        if padded and (not row.name or row.name in padded.names.values()):
            message = LazyText(
                "The shop has {sku}, and this has lost its zeros. Format the column as text.", sku=padded.sku
            )
            self._report.add_error(row.number, "sku", message)
        elif row.has_errors:
            return
        elif not product.names:
            message = LazyText("The shop has no SKU {sku}. To add it, give it a name and a price.", sku=row.sku)
            self._report.add_error(row.number, "sku", message)
        elif row.price is None:
            message = LazyText("{sku} is new, so it needs a price.", sku=_format_row_label(row, self._report))
            self._report.add_error(row.number, "price", message)
        else:
            variant = NewVariant(
                None,
                product.code,
                row.sku,
                row.options,
                row.price,
                row.old_price,
                *self._resolve_publication(PublicationState(), row.variant_status, row),
                counted_from=build_initial_marker(row),
                position=position,
                stock=row.stock,
            )
            if _REPLACED_LETTER_PATTERN.search(row.name):
                message = LazyText(
                    "“{value}” seems to have lost letters. XLSX and CSV UTF-8 keep them.", value=row.name
                )
                self._report.add_warning(row.number, "", message)
            self._normalize_prices(row, variant)
            self._check_price(row, product, 0)
            self.plan.new_variants.append(variant)
            self._report.created += 1
            if row.stock is None:
                self._report.untracked.append(row.sku)
            example_values = {
                "options": row.options,
                "category": product.category,
                "price": row.price,
                "old_price": variant.old_price or "",
                "stock": row.stock,
                "status": next((status for status in (product.status, variant.status) if status != "active"), ""),
            }
            changes: FieldChanges = {column: (None, value) for column, value in example_values.items() if value != ""}
            self._record_example(row, product, changes, is_new=True)

    def _update_variant(
        self, row: CatalogRow, stored: ExistingVariant, product_publication: PublicationState
    ) -> FieldChanges:
        publication, status_cell = PublicationState(stored.status, stored.hidden_by_import), row.variant_status
        if row.price and not stored.price and publication == PublicationState("hidden"):  # hidden for its zero price
            publication = PublicationState()
            status_cell = "" if row.export_mark and status_cell == "hidden" else status_cell
        publication = self._resolve_publication(publication, status_cell, row)
        if row.price and self._report.format != "template":
            self.off_sale_count += publication.is_disabled_by_owner or product_publication.is_disabled_by_owner
        variant = VariantValues(
            stored.id,
            stored.product_code,
            row.sku,
            _restore_lost_letters(row.options, stored.options) or stored.options,
            stored.price if row.price is None else row.price,
            stored.old_price if row.old_price is None else row.old_price or None,
            *publication,
            stored.counted_from,
        )
        if (variant.price, variant.old_price, variant.status) != (stored.price, stored.old_price, stored.status):
            self._normalize_prices(row, variant)
        changes: FieldChanges = {
            column: (getattr(stored, column), getattr(variant, column))
            for column in ("options", "price", "old_price", "status")
            if getattr(stored, column) != getattr(variant, column)
        }
        stock_changes = self.stock.plan_count(row, stored, variant)
        has_new_marker = variant.counted_from != stored.counted_from
        if changes or has_new_marker or variant.hidden_by_import != stored.hidden_by_import:
            self.plan.changed_variants.append(variant)
        return changes | stock_changes

    def _check_price(self, row: CatalogRow, product: ProductValues, current_price: int) -> None:
        if row.price is None or self._report.needs_rate:
            return
        if is_suspicious_price(current_price, row.price):
            update = PriceUpdate(row.sku, _get_display_name(row, product), current_price, row.price)
            self.plan.suspicious_prices.append((row.number, update))
        elif row.price != current_price and row.price > MAX_PLAUSIBLE_PRICE:
            message = LazyText("Check this price: {price} is very high.", price=format_thousands(row.price))
            self._report.add_warning(row.number, "price", message)

    def _normalize_prices(self, row: CatalogRow, variant: VariantValues) -> None:
        if variant.price == 0 and variant.status == "active":
            variant.status = "hidden"
            message = LazyText("{sku} has a zero price, so it is hidden.", sku=_format_row_label(row, self._report))
            self._report.add_warning(row.number, "price", message)
        if variant.old_price and variant.old_price < variant.price:
            message = LazyText("The old price is below the price, so it is dropped.")
            self._report.add_warning(row.number, "old_price", message)
        if (variant.old_price or 0) <= variant.price:
            variant.old_price = None

    def _record_example(self, row: CatalogRow, product: ProductValues, changes: FieldChanges, *, is_new: bool) -> None:
        if (self._report.created if is_new else self._report.updated) <= MAX_EXAMPLE_COUNT:
            name = _get_display_name(row, product)
            self._report.examples.append(VariantChange(row.sku, name, is_new, changes))


def _restore_lost_letters(new_text: str, stored_text: str) -> str:
    """Return `stored_text` if `new_text` equals it except for letters (ʻ, қ, ғ, ҳ) that cp1251 replaced with `?`."""
    if "?" not in new_text or len(new_text) != len(stored_text):
        return new_text
    pairs = zip(new_text, stored_text, strict=True)
    is_lossy_copy = all(new == old or (new == "?" and not old.isascii()) for new, old in pairs)
    return stored_text if is_lossy_copy else new_text
