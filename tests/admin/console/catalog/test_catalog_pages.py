import re

from shop.catalog.editing import read_product
from shop.core.actor import SYSTEM
from shop.inventory.movements import build_movement_statements
from shop.ops.consistency import run_consistency_checks
from tests.support.factories import add_order, add_product, get_stock
from tests.support.importing import export_catalog, import_text
from tests.support.jobs import run_jobs
from tests.support.parcels import add_confirmed_order
from tests.support.sql import execute_sql, query_value


async def build_editor_form(db, **changes):
    """Return the editor's form values for the default product of `add_product`, at its current revision."""
    product = await read_product(db, 1)
    row = {"sku-1": "watch", "price-1": "100 000", "shown-1": "10", "stock-1": "10", "status-1": "active"}
    return {
        "revision": product.compute_revision(),
        "name_uz": "Watch",
        "status": "active",
        "row": "1",
        **row,
        **changes,
    }


async def test_saving_a_form_opened_before_a_sale_does_not_undo_it(context, db, console):
    await add_product(context)
    owner, form = await console(), await build_editor_form(db, name_ru="Часы")
    await db.execute_atomically(*build_movement_statements(SYSTEM, 1, "dispatched", on_hand=-2))
    assert (await owner.post("/admin/products/1", data=form)).status_code == 200
    assert await get_stock(db, "watch") == (8, 0)
    await owner.post("/admin/products/1", data=await build_editor_form(db, **{"stock-1": "15"}))
    assert await get_stock(db, "watch") == (13, 0)
    assert await run_consistency_checks(context.pool) == []


async def test_a_stale_form_reports_a_conflict_and_preserves_its_input(context, db, console):
    await add_product(context)
    owner, form = await console(), await build_editor_form(db, name_ru="Часы")
    await import_text(context, "sku,price\nwatch,120000")
    response = await owner.post("/admin/products/1", data=form)
    assert (response.status_code, 'value="Часы"' in response.text) == (409, True)
    assert (await export_catalog(context))["watch"]["price"] == 120_000


async def test_the_editor_marks_the_invalid_field(context, db, console):
    await add_product(context)
    await add_product(context, "ring")
    owner = await console()
    for field, raw_value in {
        "sku-1": "ring",
        "price-1": "0",
        "old_price-1": "5",
        "stock-1": "-1",
        "name_uz": "",
    }.items():
        response = await owner.post("/admin/products/1", data=await build_editor_form(db, **{field: raw_value}))
        assert (response.status_code, f'id="field-{field}-error"' in response.text) == (422, True)


async def test_the_editor_stores_a_count_below_the_reservations(context, db, console):
    await add_product(context)
    await add_order(context, ("watch", "watch", 3))
    owner = await console()
    await owner.post("/admin/products/1", data=await build_editor_form(db, **{"stock-1": "2"}))
    line = (await export_catalog(context))["watch"]
    assert (line["stock"], line["available"]) == (2, 0)


async def test_bulk_actions_change_prices_and_statuses_and_delete(context, console):
    await add_product(context, price=99_000)
    await add_product(context, "ring", price=10_000)
    await add_order(context)
    owner = await console()

    async def submit_bulk_action(**form):
        return await owner.post("/admin/products/bulk", data={"ids": "1,2", **form})

    await submit_bulk_action(do="price", way="percent", amount="-7,5%", round_to="100", as_sale="1")
    assert (await submit_bulk_action(do="price", way="add", amount="-50 000")).status_code == 422
    lines = await export_catalog(context)
    assert [(line["price"], line["old_price"]) for line in lines.values()] == [(91_600, 99_000), (9300, 10_000)]

    await submit_bulk_action(do="archived", ids="", all="2")
    assert "No products yet" in (await owner.get("/admin/products")).text
    await submit_bulk_action(do="delete")
    assert [(sku, line["product_status"]) for sku, line in (await export_catalog(context)).items()] == [
        ("watch", "archived")
    ]
    assert "Changed prices (-7.5%)" in (await owner.get("/admin/audit")).text


async def test_the_list_finds_hidden_products_by_sku(context, app, console):
    await import_text(context, "sku,name_uz,price,product_status\nZX-900,<b>Soat</b>,9000,hidden\nB,Uzuk,9000,")
    await app.state.search_service.refresh_products(1, 2)
    operator = await console("operator")
    page = (await operator.get("/admin/products?q=ZX-900")).text
    assert ("&lt;b&gt;Soat" in page, "Uzuk" in page) == (True, False)


async def test_the_ledger_records_receipts_corrections_and_write_offs(context, db, console):
    await add_product(context)
    dispatcher = await console("dispatcher")

    async def build_adjustment_form(kind, units):
        hidden = dict(re.findall(r'name="(expected_\w+)" value="(\d*)"', (await dispatcher.get("/admin/stock/1")).text))
        return {"kind": kind, "units": units, "note": f"Because of {kind}", **hidden}

    receipt = await build_adjustment_form("receipt", 5)
    assert [(await dispatcher.post("/admin/stock/1", data=receipt)).status_code for _ in range(2)] == [200, 409]
    await dispatcher.post("/admin/stock/1", data=await build_adjustment_form("written_off", 1))
    assert await get_stock(db, "watch") == (14, 0)
    assert "watch" not in (await dispatcher.get("/admin/stock?view=low")).text

    ledger = (await dispatcher.post("/admin/stock/1", data=await build_adjustment_form("correction", 2))).text
    assert re.findall(r"Because of (\w+)", ledger) == ["correction", "written_off", "receipt"]
    assert re.findall(r">(\d+)</td>\s*</tr>", ledger) == ["2", "14", "15", "10"]
    assert "watch" in (await dispatcher.get("/admin/stock?view=low")).text
    assert (
        await dispatcher.post("/admin/stock/1", data=await build_adjustment_form("written_off", 3))
    ).status_code == 422
    assert await run_consistency_checks(context.pool) == []


async def test_an_operator_reads_the_catalog_and_cannot_change_it(context, console):
    await add_product(context)
    operator = await console("operator")
    assert (await operator.get("/admin/products/1")).status_code == 200
    for path in ("products/1", "products/bulk", "products/media", "stock/1", "import"):
        assert (await operator.post(f"/admin/{path}")).status_code == 403


async def test_the_template_and_the_export_can_be_uploaded_and_apply_once(context, db, console):
    owner = await console()

    async def upload_from(path):
        page = await owner.post("/admin/import", files={"file": ("mine.xlsx", (await owner.get(path)).content)})
        await run_jobs(context)
        return page.url

    url = await upload_from("/admin/import/template")
    assert await export_catalog(context) == {}
    for _ in range(2):
        await owner.post(url, data={"do": "apply"})
    await run_jobs(context)
    assert "The file is imported" in (await owner.get(url)).text
    assert await query_value(db, "SELECT count(*) FROM events WHERE code = 'catalog.imported'") == 1
    assert "already has everything" in (await owner.get(await upload_from("/admin/products/export"))).text


async def test_a_file_with_errors_lists_them_and_cannot_be_applied(context, console):
    owner = await console()
    url = (
        await owner.post("/admin/import", files={"file": ("a.csv", b"sku,name_uz,price\nA,Choy,9000\nB,Qand,x")})
    ).url
    await run_jobs(context)
    page = (await owner.post(url, data={"do": "apply"})).text
    await run_jobs(context)
    assert ("Row 3" in page, await export_catalog(context)) == (True, {})


async def test_an_order_whose_variant_was_archived_still_opens_prints_and_cancels(context, db, console):
    await add_product(context)
    order_id = await add_confirmed_order(context)
    await import_text(context, "sku,product_status,variant_status\nwatch,archived,archived")
    owner = await console()
    for path in (f"/admin/orders/{order_id}", f"/admin/dispatch/pick-list?ids={order_id}"):
        assert "Watch" in (await owner.get(path)).text
    await owner.post("/admin/orders/cancel", data={"ids": order_id, "reason": "fake"})
    assert await get_stock(db, "watch") == (10, 0)


async def test_failed_media_fetches_are_listed_and_can_be_deleted(context, db, console):
    await add_product(context)
    await execute_sql(
        db, "INSERT INTO product_media (product_id, kind, source_url) VALUES (1, 'picture', 'https://shop.test/a.png')"
    )
    owner = await console()
    assert "could not be fetched: 1." in (await owner.get("/admin/products")).text
    assert "shop.test/a.png" in (await owner.get("/admin/products/pictures")).text
    assert "No picture has failed" in (await owner.post("/admin/products/pictures", data={"do": "delete"})).text
