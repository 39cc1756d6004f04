"""Price lists exported by 1C, MoySklad, Billz and Excel."""

import pytest

from tests.support.importing import build_workbook, format_issues, parse_file

MOYSKLAD = """\
Группы;Тип;Код;Наименование;Артикул;Цена: Цена продажи;Валюта (Цена продажи);Закупочная цена;\
Валюта (Закупочная цена);Неснижаемый остаток;Минимальная цена;Архивный;Код товара модификации;\
Характеристика:Цвет;Характеристика:Рост
Одежда;Товар;00001;Футболка;FB;120000,00;сум;6,00;доллар;5;0,00;нет;;;
;Модификация;00002;Футболка (белый, 170);;;;;;;;нет;00001;белый;170
;Модификация;00003;Футболка (белый, 180);;125000,00;сум;;;;;да;00001;белый;180
Техника;Товар;00004;Наушники;;45,00;доллар;30,00;доллар;2;0,00;нет;;;
"""


def test_moysklad_modifications_inherit_from_their_parent():
    rows, report = parse_file(MOYSKLAD, rate=12000)
    assert not report.errors
    assert sorted(
        (row.sku, row.product_id, row.name, row.options, row.price, row.stock, row.variant_status) for row in rows
    ) == [
        ("00002", "FB", "Футболка", "Цвет: белый; Рост: 170", 120_000, None, "published"),
        ("00003", "FB", "Футболка", "Цвет: белый; Рост: 180", 125_000, None, "unpublished"),
        ("00004", "", "Наушники", "", 540_000, None, "published"),
    ]


def test_1c_report_skips_group_total_and_footer_rows():
    rows, report = parse_file(
        build_workbook(
            ["Ведомость по товарам"],
            ["Номенклатура.Артикул", "Ценовая группа/ Номенклатура", "Цена", "Количество"],
            [None, None, None, "Начальный остаток", "Приход", "Конечный остаток"],
            [None, "Посуда", None, 5, 10, 12],
            ["A1", "Чайник", "90 000 сум/шт", 5, 10, 12],
            ["A2", "Казан", 290_000],
            [None, "Итого по группе Посуда", 380_000, 5, 10, 12],
            [None, "Директор", "________"],
        )
    )
    assert not report.errors
    assert [(row.sku, row.category, row.price, row.stock) for row in rows] == [
        ("A1", "Посуда", 90_000, 12),
        ("A2", "Посуда", 290_000, None),
    ]


@pytest.mark.parametrize("total", ["Всего товаров", "Общий итог", "Jami summa", "Umumiy"])
def test_total_row_is_skipped(total):
    rows, _ = parse_file(f"Nomi;Narxi\nTotal Quartz 5W-40;90000\n{total};90000")
    assert [row.name for row in rows] == ["Total Quartz 5W-40"]


@pytest.mark.parametrize(
    "title",
    ["Неснижаемый остаток", "Остаток, сум", "Sotilgan soni", "Кол-во в уп.", "Кол-во шт. в ящике", "Karobkada soni"],
)
def test_non_stock_quantity_column_is_unmapped(title):
    [row], report = parse_file(f"Nomi;Narxi;{title}\nChoy;90000;4")
    assert row.stock is None
    assert title in format_issues(report.warnings)[0][1]


@pytest.mark.parametrize("title", ["Sahifalar soni", "Количество SIM-карт", "Количество Ташкент"])
def test_ambiguous_quantity_is_a_question_unless_a_stock_column_exists(title):
    _, report = parse_file(f"Nomi;Narxi;{title}\nChoy;90000;4")
    assert [(question.field, question.titles) for question in report.questions] == [("stock", [title])]
    [row], report = parse_file(f"Nomi;Narxi;{title};Qoldiq\nChoy;90000;4;7")
    assert (row.stock, report.questions) == (7, [])


@pytest.mark.parametrize(
    "title",
    [
        "Количество на складе",
        "Кол-во шт",
        "Кол-во (Чиланзар)",
        "Ombordagi soni",
        "Qty on hand",
        "Количество единиц",
        "Qty left",
    ],
)
def test_stock_title_may_include_a_unit_or_location(title):
    assert parse_file(f"Nomi;Narxi;{title}\nChoy;90000;4")[0][0].stock == 4


@pytest.mark.parametrize(
    "title", ["Kelish narxi", "Цена поставки", "Yetkazib berish narxi", "Oyiga narxi", "Цена в рассрочку"]
)
def test_cost_and_instalment_prices_are_not_mapped_automatically(title):
    assert parse_file(f"Nomi;{title}\nChoy;60000")[1].questions
    [row], _ = parse_file(f"Nomi;{title};Sotish narxi\nChoy;60000;90000")
    assert row.price == 90_000


def test_cash_price_is_preferred_to_instalment_price():
    assert parse_file("Nomi;Naqd;Oyiga narxi\nTelefon;12 000 000;1 300 000")[0][0].price == 12_000_000


@pytest.mark.parametrize(
    ("note", "title", "price"),
    [
        ("Прайс-лист 2027 (цены в долларах США)", "Цена", 54_000_000),
        ("Narxlar ming soʻmda", "Narxi", 5_400_000),
        ("", "Цена в тысячах", 5_400_000),
        ("", "Price ('000 UZS)", 5_400_000),
        ("Narxlar AQSh dollarida", "Narxi", 54_000_000),
        ("Прайс-лист, USD", "Цена", 54_000_000),
        ("Цены указаны в у.е.", "Цена", 54_000_000),
        ("Прайс-лист на 04.01.2027 (тыс. сум)", "Цена", 5_400_000),
        ("Цены в тыс. сум", "Цена", 5_400_000),
        ("Прайс-лист ООО «Евро Стиль»", "Цена", 5400),
        ("Цены на рубашки", "Цена", 5400),
        ("Ming Bir Tovar narxlari", "Narxi", 5400),
        ("Narxlar 500 ming soʻmdan yuqori xaridlarda", "Narxi", 5400),
        ("Цены по курсу доллара", "Цена", 5400),
        ("Цены действуют при заказе от 500 тыс.", "Цена", 5400),
        ("Цены в долларах", "Цена, сум", 5400),
    ],
)
def test_price_unit_is_detected_in_the_title_or_a_note_above_the_table(note, title, price):
    file = f"{note}\nНаименование;{title}\nХолодильник;5400"
    rows, report = parse_file(file)
    if report.needs_rate:
        rows, _ = parse_file(file, rate=10_000)
    assert rows[0].price == price


@pytest.mark.parametrize("note", ["Цены указаны в у.е.", "* Narxlar ming soʻmda"])
def test_price_unit_note_below_the_table_requires_a_rate(note):
    file = f"Nomi;Narxi\nNoutbuk;1200\n{note}"
    assert "A note in the list" in format_issues(parse_file(file)[1].errors)[0][1]
    [row], report = parse_file(file, rate=1000)
    assert (row.price, report.errors) == (1_200_000, [])


def test_note_that_repeats_the_column_unit_requires_no_rate():
    [row], report = parse_file("Nomi;Narxi (ming soʻm)\nNoutbuk;1200\nNarxlar ming soʻmda")
    assert (row.price, report.errors) == (1_200_000, [])


def test_multiplier_in_both_title_and_cell_is_applied_once():
    rows, _ = parse_file("Nomi;Narxi (ming soʻm)\nChoy;45\nQand;45 ming\nTuz;45ming\nQozon;1,2 mln")
    assert [row.price for row in rows] == [45_000, 45_000, 45_000, 1_200_000]


@pytest.mark.parametrize("number_format", ["[$$-409]#,##0.00", '#,##0 "у.е."', r"0\ \у\.\е\."])
def test_dollar_number_format_means_usd_only_for_small_amounts(number_format):
    def set_dollar_format(sheet):
        sheet["B2"].number_format = sheet["B3"].number_format = number_format

    file = build_workbook(["Nomi", "Narxi"], ["MacBook", 2100], ["Choynak", 90_000], prepare=set_dollar_format)
    assert parse_file(file)[1].needs_rate
    assert [row.price for row in parse_file(file, rate=10_000)[0]] == [21_000_000, 90_000]


def test_merged_cells_fill_their_rows_except_for_stock():
    def merge_cells(sheet):
        for cell_range in ("A2:A4", "B2:B3", "D2:D3", "E2:E3"):
            sheet.merge_cells(cell_range)

    rows, _ = parse_file(
        build_workbook(
            ["Категория", "Наименование", "Размер", "Цена", "Остаток"],
            ["Обувь", "Кеды", 41, 290_000, 3],
            [None, None, 42],
            [None, "Туфли", 40, 350_000, 1],
            prepare=merge_cells,
        )
    )
    assert [(row.category, row.name, row.price, row.stock) for row in rows] == [
        ("Обувь", "Кеды", 290_000, 3),
        ("Обувь", "Кеды", 290_000, None),
        ("Обувь", "Туфли", 350_000, 1),
    ]


def test_empty_discount_price_falls_back_to_the_regular_price():
    file = "Наименование;Оптовая цена;Цена со скидкой;Цена\nЧайник;70000;80000;90000\nКазан;200000;;290000"
    assert 'price=Цена"' in format_issues(parse_file(file)[1].errors)[0][1]
    rows, _ = parse_file(file, columns={"price": "Цена со скидкой"})
    assert [(row.price, row.old_price) for row in rows] == [(80_000, 90_000), (290_000, 0)]


@pytest.mark.parametrize(("cell", "stock"), [("под заказ", 0), ("qolmagan", 0), ("есть в наличии", None), ("✓", None)])
def test_availability_phrases_are_parsed(cell, stock):
    [row], report = parse_file(f"Nomi;Narxi;Soni\nChoy;90000;{cell}")
    assert (row.stock, row.in_stock, report.errors) == (stock, stock is None, [])
