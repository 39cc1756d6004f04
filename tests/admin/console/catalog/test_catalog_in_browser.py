from playwright.async_api import expect

from shop.inventory.on_sale import get_product_on_sale
from shop.media.store import MediaStore
from tests.support.importing import export_catalog
from tests.support.node_tools import find_accessibility_violations
from tests.support.pictures import build_picture


def build_file_payload(name, content, mime_type="image/png"):
    return {"name": name, "mimeType": mime_type, "buffer": content}


async def test_the_owner_answers_questions_previews_and_applies_a_price_list(context, worker, console_page):
    page = await console_page("owner")
    await page.goto("/admin/import")
    price_list = "Прайс\nАртикул;Наименование;Опт;Розница\n00123;Чайник;8;10,5".encode("cp1251")
    await page.set_input_files("[name=file]", build_file_payload("прайс.csv", price_list, "text/csv"))
    await page.get_by_role("button", name="Check the file").click()

    await page.get_by_role("radio", name="Розница").check()
    await page.get_by_role("button", name="Check again").click()
    await page.get_by_text("do not look like soums").wait_for()
    await page.get_by_label("Exchange rate").fill("12 000")
    await page.get_by_role("button", name="Check again").click()

    await page.get_by_text("These are untracked").wait_for()
    assert await find_accessibility_violations(page) == []
    assert await export_catalog(context) == {}
    await page.get_by_role("button", name="Apply the import").click()
    await page.get_by_text("The file is imported").wait_for()
    assert (await export_catalog(context))["00123"]["price"] == 126_000


async def test_the_owner_creates_a_product_with_pictures_and_variants(context, db, console_page):
    page = await console_page("owner")
    await page.goto("/admin/products/new")
    await page.fill("[name=name_uz]", "Koʻylak")
    files = [
        build_file_payload("a.png", build_picture("red")),
        build_file_payload("b.png", build_picture("blue")),
        build_file_payload("c.png", b"no picture"),
    ]
    await page.set_input_files("#add-media", files)
    await page.get_by_text("c.png: This is not").wait_for()
    await page.locator(".tile").last.get_by_role("button", name="Move earlier").click()
    await page.fill("[name=sku-new0]", "K-M")
    await page.fill("[name=price-new0]", "189 000")
    await page.get_by_role("button", name="Add a variant").click()
    await page.fill("[name=sku-new1]", "K-M")
    await page.fill("[name=stock-new1]", "4")
    await page.get_by_role("button", name="Save").click()

    await expect(page.get_by_text("Another variant has this SKU")).to_be_visible()
    assert await find_accessibility_violations(page) == []
    await page.fill("[name=sku-new1]", "K-L")
    await page.get_by_role("button", name="Save").click()
    await page.get_by_text("The product is saved").wait_for()

    product, store = await get_product_on_sale(db, "K-M"), MediaStore(context.config.media_dir)
    assert [(v.sku, v.price, v.available) for v in product.variants] == [("K-M", 189_000, None), ("K-L", 189_000, 4)]
    assert product.pictures == [store.add_picture(build_picture(color)) for color in ("blue", "red")]
