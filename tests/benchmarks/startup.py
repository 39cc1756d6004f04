"""How soon `naqd serve` is ready, and how long the other commands take on an empty shop.

python -m tests.benchmarks.startup [--rounds 5] [--naqd PATH/OF/AN/INSTALLED/naqd]
"""

import asyncio
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import click
import httpx

from shop.core.config import Config
from tests.support.processes import NAQD, run_naqd, start_service

CATALOG = "sku,name_uz,price\nwatch,Soat,250000\n"
COMMANDS = [
    "--help",
    "migrate",
    "check",
    "settings get shop.name",
    "settings set delivery.fee 25000",
    "staff add Operator{round} --role operator",
    "api-key create Website{round}",
    "import {directory}/catalog.csv",
    "export products",
    "export orders",
    "backup {directory}/shop.zip",
]


async def run_round(number, program, record_duration):
    async def measure_commands(state):
        for command in COMMANDS:
            arguments = command.format(round=f"{number}{state[0]}", directory=directory).split()
            started_at = time.perf_counter()
            code, _, errors = await run_naqd(config, *arguments, program=program)
            assert code == 0, errors
            record_duration(" ".join(word for word in command.split()[:2] if "{" not in word), state, started_at)

    with tempfile.TemporaryDirectory() as directory:
        await asyncio.to_thread(Path(directory, "catalog.csv").write_text, CATALOG)
        config = Config(data_dir=Path(directory, "data"), database_url="", redis_url="")
        async with httpx.AsyncClient() as http:
            for start in ("serve, new shop", "serve"):
                started_at = time.perf_counter()
                async with start_service(config, "serve", "--port", 0, program=program) as serve:
                    (await http.get(f"{serve.url}/readyz")).raise_for_status()
                    record_duration(start, "alone", started_at)
                    if start == "serve":
                        await measure_commands("beside serve")
        await measure_commands("alone")


@click.command(help=__doc__)
@click.option("--rounds", default=5)
@click.option("--naqd", "program", default=NAQD[0], type=click.Path(exists=True, resolve_path=True))
def main(rounds, program):
    seconds = defaultdict(lambda: defaultdict(list))

    def record_duration(command, state, started_at):
        seconds[command][state].append(time.perf_counter() - started_at)

    for number in range(rounds):
        asyncio.run(run_round(number, [program], record_duration))
    print(f"Median seconds of {rounds}. Alone, a command also starts and stops PostgreSQL and Valkey.")
    print(f"{'':20}{'alone':>8}{'beside serve':>14}")
    for command, by_state in seconds.items():
        alone, beside = (by_state[state] for state in ("alone", "beside serve"))
        print(f"{command:20}{median(alone):8.2f}" + (f"{median(beside):14.2f}" if beside else ""))


if __name__ == "__main__":
    main()
