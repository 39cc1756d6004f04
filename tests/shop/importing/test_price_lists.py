"""Column mapping, cell parsing and variant grouping in generic price lists."""

from datetime import date

import pytest

from shop.core.errors import InvalidArgumentError
from tests.support.importing import build_workbook, export_catalog, format_issues, import_text, parse_file


@pytest.mark.parametrize(
    ("header", "name", "language"),
    [
        ("Артикул;Наименование;Цена;Остаток", "Чайник", "ru"),
        ("Код товара;Название;Цена, сум;Кол-во", "Чайник", "ru"),
        ("Kod;Mahsulot nomi;Narxi (soʻm);Soni", "Choynak", "uz"),
        ("Артикул;Номи;Нархи;Қолдиқ", "Чойнак", "uz"),
        ("SKU;Product name;Price;Qty", "Teapot", "en"),
        ("SKU;Name;Price;Stock", "Чайник", "ru"),
        ("SKU;Name (uz);Price;Stock", "Choynak", "uz"),
    ],
)
def test_columns_are_mapped_by_title(header, name, language):
    [row], report = parse_file(f"Прайс-лист, январь\n\n{header}\n00123;{name};1 250 000,00;7 шт\n")
    assert (row.number, row.sku, getattr(row, f"name_{language}")) == (4, "00123", name)
    assert (row.price, row.stock, report.errors) == (1_250_000, 7, [])


def test_two_price_columns_require_an_override():
    file = "Артикул;Наименование;Цена опт;Цена розница\nA;Чай;9000;12000"
    _, report = parse_file(file)
    assert report.questions[0].titles == ["Цена опт", "Цена розница"]
    assert '--column "price=Цена розница"' in format_issues(report.errors)[0][1]
    assert parse_file(file, columns={"price": "цена розница"})[0][0].price == 12_000


def test_purchase_price_is_not_mapped_automatically():
    assert parse_file("Артикул;Закупочная цена;Цена\nA;9000;12000")[0][0].price == 12_000
    assert parse_file("Артикул;Закупочная цена\nA;9000")[1].questions


def test_headings_become_categories_and_totals_are_skipped():
    rows, report = parse_file("Nomi;Narxi;Soni\nChoylar;;\nKoʻk choy;12000;3\nNomi;Narxi;Soni\nJami;12000;3")
    assert [(row.name_uz, row.category) for row in rows] == [("Koʻk choy", "Choylar")]
    assert [row for row, _ in format_issues(report.warnings)] == [2, 5]


def test_generated_skus_do_not_depend_on_row_order():
    first_rows, _ = parse_file("Nomi,Narxi\nChoy,12000\nQand,9000")
    second_rows, _ = parse_file("Nomi,Narxi\nQand,9500\nchoy ,12000")
    assert [row.sku for row in first_rows] == [row.sku for row in reversed(second_rows)]


def test_dash_is_an_empty_sku_brand_or_size():
    rows, _ = parse_file("Артикул;Наименование;Бренд;Размер;Цена\n-;Чай;-;—;12000\n-;Сахар;-;—;9000")
    assert len({row.sku for row in rows}) == 2
    assert {(row.product_id, row.brand, row.options) for row in rows} == {("", "", "")}
    assert parse_file("sku,price\n-,12000")[0][0].sku == "-"  # a platform export may have created this SKU


def test_size_converted_to_a_date_is_rejected():
    _, report = parse_file(
        build_workbook(["Nomi", "Razmer", "Narxi"], ["Shim", date(2027, 4, 3), 90_000], ["Shim", "13-14", 95_000])
    )
    assert [(issue.row, issue.column) for issue in report.errors] == [(2, "Razmer")]


def test_colour_and_size_columns_make_variants_of_one_product():
    rows, _ = parse_file("Nomi,Rangi,Oʻlchami,Narxi\nKoʻylak,Oq,M,90000\nKoʻylak,Oq,L,90000")
    assert [row.options for row in rows] == ["Rangi: Oq; Oʻlchami: M", "Rangi: Oq; Oʻlchami: L"]
    assert rows[0].product_id == rows[1].product_id != ""


def test_every_invalid_cell_is_reported_with_row_and_column():
    _, report = parse_file("Артикул;Имя товара;Цена;Остаток\nA;x;дорого;1,5\n4,78E+12;x;#N/A;2\nB;x;9000;1;лишнее")
    assert [(issue.row, issue.column) for issue in report.errors] == [
        *[(2, "Цена"), (2, "Остаток"), (3, "Артикул"), (3, "Цена"), (4, "")]
    ]


@pytest.mark.parametrize("file", ["sku,price\nA,19.99", 'sku,"Price, USD"\nA,1500', "sku,price\nA,$1500"])
def test_prices_that_are_not_soums_need_a_rate(file):
    assert parse_file(file)[1].needs_rate
    [row], report = parse_file(file, rate=12_000)
    assert (row.price, report.errors) in [(239_880, []), (18_000_000, [])]


def test_rate_is_not_applied_to_cells_in_soums():
    assert [row.price for row in parse_file("sku,price\nA,$10\nB,90000 сум", rate=12_000)[0]] == [120_000, 90_000]


def test_prices_in_thousands_are_multiplied():
    assert parse_file("Артикул;Цена, тыс. сум\nA;12,5")[0][0].price == 12_500


def test_three_decimals_are_ambiguous_only_in_text_cells():
    assert parse_file(build_workbook(["sku", "price"], ["A", 12.345]), rate=1000)[0][0].price == 12_345
    assert "may mean thousands" in format_issues(parse_file("sku,price\nA,12.345", rate=1000)[1].errors)[0][1]


@pytest.mark.parametrize(("price", "stock"), [("9 000,00", 5), ("9,000", 5000), ("9000", None)])
def test_stock_separator_is_inferred_from_the_price_cell(price, stock):
    [row], report = parse_file(f"sku;price;stock\nA;{price};5,000")
    assert (row.stock, bool(report.errors)) == (stock, stock is None)


@pytest.mark.parametrize("encoding", ["cp866", "mac-cyrillic"])
def test_names_in_an_unsupported_encoding_are_rejected(encoding):
    _, report = parse_file("sku,name_ru,price\nA,Нож Мастер,9000".encode(encoding))
    assert "CSV UTF-8" in format_issues(report.errors)[0][1]


def test_file_without_a_header_is_rejected():
    with pytest.raises(InvalidArgumentError, match="No header row"):
        parse_file("A,Choy,12000\nB,Qand,9000")


@pytest.mark.parametrize("second_row", [";;Опт;Розница;шт", ";;Опт;Розница;\n1;2;3;4;5"])
def test_two_row_header_is_merged(second_row):
    file = f"Артикул;Наименование;Цена;;Остаток\n{second_row}\nA;Чай;9000;12000;3"
    assert parse_file(file)[1].questions[0].titles == ["Цена Опт", "Цена Розница"]
    [row], _ = parse_file(file, columns={"price": "Цена Розница"})
    assert (row.sku, row.price, row.stock) == ("A", 12_000, 3)


def test_currency_is_detected_in_a_unit_row():
    assert parse_file("sku,price\n,$\nA,1500")[1].needs_rate


def test_sheets_with_equal_headers_are_combined_with_their_names_as_categories():
    def add_sheets(sheet):
        sheet.title = "Choy"
        for name, rows in {
            "Idish": [["Nomi", "Narxi"], ["Piyola", 9000], ["Kosa", "x"]],
            "Ombor": [["Kod", "Soni"], ["A", 1]],
        }.items():
            new_sheet = sheet.parent.create_sheet(name)
            for row in rows:
                new_sheet.append(row)

    file = build_workbook(["Nomi", "Narxi"], ["Koʻk choy", 12000], prepare=add_sheets)
    rows, report = parse_file(file)
    assert [row.category for row in rows] == ["Choy", "Idish", "Idish"]
    assert format_issues(report.errors) == [(3, "Idish: Narxi: “x” is not a number.")]
    assert "not read: “Ombor”" in format_issues(report.warnings)[-1][1]
    assert [row.sku for row in parse_file(file, sheet="ombor")[0]] == ["A"]


async def test_last_remaining_size_matches_its_stored_variant(context):
    header = "Артикул;Наименование;Размер;Цена\n"
    report = await import_text(context, header + "K1;Кеды;41;90000\n;;42;90000\nK1;Кеды;43;95000")
    assert (report.products, report.created) == (1, 3)
    report = await import_text(context, header + "K1;Кеды;42;80000")
    assert (report.created, report.updated) == (0, 1)
    assert [row["price"] for row in (await export_catalog(context)).values()] == [90_000, 80_000, 95_000]


def test_rows_with_equal_names_are_grouped_only_if_their_options_differ():
    rows, _ = parse_file("Kod,Nomi,Rangi,Narxi\nA,Kepka,Oq,9000\nB,Kepka,Qora,9000\nC,Sumka,Oq,9000\nD,Sumka,Oq,7000")
    assert rows[0].product_id == rows[1].product_id != ""
    assert rows[2].product_id == rows[3].product_id == ""


def test_apostrophe_variants_generate_the_same_sku():
    assert len({parse_file(f"Nomi,Narxi\nKo{apostrophe}k choy,9000")[0][0].sku for apostrophe in "'ʻ‘’`?"}) == 1


@pytest.mark.parametrize(("unmarked_price", "price"), [("1.250.000", 1_250_000), ("95", 1_140_000)])
def test_currency_of_unmarked_prices_is_inferred_from_their_magnitude(unmarked_price, price):
    assert [row.price for row in parse_file(f"sku;price\nA;120$\nB;{unmarked_price}", rate=12_000)[0]] == [
        1_440_000,
        price,
    ]


async def test_price_on_request_hides_the_variant_and_a_dash_is_zero_stock(context):
    await import_text(context, "Артикул;Наименование;Цена;Остаток\nA;Диван;договорная;2\nB;Стул;90000;-")
    exported_rows = (await export_catalog(context)).values()
    assert [(row["variant_status"], row["stock"]) for row in exported_rows] == [("hidden", 2), ("active", 0)]


async def test_unrecognized_titles_are_reported_and_can_be_mapped(context):
    file = "Прайс\nЧто;Почём\nЧай;9000"
    assert (await import_text(context, file)).titles == ["Что", "Почём"]
    assert (await import_text(context, file, columns={"name": "Что", "price": "Почём"})).created == 1


def test_invalid_json_lines_are_reported_by_line_number():
    rows, report = parse_file('{"sku": "A", "price": 9000, "stock": null}\n\n{"sku": "B", "price": [1]}\n{"sku"')
    assert ([(row.price, row.stock) for row in rows], [issue.row for issue in report.errors]) == (
        [(9000, None)],
        [3, 4],
    )


def test_formula_without_a_cached_result_is_an_error():
    _, report = parse_file(build_workbook(["sku", "price", "Сумма"], ["A", "=9000*1.1", "=B2*2"]))
    assert format_issues(report.errors) == [(2, "price: This cell holds a formula that gives no value: =9000*1.1")]
