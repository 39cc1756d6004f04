"""Time every console page, and the export, in a shop of a million orders.

    python -m tests.benchmarks.console [--orders N] [--days N] [--shop FOLDER] [--only TEXT] [--exports csv ...]

One client asks a real `naqd serve` for each page in turn, as the owner or a courier. Where a page is about one
order or phone, each request takes another. With --shop, the shop is kept in that folder and used again.
The exit status is 1 if anything misses its target.
"""

import argparse
import asyncio
import html
import re
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles

import httpx
import psutil

from admin.console.app import SECTIONS
from admin.console.reports.contents import REPORTS
from admin.console.request import SESSION_COOKIE, build_csrf_token
from admin.processes.bootstrap import open_migrated_database
from shop.context import open_context
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.config import Config
from shop.spreadsheets.writing import MEDIA_TYPES
from shop.staff.members import find_member_by_name, insert_member
from shop.staff.sessions import start_session
from tests.benchmarks.big_shop import populate_shop
from tests.support.console import extract_form_values
from tests.support.processes import start_command, start_service
from tests.support.sql import execute_sql, query_rows, query_value

PAGE_TARGET_MS, YEAR_REPORT_TARGET_MS, MAX_EXPORT_MB = 100, 1000, 300
MAX_PAGE_DEPTH = 20

# Queries that supply values for each {name} placeholder in a URL.
_SAMPLED_ORDERS_SQL = "orders TABLESAMPLE BERNOULLI (1) REPEATABLE (1)"
_ID_BATCH_SQL = "SELECT string_agg(id::text, ',') FROM (SELECT id FROM orders WHERE status = '{}' LIMIT 50) o"
SAMPLE_QUERIES = {
    "order_id": f"SELECT order_id FROM shipments WHERE order_id IN (SELECT id FROM {_SAMPLED_ORDERS_SQL})",
    "waiting_id": "SELECT id FROM orders WHERE status = 'received'",
    "confirmed_id": "SELECT id FROM orders WHERE status = 'confirmed'",
    "own_parcel": "SELECT order_id FROM shipments WHERE state = 'out' AND courier_id = 1",
    "batch": _ID_BATCH_SQL.format("confirmed"),
    "parcels": _ID_BATCH_SQL.format("with_courier"),
    "phone": f"SELECT right(phone, 9) FROM {_SAMPLED_ORDERS_SQL}",
    "last_digits": f"SELECT right(phone, 4) FROM {_SAMPLED_ORDERS_SQL}",
    "shopper": f"SELECT customer_name FROM {_SAMPLED_ORDERS_SQL}",
    "surname": f"SELECT split_part(customer_name, ' ', 2) FROM {_SAMPLED_ORDERS_SQL}",
    "day": f"SELECT placed_at::date FROM {_SAMPLED_ORDERS_SQL}",
    "product_id": "SELECT id FROM products ORDER BY id",
    "variant_id": "SELECT id FROM variants ORDER BY id",
    "courier_id": "SELECT id FROM couriers",
    "handover_id": "SELECT id FROM handovers",
    "settlement_id": "SELECT id FROM settlements",
    "member_id": "SELECT id FROM staff",
    "tab": "SELECT unnest(ARRAY['delivery', 'calls', 'limits'])",
}
# URLs for routes that need specific parameters, and for each route's filter variants.
ROUTE_URLS = {
    "/calls/{order_id}": ["/calls/{waiting_id}"],
    "/orders/{order_id}/edit": ["/orders/{waiting_id}/edit"],
    "/dispatch/{order_id}/missing": ["/dispatch/{confirmed_id}/missing"],
    "/dispatch/pick-list": ["/dispatch/pick-list?ids={batch}"],
    "/dispatch/slips": ["/dispatch/slips?ids={parcels}"],
    "/parcels/find": ["/parcels/find?number={order_id}"],
    "/products/export": [],  # a download, not a page
    "/reports/{name}": [f"/reports/{name}" for name in REPORTS],
    "/reports/{name}/export": [],
    "/courier/{order_id}": ["/courier/{own_parcel}"],
    "/orders/products": ["/orders/products?q=mahsulot {product_id}"],
    "/orders/caller": ["/orders/caller?phone={phone}"],
    "/customers/phone": ["/customers/phone?phone={phone}"],
    "/customers": ["/customers", "/customers?q={shopper}", "/customers?q={last_digits}"],
    "/products": ["/products", "/products?q=mahsulot {product_id}"],
    "/audit": ["/audit", "/audit?member={member_id}"],
    "/orders": [
        "/orders",
        *(f"/orders?q={{{what}}}" for what in ("order_id", "phone", "last_digits", "shopper", "surname")),
        *(f"/orders?q={words}" for words in ("Khurshid", "Шахноза", "ab", "Nobody", "Aziz&status=received")),
        "/orders?q={surname}&status=returned&region=UZ-XO",
        *(f"/orders?status={status}" for status in ("received", "delivered", "cancelled")),
        "/orders?from={day}&to={day}",
        "/orders?to={day}",
        "/orders?channel=ai&region=UZ-SA",
        "/orders?channel=phone&via=app",  # nothing matches
        "/orders?operator={member_id}&status=cancelled&reason=fake",
        "/orders?courier={courier_id}",
        "/orders?product=p{product_id}",
        "/orders?product=p1999",  # it seldom sells
        "/orders?reached=settled&to={day}",
        "/orders?refusal=no_money",
        "/orders?wait_over=45",
        "/orders?delivered_on={day}",
    ],
}


@dataclass
class Timing:
    name: str
    milliseconds: list[float]
    target: int = PAGE_TARGET_MS

    @property
    def p95(self):
        return quantiles(self.milliseconds, n=20, method="inclusive")[-1]

    @property
    def is_over(self):
        return self.p95 > self.target

    def __str__(self):
        return f"{median(self.milliseconds):7.0f}{self.p95:7.0f}  {self.name}{'  OVER' * self.is_over}"


def iter_url_targets():
    """Yield (URL, target in milliseconds) for every GET route."""
    year = f"from={clock.get_today() - timedelta(days=364)}&to={clock.get_today()}"
    handlers = [route for section in SECTIONS for route in section.routes if "GET" in route.http_methods]
    for route in sorted(re.sub(r":\w+}", "}", path) for handler in handlers for path in handler.paths):
        for url in ROUTE_URLS.get(route, [route]):
            yield url, PAGE_TARGET_MS
            if route.startswith("/reports"):
                yield f"{url}?{year}", YEAR_REPORT_TARGET_MS


async def measure_request(request):
    started_at = time.perf_counter()
    response = await request
    return (time.perf_counter() - started_at) * 1000, response


async def measure_page(client, url, target, samples, times):
    """Time `url` and its subsequent pages. Print a notice and return [] if it cannot be requested."""
    if unknown := set(re.findall(r"{(\w+)}", url)) - {name for name in samples if samples[name]}:
        return print(f"{'':16}{url}: no sample of {', '.join(unknown)}") or []
    latencies = []
    for index in range(times + 1):  # the first compiles the templates
        values = {name: sample[index % len(sample)] for name, sample in samples.items() if sample}
        milliseconds, response = await measure_request(client.get(f"/admin{url.format(**values)}".rstrip("/")))
        if response.is_client_error:
            return print(f"{'':16}{url}: answers {response.status_code}") or []
        response.raise_for_status()
        latencies.append(milliseconds)
    page_latencies = []
    while "?" not in url and len(page_latencies) < MAX_PAGE_DEPTH and (link := find_next_page_url(response)):
        milliseconds, response = await measure_request(client.get(link))
        page_latencies.append(milliseconds)
    page_timings = (
        [Timing(f"{url}, pages 2 to {len(page_latencies) + 1}", page_latencies)] if len(page_latencies) > 1 else []
    )
    return [Timing(url, latencies[1:], target), *page_timings]


def find_next_page_url(response):
    link = re.search(r'href="([^"]+)" data-key="]"', response.text)
    return link and html.unescape(link[1])


async def measure_calls(client, times):
    """Time claiming and confirming calls, including the redirect. Each confirmation is undone."""
    claim_latencies, confirm_latencies = [], []
    for _ in range(times):
        milliseconds, screen = await measure_request(client.post("/admin/calls/next"))
        claim_latencies.append(milliseconds)
        call_path = screen.url.path
        milliseconds, response = await measure_request(
            client.post(call_path, data=extract_form_values(screen, call_path) | {"do": "confirmed"})
        )
        response.raise_for_status()
        confirm_latencies.append(milliseconds)
        screen = await client.post(f"{call_path}/undo")
        (await client.post(call_path, data=extract_form_values(screen, call_path) | {"do": "stop"})).raise_for_status()
    return [Timing("Next call", claim_latencies), Timing("Confirm, and open the next call", confirm_latencies)]


async def create_client_options(context, db, role):
    """Return httpx client options with a session for `role`."""
    member = await find_member_by_name(db, role) or await insert_member(db, SYSTEM, role, role, "none")
    token = await start_session(db, member.id)
    headers = {"x-csrf-token": build_csrf_token(context, token)}
    return {"cookies": {SESSION_COOKIE: token}, "headers": headers, "follow_redirects": True, "timeout": 60}


async def measure_console(config, options):
    async with open_context(config) as context, context.pool.acquire() as db:
        if not await query_value(db, "SELECT EXISTS (SELECT FROM orders)"):
            print(f"Building a shop of {options.orders:,} orders…", flush=True)
            await populate_shop(db, options.orders, options.days)
        owner_options, courier_options = [
            await create_client_options(context, db, role) for role in ("owner", "courier")
        ]
        await execute_sql(
            db, "UPDATE couriers SET staff_id = (SELECT id FROM staff WHERE role = 'courier') WHERE id = 1"
        )
        samples = {
            name: [
                value for (value,) in await query_rows(db, f"SELECT * FROM ({sql} LIMIT 5000) s ORDER BY md5(s::text)")
            ]
            for name, sql in SAMPLE_QUERIES.items()
        }
    async with (
        start_service(config, "serve", "--port", 0) as server,
        httpx.AsyncClient(base_url=server.url, **owner_options) as owner,
        httpx.AsyncClient(base_url=server.url, **courier_options) as courier,
    ):
        print("p50 ms p95 ms")
        for url, target in iter_url_targets():
            if re.search(options.only, url):
                client = courier if url.split("/")[1] == "courier" else owner
                for timing in await measure_page(client, url, target, samples, options.times):
                    yield timing
        if re.search(options.only, "/calls"):
            for timing in await measure_calls(owner, options.times):
                yield timing


async def measure_export(config, file_format):
    """Return (seconds, peak RSS in MB, file size in MB)."""
    started_at, peak = time.monotonic(), 0
    async with start_command(config, "export", "orders", "--format", file_format, "--output", "orders") as command:
        process = psutil.Process(command.process.pid)
        while command.process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            await asyncio.sleep(0.05)
        assert command.process.returncode == 0, command.errors
        return time.monotonic() - started_at, peak / 1e6, (command.directory / "orders").stat().st_size / 1e6


async def run_benchmark(config, options):
    miss_count = 0
    async for timing in measure_console(config, options):
        print(timing, flush=True)
        miss_count += timing.is_over
    for file_format in options.exports:
        seconds, peak_megabytes, size = await measure_export(config, file_format)
        print(
            f"export {file_format}: {seconds:.0f} s, {peak_megabytes:.0f} MB of memory, a file of {size:.0f} MB",
            flush=True,
        )
        miss_count += peak_megabytes > MAX_EXPORT_MB
    print(f"Targets missed: {miss_count}")
    return miss_count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--orders", type=int, default=1_000_000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--shop", type=Path)
    parser.add_argument("--times", type=int, default=40, help="requests for each page")
    parser.add_argument("--only", default="", help="a regular expression for the addresses to time")
    parser.add_argument("--exports", nargs="*", choices=MEDIA_TYPES, default=list(MEDIA_TYPES))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = (options.shop or Path(temporary_directory)).absolute()
        with open_migrated_database(Config(data_dir=directory, database_url="", redis_url="")) as config:
            sys.exit(bool(asyncio.run(run_benchmark(config, options))))


if __name__ == "__main__":
    main()
