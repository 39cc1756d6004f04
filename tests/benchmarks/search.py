"""Measures search quality and latency on a real PostgreSQL. See docs/search.md.

python -m tests.benchmarks.search quality [CATALOG.csv QUERIES.jsonl] [--verbose]
python -m tests.benchmarks.search speed [--products 50000]
"""

import asyncio
import csv
import gc
import json
import resource
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from statistics import mean, median, quantiles

import click

from admin.embedded import start_embedded_servers
from admin.processes.web import GC_THRESHOLDS
from migrations.apply import migrate_database
from shop.context import open_context
from shop.core import clock
from shop.core.config import Config
from shop.i18n import LANGUAGES
from shop.search.schemas import SearchRequest
from shop.search.service import SearchService
from tests.benchmarks import product_names
from tests.shop.search.scoring import LABELLED_DIRECTORY, compute_score
from tests.support.sql import query_rows

FULL_TEXT_SQL = """
    SELECT code FROM baseline, websearch_to_tsquery('russian', $1) AS query WHERE words @@ query
    ORDER BY ts_rank(words, query) DESC, code LIMIT 10"""
TRIGRAM_SQL = "SELECT code FROM baseline WHERE $1 <% text ORDER BY $1 <<-> text, code LIMIT 10"


@asynccontextmanager
async def open_temporary_shop(rows):
    """Open a temporary shop with one product for each of `rows`, which use the import template's columns."""
    with tempfile.TemporaryDirectory() as directory:
        empty = Config(data_dir=Path(directory), database_url="", redis_url="")
        with start_embedded_servers(empty) as config:
            await asyncio.to_thread(migrate_database, config.database_url)
            async with open_context(config) as context:
                async with context.pool.acquire() as db:
                    await insert_products(db, rows)
                yield context


async def insert_products(db, rows):
    products, variants, levels = [], [], []
    for number, row in enumerate(rows, 1):
        names = {language: name for language in LANGUAGES if (name := row.get(f"name_{language}"))}
        products.append((number, row["sku"], names, row.get("category", ""), row.get("brand", ""), clock.get_now()))
        variants.append((number, number, row["sku"], int(row["price"])))
        levels.append((number, int(row.get("stock", 1))))
    for table, columns, records in (
        ("products", "id code names category brand created_at", products),
        ("variants", "id product_id sku price", variants),
        ("stock_levels", "variant_id on_hand", levels),
    ):
        await db.raw.copy_records_to_table(table, columns=columns.split(), records=records)
    await db.raw.execute(
        """CREATE EXTENSION IF NOT EXISTS pg_trgm;
           CREATE TABLE baseline AS SELECT code, text, to_tsvector('russian', text) AS words FROM products,
               concat_ws(' ', names->>'uz', names->>'ru', names->>'en', brand) AS text;
           CREATE INDEX ON baseline USING gin (words);
           CREATE INDEX ON baseline USING gin (text gin_trgm_ops);
           ANALYZE"""
    )


def build_engines(service, db):
    async def search_naqd(query):
        return [card.code for card in (await service.search(SearchRequest(query, limit=10))).cards]

    def make_postgres_search(sql):
        async def run_query(query):
            return [row.code for row in await query_rows(db, sql, query)]

        return run_query

    return {
        "naqd": search_naqd,
        "full text": make_postgres_search(FULL_TEXT_SQL),
        "trigrams": make_postgres_search(TRIGRAM_SQL),
    }


async def measure_quality(catalog, queries, verbose):
    rows = list(csv.DictReader(catalog.read_text(encoding="utf-8-sig").splitlines()))
    labelled = [json.loads(line) for line in queries.read_text(encoding="utf-8").splitlines() if line]
    scores = defaultdict(lambda: defaultdict(list))
    async with open_temporary_shop(rows) as context, context.pool.acquire() as db:
        service = SearchService(context)
        async with context.change_feed.run_in_background(), service.run_background_tasks():
            for name, search in build_engines(service, db).items():
                for query in labelled:
                    result_codes = await search(query["query"])
                    score = compute_score(query, result_codes)
                    scores[query["kind"]][name].append(score)
                    if verbose and name == "naqd" and score < 0.9:
                        print(f"{score:.2f} {query['query']!r}: {result_codes}, expected {query['relevant']}")
    names = list(next(iter(scores.values())))
    scores["mean"] = {name: [score for kind in scores.values() for score in kind[name]] for name in names}
    print(f"{catalog.name}: {len(rows)} products\n{'':16}{'queries':>8}", *(f"{name:>10}" for name in names))
    for kind, by_engine in scores.items():
        print(f"{kind:16}{len(by_engine['naqd']):8}", *(f"{mean(by_engine[name]):10.3f}" for name in names))


async def measure_max_stall(is_done):
    """Return the longest event loop block in CPU time, which is independent of machine load."""
    max_stall = 0
    while not is_done():
        before = time.thread_time()
        await asyncio.sleep(0.001)
        max_stall = max(max_stall, time.thread_time() - before)
    return max_stall


def print_latencies(label, seconds):
    percentiles = quantiles(seconds, n=100, method="inclusive")
    print(
        f"{label:28}",
        *(f"{latency * 1000:8.3f}" for latency in (mean(seconds), median(seconds), percentiles[94], max(seconds))),
    )


async def measure_latencies(search, arguments, timer):
    seconds = []
    for argument in arguments:
        before = timer()
        await search(argument)
        seconds.append(timer() - before)
    return seconds


async def measure_speed(count):
    rows = (
        {**vars(product), f"name_{product.language}": product.name}
        for product in product_names.generate_products(count)
    )
    async with open_temporary_shop(rows) as context, context.pool.acquire() as db:
        service = SearchService(context)
        gc.freeze()  # as the server does
        gc.set_threshold(*GC_THRESHOLDS)
        async with context.change_feed.run_in_background(), service.run_background_tasks():
            started = time.process_time()
            stall = await measure_max_stall(lambda: service.is_ready)
            print(f"{count} products loaded in {time.process_time() - started:.1f} s of CPU")
            print(f"longest hold on the event loop meanwhile: {stall * 1000:.0f} ms")
            await measure_searches(service, db)
            await measure_large_change(service, db, count)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory of the process: {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB")


async def measure_large_change(service, db, count):
    """Rename every product in one commit, as an import does, and measure the indexing delay."""
    await db.raw.execute(
        """UPDATE products SET names = jsonb_build_object(
               'uz', coalesce(names->>'uz', names->>'ru') || ' Navruzbek ' || (id + 7000000))"""
    )
    started = time.perf_counter()
    for label, query, total in (("the last is found", str(count + 7000000), 1), ("all are", "navruzbek", count)):
        while (await service.search(SearchRequest(query))).total < total:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        print(f"after renaming every product, {label} in {time.perf_counter() - started:.1f} s")


async def measure_searches(service, db):
    queries = list(product_names.generate_queries(3000))
    requests = [SearchRequest(query.text) for query in queries]
    print(f"{'CPU ms':28}{'mean':>9}{'median':>9}{'95th':>9}{'worst':>9}")
    seconds = await measure_latencies(service.search, requests, time.thread_time)
    print_latencies("all searches", seconds)
    for kind in sorted({query.kind for query in queries}):
        print_latencies(
            f"  {kind}", [latency for latency, query in zip(seconds, queries, strict=True) if query.kind == kind]
        )
    for label, changes in {
        "with a price filter": {"max_price": 500_000},
        "cheapest first": {"sort": "price_asc"},
        "browsing": {"query": ""},
        "browsing, cheapest first": {"query": "", "sort": "price_asc"},
        "browsing, price filter": {"query": "", "max_price": 500_000},
    }.items():
        changed = [replace(request, **changes) for request in requests[:500]]
        print_latencies(label, await measure_latencies(service.search, changed, time.thread_time))
    print("wall ms")
    for name, search in build_engines(service, db).items():
        print_latencies(
            name, await measure_latencies(search, [query.text for query in queries[:300]], time.perf_counter)
        )


@click.group()
def main():
    pass


@main.command("quality")
@click.argument("catalog", type=click.Path(exists=True, path_type=Path), default=LABELLED_DIRECTORY / "catalog_uz.csv")
@click.argument(
    "queries", type=click.Path(exists=True, path_type=Path), default=LABELLED_DIRECTORY / "queries_uz.jsonl"
)
@click.option("--verbose", is_flag=True, help="List the queries that score below 0.9.")
def report_quality(catalog, queries, verbose):
    """Score labelled queries against a catalog, with PostgreSQL's searches as baselines."""
    asyncio.run(measure_quality(catalog, queries, verbose))


@main.command("speed")
@click.option("--products", default=50_000)
def report_speed(products):
    """Measure indexing and query time on a synthetic catalog."""
    asyncio.run(measure_speed(products))


if __name__ == "__main__":
    main()
