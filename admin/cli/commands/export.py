"""`naqd export`: write products or orders as a spreadsheet or JSON Lines."""

import sys
from contextlib import AbstractContextManager, aclosing
from pathlib import Path
from typing import IO, get_args

import click

from admin.cli.context import run_with_context
from shop.context import AppContext
from shop.core.config import Config
from shop.core.private_files import is_stream, write_private_file
from shop.importing.export import iter_product_export_batches
from shop.importing.template import EXPORT_COLUMNS
from shop.reports.order_export import (
    ORDER_COLUMNS,
    RowBatches,
    iter_order_export_batches,
    iter_test_order_export_batches,
)
from shop.spreadsheets.writing import SheetFormat, stream_sheet

_FORMATS: tuple[SheetFormat, ...] = get_args(SheetFormat)


@click.command("export")
@click.argument("what", type=click.Choice(["products", "orders", "test-orders"]))
@click.option(
    "--format",
    "kind",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="By default the output's ending, or else jsonl.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, writable=True, readable=False, allow_dash=True),
    default="-",
    help="A file to write.",
)
@click.pass_obj
def command(config: Config, what: str, kind: SheetFormat | None, output: str) -> None:
    """Write out the catalog or the orders. An exported catalog can be edited and imported again."""
    sheet_format = kind or next((name for name in _FORMATS if Path(output).suffix.lower() == f".{name}"), "jsonl")
    if sheet_format == "xlsx" and output == "-" and sys.stdout.isatty():
        raise click.UsageError("A workbook cannot be shown in a terminal. Add --output FILE.")

    async def write_export(context: AppContext) -> None:
        header, batches = _open_dataset(context, what)
        try:
            with _open_output(output) as file:
                async with aclosing(batches):  # also closes the cursor after a broken pipe
                    async for chunk in stream_sheet(sheet_format, header, batches):
                        file.write(chunk)
        except BrokenPipeError:  # click exits silently on this error
            raise
        except OSError as error:
            raise click.ClickException(f"Cannot write {output} ({error.strerror}).") from error

    run_with_context(config, write_export)


def _open_output(output: str) -> AbstractContextManager[IO[bytes]]:
    if output == "-" or is_stream(Path(output)):
        return click.open_file(output, "ab")  # "wb" would truncate the file behind `/dev/stdout >> FILE`
    return write_private_file(Path(output))


def _open_dataset(context: AppContext, dataset: str) -> tuple[tuple[str, ...], RowBatches]:
    if dataset == "products":
        return EXPORT_COLUMNS, iter_product_export_batches(context)
    iter_batches = iter_order_export_batches if dataset == "orders" else iter_test_order_export_batches
    return ORDER_COLUMNS, iter_batches(context.pool)
