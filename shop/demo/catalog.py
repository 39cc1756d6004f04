"""The sample products. `products.csv` follows the catalog template, except that `images` holds picture names."""

import asyncio
import csv
from pathlib import Path

from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Transaction
from shop.demo.pictures import render_picture
from shop.importing.importer import import_rows
from shop.media.store import MediaStore


def read_sample_rows() -> list[dict[str, str]]:
    with Path(__file__).with_name("products.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


async def build_rows_with_pictures(context: AppContext) -> list[dict[str, str]]:
    rows = read_sample_rows()
    keys = await _store_pictures(MediaStore(context.config.media_dir), {row["images"] for row in rows})
    return [row | {"images": keys[row["images"]]} for row in rows]


async def import_sample_rows(context: AppContext, db: Transaction, rows: list[dict[str, str]]) -> None:
    report = await import_rows(db, SYSTEM, rows, MediaStore(context.config.media_dir))
    if report.errors:
        raise InvalidArgumentError(report.errors[0].text)


async def _store_pictures(store: MediaStore, names: set[str]) -> dict[str, str]:
    """Map each name to its media key. Threads overlap rendering with encoding."""

    def store_picture(name: str) -> tuple[str, str]:
        return name, store.add_picture(render_picture(name))

    return dict(await asyncio.gather(*(asyncio.to_thread(store_picture, name) for name in names)))
