"""Keep orders flowing while each part of the shop is killed in turn, then audit what is left.
Then kill imports, and fill the disk, each in a new shop.

uv run python -m tests.crashes.drill --orders 10000 --kills 100
"""

import argparse
import asyncio
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random

from tests.crashes.audit import find_violations, is_on_sale, is_outbox_empty
from tests.crashes.faults import start_deployment
from tests.crashes.full_disk import can_mount_tmpfs, run_full_disk_drill
from tests.crashes.imports import run_import_drill
from tests.crashes.shoppers import PRODUCTS, SCARCE_PRODUCT, Shoppers
from tests.support.factories import add_product, configure_shop
from tests.support.serving import create_http_client
from tests.support.waiting import wait_until

COMPONENTS = ["web", "worker", "valkey", "postgres", "serve"]
CLIENT_COUNT = 12


async def run_crash_drill(deployment, *, orders, kills, seed, report=lambda line: None):
    """Return the Shoppers and a list of invariant violations."""
    scarce_units = orders // 20
    for code in PRODUCTS:
        await add_product(deployment.context, code, stock=orders)
    await add_product(deployment.context, SCARCE_PRODUCT, stock=scarce_units)
    await configure_shop(
        deployment.context,
        limits__ai_orders_per_day=orders,
        limits__requests_per_ip_per_minute=100_000,
        limits__unconfirmed_value_per_address=10**15,
    )

    async with create_http_client(deployment.serve.url) as http:
        shoppers = Shoppers(http, Random(seed))
        await wait_until(lambda: is_on_sale(shoppers.chat, SCARCE_PRODUCT))
        await place_orders_during_kills(deployment, shoppers, orders, kills, Random(seed), report)
    await wait_until(lambda: is_outbox_empty(deployment), seconds=120)
    return shoppers, [problem async for problem in find_violations(deployment, shoppers, orders, scarce_units)]


async def place_orders_during_kills(deployment, shoppers, orders, kills, random, report):
    """Release orders in batches, so that every kill happens while requests are in flight."""
    batch_size = orders / (kills + 1)
    allowed_count = 0

    async def run_client():
        while len(shoppers.acknowledged) < orders:
            await wait_until(lambda: len(shoppers.acknowledged) < allowed_count or allowed_count == orders, seconds=180)
            await shoppers.attempt_order()

    async with asyncio.TaskGroup() as clients:
        for _ in range(CLIENT_COUNT):
            clients.create_task(run_client())
        for index, component in enumerate(islice(cycle(COMPONENTS), kills)):
            kill_threshold = max(batch_size * (index + random.uniform(0.2, 0.7)), len(shoppers.acknowledged) + 1)
            allowed_count = max(batch_size * (index + 1), kill_threshold + 1)
            await wait_until(
                lambda kill_threshold=kill_threshold: len(shoppers.acknowledged) >= min(kill_threshold, orders), 120
            )
            report(f"kill {index + 1}: {component}, at {len(shoppers.acknowledged)} orders")
            await deployment.kill(component)
        allowed_count = orders


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    started_at = time.monotonic()
    with tempfile.TemporaryDirectory() as directory:
        async with start_deployment(Path(directory)) as deployment:
            shoppers, problems = await run_crash_drill(deployment, **vars(options), report=print)
    print(
        f"{len(shoppers.acknowledged)} orders, {options.kills} kills, {shoppers.retries} retried requests, "
        f"{time.monotonic() - started_at:.0f} s. Refused by the rules: {dict(shoppers.refusals)}"
    )
    print(*problems or ["Nothing was lost, doubled or let past a limit."], sep="\n")
    with tempfile.TemporaryDirectory() as directory:
        async with start_deployment(Path(directory)) as deployment:
            await run_import_drill(deployment, report=print)
    if not can_mount_tmpfs():
        print("The full disk stage is skipped: this system does not allow a private mount namespace.")
        return bool(problems)
    process = await asyncio.to_thread(run_full_disk_drill)
    print(process.stdout, process.stderr, sep="", end="")
    return bool(problems or process.returncode)


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
