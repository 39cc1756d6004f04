"""Import entry points: parse, plan, validate and apply. Any error prevents all catalog writes."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from shop.catalog.locking import acquire_catalog_lock
from shop.context import AppContext
from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError, ServiceUnavailableError
from shop.db.connection import Transaction
from shop.db.statements import Statement
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.importing.apply import apply_plan
from shop.importing.existing import load_existing_records
from shop.importing.formats.detection import read_records
from shop.importing.guards import check_suspicious_prices, check_variant_limit
from shop.importing.media_plan import MediaPlan
from shop.importing.parsing import parse_rows
from shop.importing.planning import build_plan
from shop.importing.report import ImportReport
from shop.importing.template import CatalogRow
from shop.inventory.counts import apply_pending_counts
from shop.media.store import MediaStore

type ProgressCallback = Callable[[float], None]  # receives the completed fraction, from 0 to 1
_PARSED_PROGRESS, _PLANNED_PROGRESS, _WRITE_PROGRESS = 0.25, 0.4, 0.6


@dataclass(frozen=True)
class ImportOptions:
    """Stored as JSON in `uploads.choices`, so the field names are fixed."""

    rate: Decimal | None = None  # soums per unit of the file's currency
    columns: dict[str, str] = field(default_factory=dict)  # column title by field; "" leaves the field unmapped
    images: bool = True
    dry_run: bool = False
    sheet: str = ""  # if set, the only sheet to read
    known_only: bool = False  # skip rows whose SKU is not in the catalog
    accept_price_changes: bool = False  # accept every suspicious price
    accepted_price_digest: str | None = None  # accept exactly the prices of one PriceReview


async def import_file(
    context: AppContext,
    actor: Actor,
    data: bytes,
    options: ImportOptions,
    on_progress: ProgressCallback = lambda _fraction: None,
    build_result_statement: Callable[[ImportReport], Statement] | None = None,
) -> ImportReport:
    """Import a file of any supported format in its own transaction. CPU-bound: do not call it in a web process.

    The statement from `build_result_statement` runs in that transaction, even if the report has errors.
    """
    report = ImportReport()
    rows = await asyncio.to_thread(_parse_file, data, options, report)
    on_progress(_PARSED_PROGRESS)
    store = MediaStore(context.config.media_dir) if options.images else None
    async with context.pool.begin() as db:
        if not (options.dry_run or report.errors):
            await acquire_catalog_lock(db, disable_lock_timeout=True)
        await _plan_and_apply(db, actor, rows, report, store, options, on_progress)
        if build_result_statement:
            await db.execute_atomically(build_result_statement(report))
    with suppress(ServiceUnavailableError):  # the import is committed; its outbox job applies the remaining counts
        await apply_pending_counts(context.pool)
    return report


async def import_rows(
    db: Transaction,
    actor: Actor,
    records: Iterable[Mapping[str, object]],
    store: MediaStore | None = None,
    *,
    dry_run: bool = False,
    accept_price_changes: bool = False,
) -> ImportReport:
    """Import template rows, numbered from 1, with prices in soums. Holds the catalog lock until `db` ends.

    `images` and `video` may contain keys of `store`, and are ignored if `store` is None.
    """
    report = ImportReport(price_acceptance_option="accept_price_changes: true")
    nonempty_cells = (
        {column: text for column, value in record.items() if value is not None and (text := str(value).strip())}
        for record in records
    )
    rows = parse_rows(enumerate(nonempty_cells, 1), report, rate=Decimal(1))
    await acquire_catalog_lock(db)
    options = ImportOptions(dry_run=dry_run, accept_price_changes=accept_price_changes)
    await _plan_and_apply(db, actor, rows, report, store, options, lambda _fraction: None)
    return report


def _parse_file(data: bytes, options: ImportOptions, report: ImportReport) -> list[CatalogRow]:
    try:
        rows = parse_rows(read_records(data, options.columns, report, options.sheet), report, options.rate)
    except InvalidArgumentError as error:
        report.add_error(None, "", error.message)
        return []
    if not rows and not report.errors:
        report.add_error(None, "", LazyText("The file has no products in it."))
    return rows


async def _plan_and_apply(
    db: Transaction,
    actor: Actor,
    rows: list[CatalogRow],
    report: ImportReport,
    store: MediaStore | None,
    options: ImportOptions,
    on_progress: ProgressCallback,
) -> None:
    """Requires the catalog lock, unless `options.dry_run` is set or `report` already has errors."""
    existing = await load_existing_records(db, rows, is_price_list=report.format == "price_list")
    if options.known_only and (unknown_count := sum(row.sku not in existing.variants for row in rows)):
        report.add_file_warning(LazyText("Rows skipped, as the shop has no such SKU: {count}.", count=unknown_count))
        rows = [row for row in rows if row.sku in existing.variants]
    plan = await asyncio.to_thread(build_plan, rows, existing, MediaPlan(store, report), report)
    await check_variant_limit(db, rows, existing, report)
    del existing  # frees memory before the writes
    on_progress(_PLANNED_PROGRESS)
    if report.errors:
        report.created = report.updated = 0
    check_suspicious_prices(
        plan, report, accept_all=options.accept_price_changes, accepted_digest=options.accepted_price_digest
    )
    if not (report.errors or options.dry_run):
        if report.created or report.updated:
            events = build_event_statements("catalog.imported", actor, created=report.created, updated=report.updated)
            await db.execute_atomically(*events)
        await apply_plan(db, actor, plan, lambda fraction: on_progress(_PLANNED_PROGRESS + _WRITE_PROGRESS * fraction))
