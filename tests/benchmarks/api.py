"""Time each operation of the API, with one client and a real `naqd serve`.

    python -m tests.benchmarks.api [--orders N] [--variants N] [--shop FOLDER]

Run it on a small and a large dataset: no latency should grow with the row count.
"""

import argparse
import asyncio
import tempfile
from itertools import count
from pathlib import Path
from uuid import uuid4

import httpx

from admin.api.catalog import MAX_VARIANT_CHANGES
from admin.processes.bootstrap import open_migrated_database
from shop.api_access.keys import create_api_key
from shop.context import open_context
from shop.core.actor import SYSTEM
from shop.core.config import Config
from tests.benchmarks.big_shop import populate_shop
from tests.benchmarks.console import Timing, measure_request
from tests.support.processes import start_service
from tests.support.sql import execute_sql, query_value

_CATALOG_SQL = """
    WITH products AS (
        INSERT INTO products (code, names, created_at)
        SELECT 'api' || n, jsonb_build_object('uz', 'Buyum ' || n), now() FROM generate_series(0, $1 / 5 - 1) n
        RETURNING id, code),
    variants AS (
        INSERT INTO variants (product_id, sku, options, price)
        SELECT id, code || '-' || size, 'Size: ' || size, 50000 FROM products, generate_series(0, 4) size RETURNING id)
    INSERT INTO stock_levels (variant_id) SELECT id FROM variants"""


def build_operations(api, variant_count):
    """Map each operation's name to a function that sends its request number `index`."""
    cursors, order_ids, prices = {}, [], count(50_001 + uuid4().int % 10_000)
    phones = count(998_900_000_000 + uuid4().int % 9_000_000)

    async def fetch_next_page(path, limit):
        response = await api.get(path, params={"cursor": cursors.get(path), "limit": limit})
        cursors[path] = response.json()["next_cursor"]
        return response

    def update_variants(index, size):
        skus = (f"api{offset % variant_count // 5}-{offset % 5}" for offset in range(index * size, (index + 1) * size))
        rows = [{"sku": sku, "price": (price := next(prices)), "stock": price} for sku in skus]
        return api.patch("/variants", json={"variants": rows})

    async def place_order(_):
        recipient = {"customer_name": "Dilnoza", "phone": f"+{next(phones)}", "region": "UZ-TK", "address": "Navoiy 1"}
        order = {"items": [{"product_id": "api0", "sku": "api0-0"}], **recipient}
        response = await api.post("/orders", json=order, headers={"idempotency-key": uuid4().hex})
        order_ids.append(response.json().get("order_id"))
        return response

    return {
        "one product": lambda index: api.get(f"/products/api{index * 37 % (variant_count // 5)}"),
        "100 products": lambda _: fetch_next_page("/products", 100),
        "500 products": lambda _: fetch_next_page("/products", 500),
        "set one price and stock": lambda index: update_variants(index, 1),
        f"set {MAX_VARIANT_CHANGES} prices and stocks": lambda index: update_variants(index, MAX_VARIANT_CHANGES),
        "place an order": place_order,
        "one order": lambda index: api.get(f"/orders/{order_ids[index]}"),
        "confirm an order": lambda index: api.post(f"/orders/{order_ids[index]}/status", json={"status": "confirmed"}),
        "100 changed orders": lambda _: fetch_next_page("/orders", 100),
        "500 changed orders": lambda _: fetch_next_page("/orders", 500),
    }


async def run_benchmark(config, options):
    async with open_context(config) as context, context.pool.acquire() as db:
        if not await query_value(db, "SELECT EXISTS (SELECT FROM orders)"):
            await populate_shop(db, options.orders, 365)
        if not await query_value(db, "SELECT EXISTS (SELECT FROM products WHERE code = 'api0')"):
            await execute_sql(db, _CATALOG_SQL, options.variants)
            await execute_sql(db, "ANALYZE")
        headers = {"authorization": f"Bearer {await create_api_key(db, SYSTEM, 'Timer')}"}
    async with (
        start_service(config, "serve", "--port", 0) as server,
        httpx.AsyncClient(base_url=f"{server.url}/api/v1", headers=headers, timeout=60) as api,
    ):
        print("p50 ms p95 ms")
        for name, request in build_operations(api, options.variants).items():
            latencies = []
            for index in range(options.times + 1):  # request 0 is a warm-up
                milliseconds, response = await measure_request(request(index))
                response.raise_for_status()
                latencies.append(milliseconds)
            print(Timing(name, latencies[1:], target=1000), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--orders", type=int, default=1_000_000)
    parser.add_argument("--variants", type=int, default=50_000)
    parser.add_argument("--times", type=int, default=20, help="requests for each operation")
    parser.add_argument("--shop", type=Path, help="keep the shop in this folder, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = (options.shop or Path(temporary_directory)).absolute()
        with open_migrated_database(Config(data_dir=directory, database_url="", redis_url="")) as config:
            asyncio.run(run_benchmark(config, options))


if __name__ == "__main__":
    main()
