"""Naqd and the Express baseline, each with the same products, in its own database of one PostgreSQL."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path

import asyncpg
import psutil

from migrations.apply import migrate_database
from shop.context import open_context
from shop.core.actor import SYSTEM
from shop.importing.importer import import_rows
from tests.support.databases import clone_database
from tests.support.factories import configure_shop
from tests.support.node_tools import get_node_environment
from tests.support.processes import start_service
from tests.support.sql import execute_sql

EXPRESS_DIRECTORY = Path(__file__).parent / "express"
STOCK = 1_000_000
RAISED_LIMIT = 10**9
RAISED_LIMITS = {
    "limits__orders_per_ip_per_hour": RAISED_LIMIT,
    "limits__orders_per_network_per_day": RAISED_LIMIT,
    "limits__ai_orders_per_day": RAISED_LIMIT,
    "limits__requests_per_ip_per_minute": RAISED_LIMIT,
    "limits__unconfirmed_value_per_address": 10**15,
}


@dataclass
class BenchmarkServer:
    name: str
    port: int
    database_url: str
    web: psutil.Process
    worker: psutil.Process | None = None


def build_description(product):
    return f"{product.name}. {product.category}, {product.brand}. " * 3


@asynccontextmanager
async def start_naqd(servers, products, directory):
    async with clone_database(servers, "template0") as url:
        await asyncio.to_thread(migrate_database, url)
        changes = {"database_url": url, "data_dir": directory, "trusted_proxies": (ip_network("127.0.0.1"),)}
        config = servers.model_copy(update=changes)
        rows = [
            {
                "sku": product.sku,
                f"name_{product.language}": product.name,
                f"description_{product.language}": build_description(product),
            }
            | {"category": product.category, "brand": product.brand, "price": product.price, "stock": STOCK}
            for product in products
        ]
        async with open_context(config) as context:
            await configure_shop(context, **RAISED_LIMITS)
            async with context.pool.begin() as db:
                assert not (await import_rows(db, SYSTEM, rows, None)).errors
            async with context.pool.acquire() as db:
                await execute_sql(db, "VACUUM ANALYZE products, variants, stock_levels")
        async with start_service(config, "serve", "--port", 0) as serve:
            web, worker = (psutil.Process(serve.get_pid(name)) for name in ("web-1", "worker"))
            yield BenchmarkServer("Naqd", int(serve.url.rpartition(":")[2]), url, web, worker)


@asynccontextmanager
async def start_express(servers, products):
    environment = get_node_environment()
    install = await asyncio.create_subprocess_exec("npm", "ci", "--silent", cwd=EXPRESS_DIRECTORY, env=environment)
    assert await install.wait() == 0
    async with clone_database(servers, "template0") as url:
        db = await asyncpg.connect(url)
        await db.execute((EXPRESS_DIRECTORY / "schema.sql").read_text())
        rows = [
            (
                product.sku,
                product.name,
                build_description(product),
                product.category,
                product.brand,
                product.price,
                STOCK,
            )
            for product in products
        ]
        await db.copy_records_to_table(
            "products", records=rows, columns=["id", "name", "description", "category", "brand", "price", "stock"]
        )
        await db.execute("VACUUM ANALYZE products")
        await db.close()
        settings = {"DATABASE_URL": url, "QUOTA": str(RAISED_LIMIT), "NODE_ENV": "production"}
        server = await asyncio.create_subprocess_exec(
            "node", "server.js", cwd=EXPRESS_DIRECTORY, env=environment | settings, stdout=asyncio.subprocess.PIPE
        )
        try:
            yield BenchmarkServer("Express", int(await server.stdout.readline()), url, psutil.Process(server.pid))
        finally:
            server.terminate()
            await server.wait()
