"""Naqd beside a plain Express server, in interleaved rounds. docs/performance.md has the method.

uv run python -m tests.benchmarks.journey --help
"""

import asyncio
import json
import tempfile
from itertools import product
from pathlib import Path
from statistics import median, quantiles

import asyncpg
import click
import psutil

from admin.embedded import start_embedded_servers
from shop.core.config import Config
from tests.benchmarks import contenders, product_names
from tests.benchmarks.traffic import Traffic
from tests.support.node_tools import get_node_environment
from tests.support.waiting import wait_until

STEPS = {
    "journey": ["search"] * 3 + ["product"] * 2 + ["order"],
    "search": ["search"],
    "product": ["product"],
    "order": ["order"],
}
TRAFFIC_KINDS = ["skewed", "distinct", "one product"]
HEADER = "Products|Clients|Work|Traffic|Server|A second|p50 ms|p99 ms|CPU ms: web|worker|database|load|Web MB|Ratio"


def get_cpu_seconds(process):
    return sum(process.cpu_times()[:4]) if process else 0


def get_database_cpu_seconds(postmaster):
    """Sum the CPU time of all backends. The postmaster's child times include those that have exited."""
    return sum(map(get_cpu_seconds, [postmaster, *postmaster.children()]))


async def run_round(server, postmaster, traffic, case, seconds, connections):
    protocol_year, work, kind = case
    plan = {
        "port": server.port,
        "modern": protocol_year == "2026",
        "distinct": kind == "distinct",
        "twoSteps": server.worker is not None,
        "steps": STEPS[work],
        "firstPhone": traffic.next_phone,
        "seconds": seconds,
        "connections": connections,
        **traffic.build_lists(kind),
    }

    def read_cpu_seconds():
        return get_cpu_seconds(server.web), get_cpu_seconds(server.worker), get_database_cpu_seconds(postmaster)

    before, pipe = read_cpu_seconds(), asyncio.subprocess.PIPE
    load = await asyncio.create_subprocess_exec(
        "node", Path(__file__).with_name("load.js"), env=get_node_environment(), stdin=pipe, stdout=pipe
    )
    result = json.loads((await load.communicate(json.dumps(plan).encode()))[0])
    traffic.record_usage(result["used"], result["orders"])
    completed_count, percentiles = len(result["latencies"]), quantiles(result["latencies"], n=100)
    cpu = [*(after - earlier for after, earlier in zip(read_cpu_seconds(), before, strict=True)), result["cpu"]]
    megabytes = server.web.memory_info().rss / 2**20
    return (
        completed_count / result["seconds"],
        percentiles[49],
        percentiles[98],
        *(1000 * used / completed_count for used in cpu),
        megabytes,
    )


async def compare_servers(servers, size, cases, rounds, seconds, warm_up, connections):
    products = list(product_names.generate_products(size))
    traffic = Traffic(products)
    async with (
        contenders.start_naqd(servers, products, servers.data_dir / "naqd") as naqd,
        contenders.start_express(servers, products) as express,
    ):
        db = await asyncpg.connect(naqd.database_url)
        assert await db.fetchval("SHOW fsync") == "on"
        postmaster = psutil.Process(db.get_server_pid()).parent()
        for case in cases:
            started_at = await db.fetchval("SELECT now()")
            measurements = {naqd.name: [], express.name: []}
            for round_index in range(rounds + 1):
                for server in (naqd, express) if round_index % 2 else (express, naqd):
                    duration = seconds if round_index else warm_up
                    measurements[server.name].append(
                        await run_round(server, postmaster, traffic, case, duration, connections)
                    )
                    await wait_until(lambda: db.fetchval("SELECT count(*) = 0 FROM outbox"))
            ratio = median(
                naqd_round[0] / express_round[0]
                for naqd_round, express_round in list(zip(*measurements.values(), strict=True))[1:]
            )
            for name, measured in measurements.items():
                rate, *times, megabytes = map(median, zip(*measured[1:], strict=True))
                cells = [size, *case, name, f"{rate:.0f}", *(f"{ms:.2f}" for ms in times), f"{megabytes:.0f}"]
                print_row([*cells, f"{ratio:.2f}" if name == naqd.name else ""])
            await report_call_tasks(db, started_at)
        await db.close()


async def report_call_tasks(db, since):
    """Print the p95 delay from order to call task. A new task's `due_at` is its creation time."""
    p95 = await db.fetchval(
        """SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY extract(epoch FROM due_at - placed_at))
           FROM orders JOIN call_tasks ON order_id = orders.id WHERE placed_at > $1""",
        since,
    )
    if p95 is not None:
        click.echo(f"  order to call task: {p95 * 1000:.0f} ms at the 95th percentile", err=True)


def print_row(cells):
    click.echo(f"| {' | '.join(map(str, cells))} |")


@click.command()
@click.option("--products", "sizes", multiple=True, default=[300, 50_000], show_default=True)
@click.option("--clients", multiple=True, type=click.Choice(["2026", "2025"]), default=["2026", "2025"])
@click.option("--work", multiple=True, type=click.Choice(list(STEPS)), default=list(STEPS))
@click.option("--traffic", multiple=True, type=click.Choice(TRAFFIC_KINDS), default=TRAFFIC_KINDS)
@click.option("--rounds", default=5, show_default=True)
@click.option("--seconds", default=2.0, show_default=True, help="Of each round.")
@click.option("--warm-up", default=2.0, show_default=True, help="Seconds of a first round that is not counted.")
@click.option("--connections", default=16, show_default=True)
def main(sizes, clients, work, traffic, **load_options):
    """Each option but the last four may be repeated; by default every case runs."""
    cases = [case for case in product(clients, work, traffic) if case[2] != "one product" or case[1] == "order"]
    print_row(HEADER.split("|"))
    with (
        tempfile.TemporaryDirectory() as directory,
        start_embedded_servers(Config(data_dir=directory, database_url="", redis_url="")) as servers,
    ):
        for size in sizes:
            asyncio.run(compare_servers(servers, size, cases, **load_options))


if __name__ == "__main__":
    main()
