"""Configuration and data of the sample shop (`naqd demo`, `naqd --demo`)."""

from importlib.util import find_spec

import click

from admin.errors import StartupError
from shop.context import AppContext
from shop.core.config import Config
from shop.ops.preflight import has_products


def build_demo_config(config: Config) -> Config:
    """Use embedded servers and a separate data directory, so that the demo cannot modify real data."""
    if find_spec("resvg") is None:
        raise StartupError("The demo extra is missing: on Python 3.14, run pip install '.[demo]' in the checkout.")
    overrides = {"data_dir": config.data_dir / "demo", "database_url": "", "redis_url": "", "backup_dir": None}
    return config.model_copy(update=overrides)


async def ensure_sample_shop(context: AppContext) -> None:
    from shop.demo.load import load_sample_shop  # slow to import

    async with context.pool.acquire() as db:
        if not await has_products(db):
            click.echo("Making the sample shop (once)…", err=True)
    await load_sample_shop(context)
