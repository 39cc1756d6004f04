from io import BytesIO

import phonenumbers
from PIL import Image

from shop.core.actor import SYSTEM
from shop.demo.catalog import read_sample_rows
from shop.demo.load import load_sample_shop
from shop.demo.pictures import ASSET_DIRECTORY, render_picture
from shop.demo.settings import SETTINGS
from shop.i18n import LANGUAGES
from shop.importing.importer import import_rows
from shop.ops.consistency import run_consistency_checks
from tests.support.factories import add_product
from tests.support.sql import query_rows, query_value
from tests.support.waiting import wait_until


async def test_a_shopper_can_find_see_and_order_a_sample_product(context, db, chat):
    await load_sample_shop(context)

    assert context.settings.shop.name == "Namuna Market"
    assert await query_value(db, "SELECT count(DISTINCT product_id) FROM product_media WHERE key IS NOT NULL") == 100

    async def search_kazans():
        return (await chat.call("search_products", query="казан", language="en"))["items"]

    card, *_ = await wait_until(search_kazans)
    assert card["name"] == "Cast-iron kazan"
    assert (await chat.http.get(card["image_url"])).headers["content-type"] == "image/webp"
    order = await chat.order({"product_id": card["product_id"], "sku": "MIL-06-1"})
    assert order["total_to_pay"] == 349_000 + 20_000
    assert await run_consistency_checks(context.pool) == []


async def test_a_shop_that_has_products_is_not_changed(context, db):
    await add_product(context)

    await load_sample_shop(context)

    assert await query_value(db, "SELECT count(*) FROM products") == 1
    assert await query_value(db, "SELECT count(*) FROM settings") == 0


async def test_the_products_import_without_a_warning_in_every_language(context):
    async with context.pool.begin() as db:
        report = await import_rows(db, SYSTEM, read_sample_rows())
        products = await query_rows(db, "SELECT names, descriptions, category, brand FROM products")

    assert report.errors + report.warnings == []
    assert len(products) == 100
    for product in products:
        assert set(product.names) == set(product.descriptions) == set(LANGUAGES)
        assert product.category
        assert product.brand


def test_the_stock_shows_sold_out_low_and_untracked_goods():
    assert {"0", "1", ""} <= {row["stock"] for row in read_sample_rows()}


def test_every_drawing_is_used():
    used = {row["images"].split(":")[0] for row in read_sample_rows()}

    assert used == {drawing.stem for drawing in (ASSET_DIRECTORY / "drawings").iterdir()}


def test_a_drawing_is_painted_in_the_colour_that_is_named():
    def get_center_pixel(name):
        picture = Image.open(BytesIO(render_picture(name))).convert("RGB")
        return picture.getpixel((picture.width // 2, picture.height // 2))

    red, _, blue = get_center_pixel("t-shirt:red")
    assert red > 2 * blue
    red, _, blue = get_center_pixel("t-shirt:blue")
    assert blue > 2 * red


def test_the_shop_phone_is_not_a_valid_number():
    assert not phonenumbers.is_valid_number(phonenumbers.parse(SETTINGS["shop.phone"]))
