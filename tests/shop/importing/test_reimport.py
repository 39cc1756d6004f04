"""Repeated imports: status transitions, availability and SKU stability."""

import pytest

from shop.catalog.bulk import change_status
from shop.catalog.editing import read_product, save_product
from shop.core.actor import SYSTEM
from shop.inventory.adjustments import lock_stock_level, set_stock_level
from shop.inventory.consistency import CHECKS
from shop.ops.consistency import run_check
from tests.support.factories import add_order
from tests.support.importing import export_catalog, export_file, format_issues, import_text
from tests.support.sql import query_value


def build_shopify_csv(*rows):
    return "\n".join(["Handle,Title,Published,Option1 Name,Option1 Value,Variant SKU,Variant Price", *rows])


def build_yml_feed(elements, attributes=""):
    offer = f'<offer id="tea" {attributes}><name>Tea</name>{elements}</offer>'
    return f"<yml_catalog><shop><offers>{offer}</offers></shop></yml_catalog>"


PRICE_ELEMENT = "<price>12000</price>"
PUBLISHED_CSV, UNPUBLISHED_CSV = (
    build_shopify_csv("tea,Tea,true,,,tea,12000"),
    build_shopify_csv("tea,Tea,false,,,tea,12000"),
)


@pytest.mark.parametrize(
    ("first_file", "second_file", "column"),
    [
        (UNPUBLISHED_CSV, PUBLISHED_CSV, "product_status"),
        (build_shopify_csv("tea,Tea,true,,,tea,0"), PUBLISHED_CSV, "status"),
        (build_yml_feed(f"{PRICE_ELEMENT}<disabled>true</disabled>"), build_yml_feed(PRICE_ELEMENT), "status"),
    ],
    ids=["unpublished", "zero price", "disabled"],
)
async def test_variant_hidden_by_an_import_is_republished_and_shown_in_the_preview(
    context, first_file, second_file, column
):
    await import_text(context, first_file)
    preview = await import_text(context, second_file, dry_run=True)
    assert preview.examples[0].fields[column] == ("hidden", "active")
    assert format_issues(preview.warnings) == [(None, "Variants that go back on sale: 1.")]
    await import_text(context, second_file)
    tea = (await export_catalog(context))["tea"]
    assert tea["product_status"] == tea["variant_status"] == "active"


@pytest.mark.parametrize("status", ["hidden", "archived"])
async def test_status_set_by_the_owner_is_preserved(context, db, status):
    await import_text(context, UNPUBLISHED_CSV)
    async with context.pool.begin() as transaction:
        await change_status(transaction, SYSTEM, [await query_value(db, "SELECT id FROM products")], status)
    await import_text(context, UNPUBLISHED_CSV)
    report = await import_text(context, PUBLISHED_CSV)
    assert (await export_catalog(context))["tea"]["product_status"] == status
    assert "stay off sale" in format_issues(report.warnings)[0][1]


async def test_editing_a_hidden_product_does_not_prevent_republishing(context, db):
    await import_text(context, UNPUBLISHED_CSV)
    async with context.pool.begin() as transaction:
        draft = await read_product(transaction, await query_value(db, "SELECT id FROM products"))
        revision, draft.brand = draft.compute_revision(), "Ahmad"
        await save_product(transaction, SYSTEM, draft, revision)
    await import_text(context, PUBLISHED_CSV)
    assert (await export_catalog(context))["tea"]["product_status"] == "active"


async def test_price_added_to_an_export_activates_the_variant(context):
    await import_text(context, "sku,name_uz,price\ntea,Choy,0")
    await import_text(context, (await export_file(context)).replace(b",0,", b",12000,"))
    assert (await export_catalog(context))["tea"]["variant_status"] == "active"


async def test_availability_restocks_only_variants_that_were_never_counted(context, db):
    unavailable_feed, available_feed = (
        build_yml_feed(PRICE_ELEMENT, 'available="False"'),
        build_yml_feed(PRICE_ELEMENT, 'available="true"'),
    )
    await import_text(context, unavailable_feed)
    assert (await export_catalog(context))["tea"]["stock"] == 0
    assert (await import_text(context, available_feed)).untracked == ["tea"]
    assert (await export_catalog(context))["tea"]["stock"] is None
    assert (await import_text(context, available_feed)).updated == 0

    await add_order(context, "tea")
    await import_text(context, unavailable_feed)
    assert (await export_catalog(context))["tea"]["available"] == 0
    await import_text(context, available_feed)
    assert (await export_catalog(context))["tea"]["stock"] is None
    assert await run_check(db, CHECKS[0]) == []

    await import_text(context, unavailable_feed)
    async with context.pool.begin() as transaction:
        level = await lock_stock_level(transaction, await query_value(db, "SELECT id FROM variants"))
        await set_stock_level(transaction, SYSTEM, level, 1, "correction", field="units")
    report = await import_text(context, available_feed)
    assert (await export_catalog(context))["tea"]["available"] == 0
    assert "stays sold out" in format_issues(report.warnings)[0][1]


async def test_stock_only_feed_preserves_prices(context):
    await import_text(context, build_yml_feed(f"{PRICE_ELEMENT}<oldprice>15000</oldprice>"))
    await import_text(context, build_yml_feed("<count>4</count>"))
    tea = (await export_catalog(context))["tea"]
    assert (tea["price"], tea["old_price"], tea["stock"], tea["variant_status"]) == (12000, 15000, 4, "active")


@pytest.mark.parametrize(
    ("first_rows", "second_rows"),
    [
        (["a,A,,Size,S,X,10000", "a,,,,M,X,20000"], ["a,A,,Size,M,X,20000", "a,,,,S,X,10000"]),
        (["a,A,,,,X,10000", "b,B,,,,X,20000"], ["b,B,,,,X,20000"]),
        (["a,A,,,,,10000"], ["a,A,,,,X,10000"]),
        (["a,A,,,,X,10000"], ["renamed,A,,,,X,10000"]),
    ],
    ids=["repeated SKUs reordered", "first duplicate removed", "SKU added", "handle renamed"],
)
async def test_variant_is_matched_after_its_source_identifiers_change(context, first_rows, second_rows):
    await import_text(context, build_shopify_csv(*first_rows))
    report = await import_text(context, build_shopify_csv(*second_rows))
    assert (report.errors, report.created, report.updated) == ([], 0, 0)


async def test_price_list_headings_do_not_override_stored_categories(context):
    await import_text(context, "sku,name_uz,price,category\nA1,Choy,12000,Ichimliklar\nA2,Qand,9000,")
    await import_text(context, "Артикул;Цена\nНовый приход;\nA1;13000\nA2;9500")
    assert [row["category"] for row in (await export_catalog(context)).values()] == ["Ichimliklar", "Новый приход"]
