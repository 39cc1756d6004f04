"""`naqd import` into a running shop, while orders are placed for the very variants that it writes.

uv run python -m tests.benchmarks.importing --help
"""

import asyncio
import json
import tempfile
import time
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from statistics import median

import click
import psutil

from admin.embedded import start_embedded_servers
from migrations.apply import migrate_database
from shop.context import open_context
from shop.core.config import Config
from shop.importing.template import COLUMNS
from shop.ops.consistency import run_consistency_checks
from shop.spreadsheets.writing import encode_sheet
from tests.benchmarks import product_names
from tests.benchmarks.contenders import RAISED_LIMITS, STOCK, build_description
from tests.benchmarks.journey import get_database_cpu_seconds, print_row
from tests.support.databases import clone_database
from tests.support.factories import add_order, configure_shop
from tests.support.importing import import_text
from tests.support.processes import start_command, start_service
from tests.support.sql import query_value

HEADER = "Variants|Format|Import|Seconds|CPU s: import|database|Peak MB|Orders meanwhile|Order p50 ms|Slowest order ms"
SIZES = ("S", "M")
INITIAL_PRODUCT_COUNT = 20  # products imported beforehand, which the concurrent orders request


def build_catalog_file(file_format, variants, increment=0):
    rows = (
        {"product_id": product.sku, "sku": f"{product.sku}-{size}", "options": f"Oʻlcham: {size}"}
        | {f"name_{product.language}": product.name, f"description_{product.language}": build_description(product)}
        | {"category": product.category, "brand": product.brand, "price": 9000 + product.price % 900_000 + increment}
        | {"stock": STOCK + increment}
        for product in product_names.generate_products(variants // len(SIZES))
        for size in SIZES
    )
    return encode_sheet(
        file_format, COLUMNS, ([row.get(column) for column in COLUMNS] for row in islice(rows, variants))
    )


async def run_order_loop(context, items, milliseconds):
    for index in count():
        started_at = time.perf_counter()
        await add_order(context, items[index % len(items)])
        milliseconds.append(1000 * (time.perf_counter() - started_at))
        await asyncio.sleep(0.05)


async def measure_import(context, file, items):
    async with context.pool.acquire() as db:
        postmaster = psutil.Process(await query_value(db, "SELECT pg_backend_pid()")).parent()
    orders, started_at, cpu, peak = [], time.perf_counter(), 0, 0
    initial_database_cpu = get_database_cpu_seconds(postmaster)
    async with asyncio.TaskGroup() as group, start_command(context.config, "import", file, "--json") as command:
        order_task = group.create_task(run_order_loop(context, items, orders))
        process = psutil.Process(command.process.pid)
        while command.process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            await asyncio.sleep(0.02)
        seconds = time.perf_counter() - started_at
        order_task.cancel()
        assert command.process.returncode == 0, command.output[:1000] + command.errors
        report = json.loads(command.output)
    summary = f"{report['created']} new, {report['updated']} changed"
    return (
        summary,
        f"{seconds:.1f}",
        f"{cpu:.1f}",
        f"{get_database_cpu_seconds(postmaster) - initial_database_cpu:.1f}",
        peak >> 20,
        len(orders),
        round(median(orders)),
        round(max(orders)),
    )


async def run_benchmark(servers, file_format, variants):
    file = Path(servers.data_dir) / f"catalog.{file_format}"
    async with clone_database(servers, "template0") as url:
        await asyncio.to_thread(migrate_database, url)
        config = servers.model_copy(update={"database_url": url, "data_dir": servers.data_dir / "shop"})
        async with open_context(config) as context, start_service(config, "serve", "--port", 0, "--processes", 1):
            await configure_shop(context, **RAISED_LIMITS)
            await import_text(context, build_catalog_file("csv", INITIAL_PRODUCT_COUNT * len(SIZES)))
            items = [
                (product.sku, f"{product.sku}-S", 1)
                for product in product_names.generate_products(INITIAL_PRODUCT_COUNT)
            ]
            for increment in (0, 500):  # a new catalog, then new prices and stock for all of it
                file.write_bytes(build_catalog_file(file_format, variants, increment))
                print_row([variants, file_format, *await measure_import(context, file, items)])
            assert await run_consistency_checks(context.pool) == []


@click.command()
@click.option("--variants", "sizes", multiple=True, default=[50_000, 500_000], show_default=True)
@click.option("--format", "kinds", multiple=True, type=click.Choice(["csv", "xlsx"]), default=["csv", "xlsx"])
def main(sizes, kinds):
    """Both options may be repeated."""
    print_row(HEADER.split("|"))
    with (
        tempfile.TemporaryDirectory() as directory,
        start_embedded_servers(Config(data_dir=directory, database_url="", redis_url="")) as servers,
    ):
        for file_format in kinds:
            for variants in sizes:
                asyncio.run(run_benchmark(servers, file_format, variants))


if __name__ == "__main__":
    main()
