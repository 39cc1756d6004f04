"""Kill imports while shoppers order their products.

Each import sets a new price and a count of 0, so an order at the new price was accepted against a replaced count.
"""

import asyncio
import signal
import tempfile
import time
from contextlib import asynccontextmanager
from io import BytesIO
from pathlib import Path
from random import Random

import psutil

from shop.catalog.locking import acquire_catalog_lock
from shop.importing.importer import ImportOptions
from shop.importing.uploads import RUN_UPLOAD_JOB, apply_upload, get_upload, receive_upload
from shop.inventory.counts import COUNT_BATCH_SIZE
from tests.crashes.audit import is_on_sale, is_outbox_empty
from tests.crashes.shoppers import Shoppers
from tests.support.chat import build_order_arguments
from tests.support.console import add_staff
from tests.support.factories import configure_shop, generate_phone
from tests.support.importing import import_text
from tests.support.processes import run_naqd, start_command
from tests.support.serving import create_http_client
from tests.support.sql import execute_sql, query_rows, query_value
from tests.support.waiting import wait_for_value, wait_until

VARIANT_COUNT = 2 * COUNT_BATCH_SIZE + 10
OLD_PRICE, NEW_PRICE = 100_000, 110_000


def build_catalog(prefix, price, stock):
    rows = (f"{prefix}-{index},Choynak {index},{price},{stock}\n" for index in range(VARIANT_COUNT))
    return "sku,name_uz,price,stock\n" + "".join(rows)


@asynccontextmanager
async def run_order_loop(deployment, http, prefix):
    """Stock the products of `prefix` and order the last ones until the block ends with them sold out."""
    await import_text(deployment.context, build_catalog(prefix, OLD_PRICE, 1000))
    shoppers, random, is_finished = Shoppers(http, None), Random(1), False
    await wait_until(lambda: is_on_sale(shoppers.chat, f"{prefix}-{VARIANT_COUNT - 1}"))

    async def place_orders():
        while not is_finished:
            basket = build_order_arguments(f"{prefix}-{VARIANT_COUNT - random.randint(1, 10)}", phone=generate_phone())
            ip = f"10.{random.randrange(256)}.{random.randrange(256)}.1"
            result = await shoppers.call("prepare_order", ip=ip, **basket)
            if not result.code:
                confirmation = {"customer_confirmed": True, "confirmation_token": result.token}
                result = await shoppers.call("place_order", ip=ip, **basket, **confirmation)
            outcomes.append(result.code or "placed")
            await asyncio.sleep(0.05)

    outcomes = []
    async with asyncio.TaskGroup() as clients:
        clients.create_task(place_orders())
        await wait_until(lambda: "placed" in outcomes)
        yield
        outcomes.clear()
        await wait_until(lambda: len(outcomes) >= 5)
        is_finished = True
    # The first may have been in flight when the import committed.
    assert set(outcomes[1:]) <= {"out_of_stock", "price_changed"}, outcomes


async def kill_command_after_commit(deployment, http):
    """A lock on one stock level stops anyone from applying the later counts."""
    async with deployment.context.pool.acquire() as db, deployment.context.pool.begin() as blocker:
        with tempfile.TemporaryDirectory() as directory:
            (catalog_file := Path(directory, "catalog.csv")).write_text(build_catalog("cli", NEW_PRICE, 0))
            async with run_order_loop(deployment, http, "cli"):
                await execute_sql(
                    blocker,
                    """SELECT FROM stock_levels WHERE variant_id = (SELECT id FROM variants WHERE sku = $1)
                       FOR NO KEY UPDATE""",
                    f"cli-{COUNT_BATCH_SIZE + 1}",
                )
                async with start_command(deployment.config, "import", catalog_file) as command:
                    sql = "SELECT price = $1 FROM variants WHERE sku = 'cli-0'"
                    await wait_until(lambda: query_value(db, sql, NEW_PRICE))
                    await command.stop(signal.SIGKILL)


async def kill_worker_during_upload(deployment, http, report):
    """The catalog lock keeps the upload's job running until the worker has been killed twice."""
    owner = await add_staff(deployment.context, "owner")
    async with deployment.context.pool.acquire() as db, run_order_loop(deployment, http, "upload"):

        async def wait_for_state(expected_state):
            await wait_for_value(lambda: get_upload(db, upload_id), lambda upload: upload.state == expected_state)

        async def wait_for_run(run_count):
            sql = "SELECT unfinished_runs = $1 FROM outbox WHERE handler = $2 ORDER BY id DESC"
            await wait_until(lambda: query_value(db, sql, run_count, RUN_UPLOAD_JOB))

        file = BytesIO(build_catalog("upload", NEW_PRICE, 0).encode())
        upload_id = await receive_upload(deployment.context, owner.actor, "catalog.csv", file, ImportOptions())
        await wait_for_state("ready")
        async with deployment.context.pool.begin() as blocker:
            await acquire_catalog_lock(blocker, disable_lock_timeout=True)
            await apply_upload(db, owner.actor, upload_id)
            await wait_for_run(1)
            for run_count, stop_signal in enumerate([signal.SIGKILL, signal.SIGTERM], start=2):
                killed_at = time.monotonic()
                psutil.Process(deployment.get_pid("worker")).send_signal(stop_signal)
                await wait_for_run(run_count)
                report(f"The import ran again {time.monotonic() - killed_at:.1f} s after {stop_signal.name}.")
        await wait_for_state("done")


async def run_import_drill(deployment, report=lambda line: None):
    await configure_shop(
        deployment.context, limits__ai_orders_per_day=100_000, limits__requests_per_ip_per_minute=100_000
    )
    async with create_http_client(deployment.serve.url) as http:
        await kill_command_after_commit(deployment, http)
        await kill_worker_during_upload(deployment, http, report)
    await wait_until(lambda: is_outbox_empty(deployment))
    async with deployment.context.pool.acquire() as db:
        assert await query_value(db, "SELECT count(*) FROM order_lines WHERE price = $1", NEW_PRICE) == 0
        levels = await query_rows(
            db, "SELECT DISTINCT price, on_hand FROM variants JOIN stock_levels ON id = variant_id"
        )
    assert [tuple(level) for level in levels] == [(NEW_PRICE, 0)]
    exit_code, findings, _ = await run_naqd(deployment.config, "check")
    assert exit_code == 0, findings
