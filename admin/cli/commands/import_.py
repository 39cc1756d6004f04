"""`naqd import`: import a catalog file and print the report."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import BinaryIO

import click

from admin.cli.context import run_with_context
from shop.core.actor import SYSTEM
from shop.core.config import Config
from shop.core.errors import InvalidArgumentError
from shop.importing.amounts import parse_rate
from shop.importing.formats.column_mapping import SELECTABLE_COLUMNS
from shop.importing.importer import ImportOptions, ProgressCallback, import_file
from shop.importing.report import ImportIssue, ImportReport, sort_issues
from shop.spreadsheets.cells import MAX_FILE_MEGABYTES

_MAX_PRINTED_WARNINGS = 30


def _parse_rate_option(_context: click.Context, _option: click.Parameter, raw_rate: str | None) -> Decimal | None:
    try:
        return None if raw_rate is None else parse_rate(raw_rate)
    except InvalidArgumentError as error:
        raise click.BadParameter(str(error)) from None


def _parse_column_options(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    titles = {column.strip(): title.strip() for column, _, title in (pair.partition("=") for pair in pairs)}
    if not titles.keys() <= set(SELECTABLE_COLUMNS) or not all("=" in pair for pair in pairs):
        raise click.BadParameter(f"write FIELD=TITLE, where FIELD is one of {', '.join(SELECTABLE_COLUMNS)}.")
    return titles


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--rate", metavar="R", callback=_parse_rate_option, help="Soums per unit of the file's currency.")
@click.option(
    "--column",
    "columns",
    metavar="FIELD=TITLE",
    multiple=True,
    callback=_parse_column_options,
    help='Which column holds a field, as in "price=Цена розничная". With no title, the field is not read.',
)
@click.option("--sheet", metavar="NAME", default="", help="Read only this sheet of a workbook.")
@click.option("--known-only", is_flag=True, help="Update the SKUs that the shop has, and add none.")
@click.option(
    "--accept-price-changes",
    is_flag=True,
    help="Apply suspicious prices: under 1,000 soums, or at least five times higher or lower than the current price.",
)
@click.option("--no-images", is_flag=True, help="Leave pictures and video as they are.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.pass_obj
def command(
    config: Config,
    file: BinaryIO,
    dry_run: bool,
    rate: Decimal | None,
    columns: dict[str, str],
    sheet: str,
    known_only: bool,
    accept_price_changes: bool,
    no_images: bool,
    as_json: bool,
) -> None:
    """Load a catalog: all of it or, if there is any error, none.

    FILE is Naqd's template or a price list (CSV, XLSX, XLS, ODS), a Shopify or WooCommerce product export,
    a Yandex YML feed, or what `naqd export products` wrote.
    """
    data = file.read((MAX_FILE_MEGABYTES << 20) + 1)
    options = ImportOptions(
        rate,
        columns,
        images=not no_images,
        dry_run=dry_run,
        sheet=sheet,
        known_only=known_only,
        accept_price_changes=accept_price_changes,
    )
    with _open_progress_bar() as on_progress:
        report = run_with_context(config, lambda context: import_file(context, SYSTEM, data, options, on_progress))
    if as_json:
        click.echo(json.dumps(report.to_json(), ensure_ascii=False))
    else:
        _print_report(report, dry_run)
    if report.errors:
        raise SystemExit(1)


@contextmanager
def _open_progress_bar() -> Iterator[ProgressCallback]:
    with click.progressbar(length=100, label="Importing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda fraction: bar.update(int(fraction * 100) - bar.pos)


def _print_report(report: ImportReport, dry_run: bool) -> None:
    _print_issues("Warning", report.warnings[:_MAX_PRINTED_WARNINGS])
    if len(report.warnings) > _MAX_PRINTED_WARNINGS:
        click.echo(f"…and {len(report.warnings) - _MAX_PRINTED_WARNINGS} more warnings; --json lists them.", err=True)
    _print_issues("Error", report.errors)
    if report.errors:
        click.echo("Nothing was imported.", err=True)
        return
    unchanged_count = report.variants - report.created - report.updated
    click.echo(
        f"Products: {report.products}. Variants: {report.variants} "
        f"({report.created} new, {report.updated} changed, {unchanged_count} unchanged)."
    )
    if report.untracked:
        examples = ", ".join(report.untracked[:10]) + (", …" if len(report.untracked) > 10 else "")
        click.echo(f"With no stock count, so untracked and always sellable: {len(report.untracked)} ({examples}).")
    if report.to_fetch:
        click.echo(f"Pictures and videos for the worker to fetch: {report.to_fetch}.")
    if dry_run:
        click.echo("This was a dry run: nothing was changed.")


def _print_issues(severity: str, issues: list[ImportIssue]) -> None:
    for issue in sort_issues(issues):
        location = f" in row {issue.row}" if issue.row else ""
        click.echo(f"{severity}{location}: {issue.format_message('en')}", err=True)
