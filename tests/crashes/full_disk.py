"""Fill the disk under a running shop, then free it. The disk is a small tmpfs in a private mount namespace."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from random import Random

from shop.core.disk import MEGABYTE
from shop.core.errors import ServiceUnavailableError
from tests.crashes.audit import find_violations, is_on_sale, is_outbox_empty
from tests.crashes.faults import start_deployment
from tests.crashes.shoppers import PRODUCTS, SCARCE_PRODUCT, Shoppers
from tests.support.factories import add_product, configure_shop
from tests.support.processes import run_naqd
from tests.support.serving import create_http_client
from tests.support.sql import execute_sql
from tests.support.waiting import wait_until

DISK_BYTES = 160 * MEGABYTE
STOCK = 10_000
# Without root, a user namespace grants the right to mount.
UNSHARE = ["unshare", "--mount", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]
COMMAND = [*UNSHARE, sys.executable, "-m", "tests.crashes.full_disk"]


def build_mount_command(directory):
    return ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", str(directory)]


def can_mount_tmpfs():
    """False on macOS, and where mount namespaces are forbidden, as in most containers."""
    if not shutil.which("unshare"):
        return False
    with tempfile.TemporaryDirectory() as directory:
        return subprocess.run([*UNSHARE, *build_mount_command(directory)], capture_output=True).returncode == 0


def fill_disk(filler):
    usage = shutil.disk_usage(filler.parent)
    assert usage.total == DISK_BYTES, "refusing to fill any filesystem but the drill's tmpfs"
    with suppress(OSError), filler.open("ab", buffering=0) as file:
        while file.write(bytes(MEGABYTE)):
            pass


async def wait_for_readiness(http, expected_text, filler=None):
    async def is_expected():
        if filler:
            fill_disk(filler)  # PostgreSQL frees a little now and then
        return expected_text in (await http.get("/readyz")).text

    await wait_until(is_expected)


async def assert_commands_name_the_cause(deployment, catalog_file):
    for arguments in (["import", catalog_file], ["backup", deployment.config.data_dir / "backup.zip"]):
        exit_code, _, errors = await run_naqd(deployment.config, *arguments)
        assert (exit_code, errors.count("\n")) == (1, 1), errors
        assert "is full" in errors or "No space left" in errors, errors


async def exhaust_wal(deployment):
    """Advance the write-ahead log until PostgreSQL needs a new segment, and exits."""
    with suppress(ServiceUnavailableError):
        async with deployment.context.pool.acquire() as db:
            while True:
                await execute_sql(db, "SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()")


async def run_scenario(deployment, filler, catalog_file):
    for code in [*PRODUCTS, SCARCE_PRODUCT]:
        await add_product(deployment.context, code, stock=STOCK)
    await configure_shop(
        deployment.context, limits__ai_orders_per_day=STOCK, limits__requests_per_ip_per_minute=100_000
    )
    async with create_http_client(deployment.serve.url) as http, asyncio.TaskGroup() as clients:
        shoppers, is_finished = Shoppers(http, Random(1)), False

        async def place_orders():
            while not is_finished:
                await shoppers.attempt_order()

        async def wait_for_new_orders():
            await wait_for_readiness(http, '"ready"')
            expected_count = len(shoppers.acknowledged) + 5
            await wait_until(lambda: len(shoppers.acknowledged) >= expected_count)

        await wait_until(lambda: is_on_sale(shoppers.chat, SCARCE_PRODUCT))
        for _ in range(2):
            clients.create_task(place_orders())
        await wait_for_new_orders()

        await wait_for_readiness(http, "disk is full", filler)
        await wait_until(lambda: shoppers.retries)
        await assert_commands_name_the_cause(deployment, catalog_file)
        assert any("disk is full" in line["event"] for line in deployment.serve.log)
        filler.unlink()
        await wait_for_new_orders()

        fill_disk(filler)
        await exhaust_wal(deployment)
        await wait_for_readiness(http, "disk is full", filler)
        await assert_commands_name_the_cause(deployment, catalog_file)
        filler.unlink()
        await wait_for_new_orders()
        is_finished = True

    await wait_until(lambda: is_outbox_empty(deployment))
    assert [problem async for problem in find_violations(deployment, shoppers, STOCK, STOCK)] == []
    assert not [line for line in deployment.serve.log if line["event"] == "process died"]
    print(f"Full disk: {len(shoppers.acknowledged)} orders, {shoppers.retries} retried requests, none lost.")


async def run_in_namespace(directory):
    (mount_point := directory / "disk").mkdir()
    (catalog_file := directory / "catalog.csv").write_text(
        "sku,name_uz,price\n" + "".join(f"new-{index},Choynak {index},90000\n" for index in range(2000))
    )
    async with start_deployment(mount_tmpfs(mount_point) / "data") as deployment:
        await run_scenario(deployment, mount_point / "filler", catalog_file)


def mount_tmpfs(mount_point):
    subprocess.run(build_mount_command(mount_point), check=True)
    return mount_point


def run_full_disk_drill():
    """Return the completed process. Its namespace, and so its tmpfs, ends with it."""
    with tempfile.TemporaryDirectory() as directory:
        return subprocess.run([*COMMAND, directory], capture_output=True, text=True, cwd=Path(__file__).parents[2])


if __name__ == "__main__":
    _, directory = sys.argv
    asyncio.run(run_in_namespace(Path(directory)))
