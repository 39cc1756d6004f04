"""The import command and the console require explicit acceptance of a suspicious one."""

import asyncio
import json
import re

import pytest
from click.testing import CliRunner

from admin.cli.commands import import_
from shop.catalog import variant_limit
from shop.catalog.editing import read_product
from tests.support.factories import add_product
from tests.support.importing import export_catalog, import_text
from tests.support.jobs import run_jobs
from tests.support.sql import execute_sql

PRICE_FILE = "sku,price\nwatch,13000"


@pytest.fixture(autouse=True)
async def watch(context):
    await add_product(context, price=13_000_000)


async def get_price(context, sku="watch"):
    return (await export_catalog(context))[sku]["price"]


def get_acceptance(response):
    """Return the form field of the acceptance checkbox, which must not be checked in advance."""
    digest, attributes = re.search(r'name="accepted_price_digest" value="(\w+)"([^>]*)', response.text).groups()
    assert "checked" not in attributes
    return {"accepted_price_digest": digest}


async def build_editor_form(db, price):
    product = await read_product(db, 1)
    variant = {"row": ["1"], "sku-1": "watch", "price-1": price, "status-1": "active"}
    return {"revision": product.compute_revision(), "name_uz": "Watch", "status": "active", **variant}


def add_variant_row(form, price):
    return form | {"row": ["1", "new1"], "sku-new1": "strap", "price-new1": price, "status-new1": "active"}


async def upload_prices(context, owner):
    response = await owner.post("/admin/import", files={"file": ("prices.csv", PRICE_FILE.encode())})
    await run_jobs(context)
    return response.url


async def apply_upload(context, owner, url, acceptance):
    await owner.post(url, data={"do": "apply", **acceptance})
    await run_jobs(context)
    return await owner.get(url)


async def test_command_requires_the_option(context, config):
    async def run_import(*options):
        arguments = ["-", "--json", *options]
        return await asyncio.to_thread(CliRunner().invoke, import_.command, arguments, obj=config, input=PRICE_FILE)

    result = await run_import()
    (error,) = json.loads(result.stdout)["errors"]
    assert (result.exit_code, error["row"], await get_price(context)) == (1, 2, 13_000_000)
    assert "--accept-price-changes" in error["message"]
    assert ((await run_import("--accept-price-changes")).exit_code, await get_price(context)) == (0, 13_000)


async def test_editor_acceptance_does_not_cover_a_price_typed_later(context, db, console):
    owner, form = await console(), await build_editor_form(db, "13 000")
    response = await owner.post("/admin/products/1", data=form)
    form |= {"price-1": "1 300"}
    response = await owner.post("/admin/products/1", data=form | get_acceptance(response))
    assert (response.status_code, await get_price(context)) == (422, 13_000_000)
    await owner.post("/admin/products/1", data=form | get_acceptance(response))
    assert await get_price(context) == 1300


async def test_editor_acceptance_does_not_cover_a_concurrent_change(context, db, console):
    owner = await console()
    response = await owner.post("/admin/products/1", data=await build_editor_form(db, "13 000"))
    await import_text(context, "sku,price\nwatch,14000000")
    form = await build_editor_form(db, "13 000") | get_acceptance(response)
    assert (await owner.post("/admin/products/1", data=form)).status_code == 422
    assert await get_price(context) == 14_000_000


async def test_editor_checks_new_variants(context, db, console):
    owner, form = await console(), add_variant_row(await build_editor_form(db, "13 000 000"), "950")
    response = await owner.post("/admin/products/1", data=form)
    assert (response.status_code, list(await export_catalog(context))) == (422, ["watch"])
    await owner.post("/admin/products/1", data=form | get_acceptance(response))
    assert await get_price(context, "strap") == 950


async def test_editor_edits_a_product_above_the_variant_limit_but_adds_no_variant(context, db, console, monkeypatch):
    monkeypatch.setattr(variant_limit, "MAX_VARIANTS_PER_PRODUCT", 0)
    owner, form = await console(), await build_editor_form(db, "12 000 000")
    response = await owner.post("/admin/products/1", data=add_variant_row(form, "9000"))
    assert (response.status_code, "would have 2 variants" in response.text) == (422, True)
    await owner.post("/admin/products/1", data=form)
    assert await get_price(context) == 12_000_000


async def test_bulk_acceptance_covers_the_reviewed_prices_once(context, console):
    owner, form = await console(), {"ids": "1", "do": "price", "way": "add", "amount": "60 000 000"}
    response = await owner.post("/admin/products/bulk", data=form)
    await import_text(context, "sku,price\nwatch,14000000")
    response = await owner.post("/admin/products/bulk", data=form | get_acceptance(response))
    assert (response.status_code, await get_price(context)) == (422, 14_000_000)
    form |= get_acceptance(response)
    assert [(await owner.post("/admin/products/bulk", data=form)).status_code for _ in range(2)] == [200, 409]
    assert await get_price(context) == 74_000_000


async def test_upload_acceptance_does_not_cover_a_concurrent_change(context, console):
    owner = await console()
    url = await upload_prices(context, owner)
    first_acceptance = get_acceptance(await apply_upload(context, owner, url, {}))
    await import_text(context, "sku,price\nwatch,14000000")
    for _ in range(2):
        response = await apply_upload(context, owner, url, first_acceptance)
        assert ("differ from the preview" in response.text, await get_price(context)) == (True, 14_000_000)
    response = await apply_upload(context, owner, url, get_acceptance(response))
    assert ("The file is imported" in response.text, await get_price(context)) == (True, 13_000)


async def test_upload_stored_without_price_review_opens_and_requires_acceptance(context, db, console):
    owner = await console()
    url = await upload_prices(context, owner)
    await execute_sql(
        db,
        """UPDATE uploads SET choices = choices - '{accept_price_changes,accepted_price_digest}'::text[],
               report = report - '{price_review,needs_only_price_acceptance,price_acceptance_option}'::text[]""",
    )
    assert "Apply the import" in (await owner.get(url)).text
    response = await apply_upload(context, owner, url, {})
    assert await get_price(context) == 13_000_000
    await apply_upload(context, owner, url, get_acceptance(response))
    assert await get_price(context) == 13_000
