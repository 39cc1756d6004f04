"""Reports suspicious prices and exceeded variant limits as row errors of an import."""

from shop.catalog.suspicious_prices import build_price_review
from shop.catalog.variant_limit import build_variant_limit_message, count_variants, get_remaining_capacity
from shop.db.connection import Connection
from shop.i18n import LazyText
from shop.importing.existing import ExistingRecords
from shop.importing.plan import ImportPlan
from shop.importing.report import ImportReport
from shop.importing.template import CatalogRow


async def check_variant_limit(
    db: Connection, rows: list[CatalogRow], existing: ExistingRecords, report: ImportReport
) -> None:
    """Report one error per product, at the first row that exceeds the limit."""
    new_rows_by_code: dict[str, list[CatalogRow]] = {}
    for row in {row.sku: row for row in rows if row.sku and row.sku not in existing.variants}.values():
        new_rows_by_code.setdefault(existing.get_product_code(row), []).append(row)
    product_ids = {code: existing.products[code].id for code in new_rows_by_code if code in existing.products}
    stored_counts = await count_variants(db, list(product_ids.values())) if product_ids else {}
    for code, new_rows in new_rows_by_code.items():
        stored_count = stored_counts.get(product_ids.get(code, 0), 0)
        if len(new_rows) > (capacity := get_remaining_capacity(stored_count)):
            message = build_variant_limit_message(code, stored_count + len(new_rows))
            report.add_error(new_rows[capacity].number, "product_id", message)


def check_suspicious_prices(
    plan: ImportPlan, report: ImportReport, *, accept_all: bool, accepted_digest: str | None
) -> None:
    """Report each suspicious price as an error, as a warning under `accept_all`, or not at all if reviewed."""
    report.price_review = review = build_price_review(update for _, update in plan.suspicious_prices)
    if review is None or review.digest == accepted_digest:
        return
    report.needs_only_price_acceptance = not (accept_all or report.errors)
    for row_number, update in plan.suspicious_prices:
        if accept_all:
            report.add_warning(row_number, "price", update.describe())
        else:
            message = LazyText(
                "{reason} Correct this suspicious price, or accept it with {option}.",
                reason=update.describe(),
                option=report.price_acceptance_option,
            )
            report.add_error(row_number, "price", message, is_question=True)
