"""Importing and exporting the template against the database."""

import asyncio

import pytest

from shop.core.actor import SYSTEM
from shop.importing.importer import import_rows
from shop.inventory.counts import COUNT_BATCH_SIZE
from shop.inventory.movements import build_movement_statements
from shop.media.store import MediaStore
from shop.ops.consistency import run_consistency_checks
from tests.support.factories import add_order, add_product, get_stock
from tests.support.importing import export_catalog, export_file, format_issues, import_text
from tests.support.jobs import run_jobs
from tests.support.pictures import VIDEO, build_picture
from tests.support.sql import execute_sql, query_value

TEMPLATE = """\
product_id,sku,name_uz,name_ru,options,price,old_price,stock
koylak,K-M,Koʻylak,Рубашка,Oʻlcham: M,189000,220000,10
koylak,K-L,,,Oʻlcham: L,199000,,4
,00123,=1+1,,,95000,,
"""


@pytest.fixture
async def imported_catalog(context):
    assert (await import_text(context, TEMPLATE)).errors == []


async def dispatch_units(db, sku, quantity):
    variant_id = await query_value(db, "SELECT id FROM variants WHERE sku = $1", sku)
    await db.execute_atomically(*build_movement_statements(SYSTEM, variant_id, "dispatched", on_hand=-quantity))


async def export_without_markers(context):
    return {sku: row | {"export_mark": ""} for sku, row in (await export_catalog(context)).items()}


async def test_template_rows_are_grouped_into_products(context):
    report = await import_text(context, TEMPLATE)
    assert (report.products, report.variants, report.created, report.untracked) == (2, 3, 3, ["00123"])
    exported_rows = await export_catalog(context)
    assert (exported_rows["K-L"]["name_ru"], exported_rows["K-L"]["price"], exported_rows["K-L"]["stock"]) == (
        "Рубашка",
        199_000,
        4,
    )
    assert (exported_rows["00123"]["product_id"], exported_rows["00123"]["stock"]) == ("00123", None)
    assert await run_consistency_checks(context.pool) == []


async def test_a_dry_run_changes_nothing(context):
    assert (await import_text(context, TEMPLATE, dry_run=True)).created == 3
    assert await export_catalog(context) == {}


async def test_errors_prevent_all_writes_and_are_all_reported(context, imported_catalog):
    before = await export_without_markers(context)
    rows = "K-M,,,100000\nK-M,,,200000\nNEW,,,5000\nNEW2,,Choy,\n,,Qand,5000\nK-L,other,,\n123,,,5000"
    report = await import_text(context, f"sku,product_id,name_uz,price\n{rows}")
    assert sorted((issue.row, issue.column) for issue in report.errors) == [
        *[(3, "sku"), (4, "sku"), (5, "price"), (6, "sku"), (7, "product_id"), (8, "sku")]
    ]
    assert await export_without_markers(context) == before


async def test_missing_columns_and_empty_cells_keep_stored_values(context, imported_catalog):
    before = await export_without_markers(context)
    await import_text(context, "Артикул;Цена\nK-L;205 000")
    await import_text(context, "sku,stock,price\nK-M,3,")
    before["K-L"]["price"] = 205_000
    before["K-M"] |= {"stock": 3, "available": 3}
    assert await export_without_markers(context) == before


async def test_a_count_below_the_reservations_is_stored_with_a_warning(context, db, imported_catalog):
    await add_order(context, ("koylak", "K-M", 3))
    report = await import_text(context, "sku,stock\nK-M,1")
    assert "reserved 3" in format_issues(report.warnings)[0][1]
    assert await get_stock(db, "K-M") == (1, 3)
    assert await query_value(db, "SELECT sum(on_hand_change) FROM stock_movements") == 1 + 4


async def test_variant_hidden_for_zero_price_is_activated_by_a_price(context):
    await import_text(context, "sku,name_uz,price\nA,Choy,0")
    await import_text(context, "sku,price\nA,9000")
    assert (await export_catalog(context))["A"]["variant_status"] == "active"


@pytest.mark.parametrize("sheet_format", ["csv", "xlsx", "jsonl"])
async def test_export_then_import_changes_nothing(context, db, imported_catalog, sheet_format):
    store = MediaStore(context.config.media_dir)
    media = {"images": f"{store.add_picture(build_picture())} https://pictures.example/a,b.jpg"}
    rows = [
        {"sku": "K-M", "video": store.add_video(VIDEO), "description_ru": "- один\n\n- два", **media},
        {"sku": "free", "name_en": "Gift", "price": 0, "product_status": "archived"},
        {"sku": "00123", "product_status": "hidden"},
    ]
    async with db.begin() as transaction:
        await import_rows(transaction, SYSTEM, rows, store)
    before, file = await export_without_markers(context), await export_file(context, sheet_format)

    report = await import_text(context, file)
    assert (report.created, report.updated, report.errors, report.warnings) == (0, 0, [], [])

    await execute_sql(db, "TRUNCATE products CASCADE")
    await import_text(context, file)
    assert await export_without_markers(context) == before


async def test_export_saved_as_cp1251_does_not_corrupt_names(context, imported_catalog):
    cp1251_file = (await export_file(context)).decode("utf-8-sig").encode("cp1251", "replace")
    assert (await import_text(context, cp1251_file)).updated == 0


async def test_unedited_stock_cell_of_an_export_is_skipped(context, db, imported_catalog):
    sheet = await export_file(context)
    await dispatch_units(db, "K-M", 4)
    report = await import_text(context, sheet.replace(b"189000", b"195000"))
    row = (await export_catalog(context))["K-M"]
    assert (row["price"], row["stock"]) == (195_000, 6)
    assert "not edited since the export" in format_issues(report.warnings)[0][1]


async def test_edited_stock_cell_is_applied_once_and_can_be_reverted(context, db, imported_catalog):
    sheet = await export_file(context)
    edited_sheet = sheet.replace(b"220000,10,", b"220000,50,")
    await import_text(context, edited_sheet)
    await dispatch_units(db, "K-M", 5)
    await import_text(context, edited_sheet)
    assert await get_stock(db, "K-M") == (45, 0)
    await import_text(context, sheet)
    assert await get_stock(db, "K-M") == (10, 0)


async def test_disabled_images_option_writes_no_media(context, db):
    await import_text(context, "sku,name_uz,price,images\nA,Choy,9000,https://pictures.example/a.jpg", images=False)
    assert await query_value(db, "SELECT (SELECT count(*) FROM product_media) + (SELECT count(*) FROM outbox)") == 0


async def test_large_stock_update_does_not_block_orders_and_is_finished_by_the_worker(context, db):
    skus = [f"S{index}" for index in range(COUNT_BATCH_SIZE * 2 + 1)]
    await import_text(context, "sku,name_uz,price,stock\n" + "".join(f"{sku},Choy,9000,5\n" for sku in skus))
    async with db.begin() as transaction:
        await import_rows(transaction, SYSTEM, [{"sku": sku, "stock": 1, "price": 9500} for sku in skus])
        await add_order(context, (skus[-1], skus[-1], 2))
    await run_jobs(context)
    assert [await get_stock(db, sku) for sku in (skus[0], skus[-2], skus[-1])] == [(1, 0), (1, 0), (1, 2)]
    assert await run_consistency_checks(context.pool) == []


async def test_concurrent_imports_create_each_variant_once(context):
    await add_product(context)
    reports = await asyncio.gather(import_text(context, TEMPLATE), import_text(context, TEMPLATE))
    assert sorted(report.created for report in reports) == [0, 3]


async def test_known_only_skips_unknown_skus(context):
    await add_product(context)
    file = "Артикул;Остаток\nwatch;3\nother;5"
    assert (await import_text(context, file)).errors
    assert (await import_text(context, file, known_only=True)).updated == 1
    assert {sku: row["stock"] for sku, row in (await export_catalog(context)).items()} == {"watch": 3}
