"""Suspicious prices and the variant limit in imports."""

import pytest

from shop.catalog import variant_limit
from shop.catalog.limits import MAX_VARIANTS_PER_PRODUCT
from tests.support.factories import add_product, get_stock
from tests.support.importing import export_catalog, format_issues, import_text

PRICE_CHANGES = "sku,name_uz,price,stock\nA,,12000,1\nB,,60000,\nC,,500,\nD,iPhone,950,\nE,Un,900000000,"


def build_variant_csv(indexes):
    return "product_id,sku,name_uz,price\n" + "\n".join(f"shirt,s{index},Shirt,9000" for index in indexes)


@pytest.fixture
async def products(context):
    for sku, price in {"A": 120_000, "B": 50_000, "C": 500}.items():
        await add_product(context, sku, price=price)


@pytest.mark.parametrize("dry_run", [False, True])
async def test_suspicious_prices_are_row_errors_and_nothing_changes(context, products, dry_run):
    result = (await import_text(context, PRICE_CHANGES, dry_run=dry_run)).to_json()
    assert [error["row"] for error in result["errors"]] == [2, 5]
    assert (result["created"], result["updated"]) == (0, 0)
    stored = [(row["price"], row["stock"]) for row in (await export_catalog(context)).values()]
    assert stored == [(120_000, 10), (50_000, 10), (500, 10)]


async def test_accepted_prices_are_applied_with_warnings_and_need_no_second_acceptance(context, products):
    report = await import_text(context, PRICE_CHANGES, accept_price_changes=True)
    assert sorted(row_number for row_number, _ in format_issues(report.warnings)) == [2, 5, 6]
    assert [row["price"] for row in (await export_catalog(context)).values()] == [12_000, 60_000, 500, 950, 900_000_000]
    assert (await import_text(context, PRICE_CHANGES)).errors == []


async def test_import_rejects_the_first_variant_above_the_limit(context):
    report = await import_text(context, build_variant_csv(range(MAX_VARIANTS_PER_PRODUCT + 2)))
    ((row_number, message),) = format_issues(report.errors)
    assert (row_number, "shirt" in message, await export_catalog(context)) == (MAX_VARIANTS_PER_PRODUCT + 2, True, {})


async def test_limit_counts_stored_variants_and_restricts_only_additions(context, db, monkeypatch):
    monkeypatch.setattr(variant_limit, "MAX_VARIANTS_PER_PRODUCT", 3)
    await import_text(context, build_variant_csv(range(2)))
    assert [row for row, _ in format_issues((await import_text(context, build_variant_csv(range(1, 4)))).errors)] == [4]
    assert (await import_text(context, build_variant_csv(range(3)))).errors == []

    monkeypatch.setattr(variant_limit, "MAX_VARIANTS_PER_PRODUCT", 2)
    assert (await import_text(context, "sku,price,stock\ns0,9500,\ns1,9500,\ns2,9500,7")).updated == 3
    assert await get_stock(db, "s2") == (7, 0)
    assert (await import_text(context, build_variant_csv([3]))).errors
