"""Spreadsheet readers, writers and number parsing."""

from datetime import date
from decimal import Decimal
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from shop.core.errors import InvalidArgumentError
from shop.spreadsheets import reading, writing
from shop.spreadsheets.cells import DateCell
from shop.spreadsheets.numbers import parse_number, parse_soums
from shop.spreadsheets.reading import read_first_sheet_rows
from shop.spreadsheets.writing import encode_sheet
from tests.support.importing import build_workbook

TABLE = [["Артикул", "Имя", "Цена"], ["00123", "Чай зелёный, 100 г", "12 500,00"]]


def read_cells(data):
    return [cells for _, cells in read_first_sheet_rows(data)]


def rewrite_zip_entry(data, name, transform):
    with ZipFile(BytesIO(data)) as source, ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as target:
        for entry in source.namelist():
            target.writestr(entry, transform(source.read(entry)) if entry == name else source.read(entry))
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize(("delimiter", "line_ending"), [(";", "\r\n"), ("\t", "\n"), ("|", "\r")])
def test_csv_encoding_delimiter_and_line_ending_are_detected(encoding, delimiter, line_ending):
    text = line_ending.join(delimiter.join(row) for row in TABLE)
    assert read_cells(text.encode(encoding)) == TABLE


def test_mostly_ascii_utf8_is_detected_as_utf8():
    assert read_cells(("a,b\n" * 500 + "Grip™,Shell®").encode())[-1] == ["Grip™", "Shell®"]


def test_row_numbers_count_empty_and_multiline_rows_once():
    assert [number for number, _ in read_first_sheet_rows(b'a,b\n\n"two\nlines",1\n,\nc,2')] == [1, 3, 5]


def test_unclosed_quote_is_rejected():
    with pytest.raises(InvalidArgumentError, match="row 2 is never closed"):
        read_cells(b'a,b\n"open,1\nc,2\n')


def test_workbook_cells_are_read_as_displayed():
    def set_zero_padded_format(sheet):
        sheet["A1"].number_format = "00000"

    [row] = read_cells(
        build_workbook([123, 4780012345678, 0.1 + 0.2, date(2027, 3, 1)], prepare=set_zero_padded_format)
    )
    assert row == ["00123", "4780012345678", "0.3", "2027-03-01"]
    assert isinstance(row[3], DateCell)


@pytest.mark.parametrize("data", [b"PK\x03\x04 cut", b"\xd0\xcf\x11\xe0 cut", b"\x89PNG\r\n\x1a\n\0\0"])
def test_corrupt_and_unsupported_files_are_rejected(data):
    with pytest.raises(InvalidArgumentError, match="not a spreadsheet"):
        read_cells(data)


def test_zip_bomb_is_rejected():
    bomb = rewrite_zip_entry(build_workbook(["a"]), "xl/worksheets/sheet1.xml", lambda xml: xml + b" " * (40 << 20))
    with pytest.raises(InvalidArgumentError, match="unpacks"):
        read_cells(bomb)


def test_entities_in_a_workbook_are_not_expanded():
    doctype = b'<!DOCTYPE w [<!ENTITY e "x">]><worksheet'
    data = rewrite_zip_entry(
        build_workbook([1]), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"<worksheet", doctype)
    )
    with pytest.raises(InvalidArgumentError):
        read_cells(data)


def test_row_limit_is_enforced(monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROW_COUNT", 3)
    with pytest.raises(InvalidArgumentError, match="more than"):
        read_cells(b"a,b\n" * 5)


@pytest.mark.parametrize(
    "cell", ["1250000", "1 250 000,00", "1.250.000", "1,250,000 so'm", "1\xa0250\xa0000 сум", "UZS 1,250,000.00"]
)
def test_soums_are_parsed_in_every_notation(cell):
    assert parse_soums(cell) == 1_250_000


@pytest.mark.parametrize("cell", ["1.25000E+06", "1.25e+06"])
def test_exact_scientific_notation_is_parsed(cell):
    assert parse_soums(cell) == 1_250_000


@pytest.mark.parametrize("cell", ["", "abc", "1,25,000", "1.250,000.00", "100-200", "12 50", "$5", "10,5", "1,25E+06"])
def test_invalid_soum_amounts_are_rejected(cell):
    with pytest.raises(InvalidArgumentError):
        parse_soums(cell)


@given(st.integers(0, 10**12), st.integers(0, 99), st.sampled_from([" ,", " .", ",.", ".,", "'."]))
def test_numbers_round_trip_with_any_separators(whole, cents, separators):
    text = f"{whole:,}".replace(",", separators[0]) + f"{separators[1]}{cents:02}"
    assert parse_number(text) == (whole + Decimal(cents) / 100, "")


@settings(max_examples=60)
@given(st.text("=+-@'\",;ab0Яʻ ", min_size=1).map(str.strip).filter(bool))
def test_text_round_trips_through_csv_and_is_never_a_formula(text):
    data = encode_sheet("csv", ["one", "two", "three"], [[text, 1, 2]])
    assert read_cells(data)[1] == [text, "1", "2"]
    assert data.split(b"\r\n")[1].lstrip(b'"')[:1] not in (b"=", b"+", b"-", b"@") or text[0] == '"'


def test_text_stays_text_in_a_workbook():
    texts = ["=1+1", "+998901234567", "00123", "<r><t>x</t></r>"]
    row = load_workbook(BytesIO(encode_sheet("xlsx", list("abcde"), [[*texts, 5]]))).active[2]
    assert [(cell.value.strip(), cell.data_type) for cell in row[:4]] == [(text, "s") for text in texts]
    assert row[4].value == 5


def test_text_resembling_an_escape_round_trips_through_xlsx():
    assert read_cells(encode_sheet("xlsx", ["a"], [["cap_x1024_crop.jpg"]]))[1] == ["cap_x1024_crop.jpg"]


def test_rows_overflow_to_a_new_sheet(monkeypatch):
    monkeypatch.setattr(writing, "MAX_ROWS_PER_SHEET", 3)
    workbook = load_workbook(BytesIO(encode_sheet("xlsx", ["n"], [[1], [2], [3]])))
    assert [[row[0] for row in sheet.values] for sheet in workbook] == [["n", 1, 2], ["n", 3]]


def build_ods(rows):
    namespaces = (
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"' for prefix in ("office", "table", "text")
    )
    table = f'<table:table table:name="One">{rows}</table:table>'
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("content.xml", f"<office:document {' '.join(namespaces)}>{table}</office:document>")
    return file.getvalue()


def test_ods_repeated_rows_and_cells_are_expanded():
    data = build_ods("""
        <table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
        <table:table-row>
          <table:table-cell office:value="123"><text:p>00123</text:p></table:table-cell>
          <table:table-cell table:number-columns-repeated="2"/>
          <table:table-cell><text:p>Qora<text:s/>choy</text:p></table:table-cell>
          <table:table-cell office:value="9000" table:number-columns-repeated="2">
            <text:p>9 000</text:p></table:table-cell>
          <table:table-cell table:number-columns-repeated="16378"/>
        </table:table-row>
        <table:table-row table:number-rows-repeated="1048573"><table:table-cell/></table:table-row>""")
    assert list(read_first_sheet_rows(data)) == [(3, ["00123", "", "", "Qora choy", "9000", "9000"])]


def test_excessive_ods_repetition_is_rejected():
    cell = '<table:table-cell table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell>'
    with pytest.raises(InvalidArgumentError):
        read_cells(build_ods(f'<table:table-row table:number-rows-repeated="999999">{cell}</table:table-row>'))
