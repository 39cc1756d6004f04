"""Shopify and WooCommerce exports, and Yandex YML feeds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core.errors import InvalidArgumentError
from shop.importing.formats.markup import convert_html_to_text
from tests.support.importing import export_catalog, format_issues, import_text, parse_file

SHOPIFY = """\
Handle,Title,Body (HTML),Vendor,Type,Published,Option1 Name,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Price,Variant Compare At Price,Image Src
scarf,Silk scarf,<p>Soft &amp; light</p><ul><li>Silk</li></ul>,Atlas,Scarves,true,Colour,Red,'007,\
shopify,4,19.99,25.00,https://pictures.example/red.jpg
scarf,,,,,,,Blue,'007,shopify,-2,19.99,,
scarf,,,,,,,,,,,,,https://pictures.example/back.jpg
cap,Cap,,,,false,Title,Default Title,,,1,8.00,,
pin,Pin,,,,true,Title,Default Title,,shopify,3,0.00,,
"""
WOOCOMMERCE = """\
ID,Type,SKU,Name,Published,Description,Date sale price ends,In stock?,Stock,Sale price,Regular price,\
Categories,Parent,Attribute 1 name,Attribute 1 value(s)
2,variation,,Robe - M,1,,,1,5,30,40,,id:1,Size,M
1,variable,,Robe,1,Warm\\nand long,,1,,,,"Sale, Clothes > Robes",,Size,"M, L"
3,variation,robe-l,Robe - L,1,,2020-01-01 23:59:59,0,,30,40,,id:1,Size,L
4,simple,mug,Mug,-1,,,1,,,5,,,,
5,grouped,set,Set,1,,,1,,,,,,,
"""
YML = """<?xml version="1.0" encoding="windows-1251"?>
<!DOCTYPE yml_catalog SYSTEM "shops.dtd">
<yml_catalog><shop><name>Лавка</name><categories><category id="1">Обувь</category></categories><offers>
<offer id="10" group_id="7"><name>Галоши синие, 38</name><price>500.5</price><oldprice>600</oldprice>
  <currencyId>RUR</currencyId><categoryId>1</categoryId><count>3</count>
  <description><![CDATA[<p>Не промокают</p>]]></description>
  <param name="Размер">38</param><param name="Верх">Резина</param></offer>
<offer id="11" group_id="7" available="false"><name>Галоши синие, 39</name><price>500</price>
  <currencyId>RUR</currencyId><param name="Размер">39</param><param name="Верх">Резина</param></offer>
<offer id="12" type="vendor.model"><typePrefix>Утюг</typePrefix><vendor>Нур</vendor><model>5</model>
  <price>2000</price><currencyId>RUR</currencyId></offer>
</offers></shop></yml_catalog>""".encode("cp1251")


def select_columns(exported_rows, *columns):
    return [tuple(exported_row[column] for column in columns) for exported_row in exported_rows.values()]


async def test_shopify_export(context):
    report = await import_text(context, SHOPIFY, rate=1000)
    exported_rows = await export_catalog(context)
    assert select_columns(exported_rows, "product_id", "options", "price", "old_price", "stock", "product_status") == [
        ("scarf", "Colour: Red", 19_990, 25_000, 4, "active"),
        ("scarf", "Colour: Blue", 19_990, None, 0, "active"),
        ("cap", "", 8000, None, None, "hidden"),
        ("pin", "", 0, None, 3, "active"),
    ]
    assert [exported_row["variant_status"] for exported_row in exported_rows.values()] == [
        "active",
        "active",
        "active",
        "hidden",
    ]
    assert exported_rows["007"]["description_en"] == "Soft & light\n• Silk"
    assert exported_rows["007"]["images"] == "https://pictures.example/red.jpg https://pictures.example/back.jpg"
    assert sorted(row for row, _ in format_issues(report.warnings) if row) == [3, 3, 5, 6]


def test_shopify_current_titles_are_recognized():
    [row], _ = parse_file("Title,URL handle,Status,SKU,Price,Inventory quantity\nCap,cap,draft,C1,90000,2")
    assert (row.product_id, row.sku, row.price, row.stock, row.product_status) == (
        "cap",
        "C1",
        90_000,
        2,
        "unpublished",
    )


async def test_woocommerce_export(context):
    report = await import_text(context, WOOCOMMERCE, rate=1000)
    assert select_columns(
        await export_catalog(context), "name_en", "category", "options", "price", "old_price", "stock"
    ) == [
        ("Robe", "Robes", "Size: M", 30_000, 40_000, 5),
        ("Robe", "Robes", "Size: L", 40_000, None, 0),
        ("Mug", "", "", 5000, None, None),
    ]
    assert (report.products, [row for row, _ in format_issues(report.warnings) if row]) == (2, [6, 5])


def test_woocommerce_russian_titles_are_recognized():
    [row], report = parse_file("ID,Тип,Артикул,Имя,Опубликован,Запасы,Базовая цена\n1,simple,K,Кружка,1,2,45000")
    assert (report.format, row.name_ru, row.price, row.stock) == ("woocommerce", "Кружка", 45_000, 2)


async def test_yml_feed(context):
    await import_text(context, YML, rate=150)
    exported_rows = await export_catalog(context)
    assert select_columns(exported_rows, "product_id", "sku", "name_ru", "options", "price", "old_price", "stock") == [
        ("7", "10", "Галоши синие", "Размер: 38", 75_075, 90_000, 3),
        ("7", "11", "Галоши синие", "Размер: 39", 75_000, None, 0),
        ("12", "12", "Утюг Нур 5", "", 300_000, None, None),
    ]
    assert (exported_rows["10"]["category"], exported_rows["10"]["description_ru"]) == (
        "Обувь",
        "Не промокают\nВерх: Резина",
    )


async def test_each_format_requires_a_rate_and_is_idempotent(context):
    for file in (SHOPIFY, WOOCOMMERCE, YML):
        assert "--rate" in format_issues((await import_text(context, file)).errors)[0][1]
        assert (await import_text(context, file, rate=1000)).created
        second_report = await import_text(context, file, rate=1000)
        assert (second_report.created, second_report.updated, second_report.to_fetch, second_report.errors) == (
            0,
            0,
            0,
            [],
        )


@pytest.mark.parametrize("entity", ['"aaaa"', 'SYSTEM "{file}"'])
def test_xml_entities_are_never_expanded(entity, tmp_path):
    (file := tmp_path / "mine.txt").write_text("private")
    declaration = f"<!DOCTYPE yml_catalog [<!ENTITY e {entity.format(file=file.as_uri())}>]>"
    with pytest.raises(InvalidArgumentError, match="entities"):
        parse_file(f"{declaration}<yml_catalog><offer id='1'><name>&e;</name></offer></yml_catalog>")


def test_external_dtd_is_not_loaded(tmp_path):
    (dtd := tmp_path / "shops.dtd").write_text("this is not a DTD, and reading it would fail")
    offer = "<offer id='1'><name>Choy</name><price>9000</price></offer>"
    [row], _ = parse_file(f'<!DOCTYPE yml_catalog SYSTEM "{dtd.as_uri()}"><yml_catalog>{offer}</yml_catalog>')
    assert row.price == 9000


def test_truncated_feed_is_rejected():
    with pytest.raises(InvalidArgumentError, match="broken at line 12"):
        parse_file(YML[:-20])


def test_scripts_and_styles_are_not_part_of_a_description():
    assert convert_html_to_text("<style>p{}</style><p>One\ntwo</p><script>x()</script>3 < 4") == "One two\n3 < 4"


@given(st.lists(st.sampled_from(["<", ">", "<!", "<![", "]", "--", "&", "#", "<p", "a", "'", "/", " "])))
def test_any_markup_gives_trimmed_text(parts):
    text = convert_html_to_text("".join(parts))
    assert text == text.strip()


def test_a_feed_in_several_currencies_is_converted_at_its_own_rates():
    feed = """<yml_catalog><shop>
        <currencies><currency id="UZS" rate="1"/><currency id="USD" rate="12650"/></currencies><offers>
        <offer id="1"><name>Choy</name><price>9000</price><currencyId>UZS</currencyId></offer>
        <offer id="2"><name>Soat</name><price>10.5</price><currencyId>USD</currencyId></offer>
        </offers></shop></yml_catalog>"""
    rows, report = parse_file(feed)
    assert ([row.price for row in rows], report.errors) == ([9000, 132_825], [])


def test_sku_in_scientific_notation_is_treated_as_missing():
    [row], report = parse_file("Handle,Title,Variant SKU,Variant Price\ncap,Cap,4.78E+12,90000")
    assert (row.sku.startswith("cap-"), report.errors) == (True, [])


@pytest.mark.parametrize(("sale_end", "price"), [("31.03.2024 23:59", 12_000), ("3/31/2099", 10_000), ("soon", None)])
def test_sale_dates_are_parsed_in_locale_formats(sale_end, price):
    header = "Type,Published,SKU,Name,Date sale price ends,Sale price,Regular price"
    [row], report = parse_file(f"{header}\nsimple,1,A,Tea,{sale_end},10000,12000")
    assert (None if report.errors else row.price) == price


def test_feed_base_currency_html_entities_and_colliding_ids():
    offers = (
        '<offer id="1" group_id="9"><name>Кеды</name><price>120000</price></offer>'
        '<offer id="9"><name>Чай&nbsp;&laquo;95&raquo;</name><price>9000</price></offer>'
    )
    [shoes, tea], report = parse_file(
        '<!DOCTYPE yml_catalog SYSTEM "shops.dtd"><yml_catalog><shop>'
        f'<currencies><currency id="RUR" rate="1"/></currencies><offers>{offers}</offers></shop></yml_catalog>'
    )
    assert (report.needs_rate, tea.name) == (True, "Чай «95»")
    assert shoes.product_id != tea.product_id


def test_low_platform_prices_require_a_rate():
    assert parse_file("Handle,Title,Variant Price\nrobe,Халат,2990.00")[1].needs_rate
