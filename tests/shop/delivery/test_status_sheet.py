import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core.errors import InvalidArgumentError
from shop.delivery.dispatch import set_tracking_number
from shop.delivery.outcomes import record_delivery
from shop.delivery.status_sheet.matching import apply_changes, preview_sheet
from shop.delivery.status_sheet.reading import MAX_ROW_COUNT, read_status_sheet
from shop.spreadsheets.writing import encode_sheet
from tests.support.parcels import (
    add_dispatched_order,
    create_courier,
    get_balance,
    get_shipment,
    run_in_transaction,
    run_on_locked_parcel,
)


def parse_sheet(text, encoding="utf-8"):
    return [
        (row.order_id, row.tracking_number, row.outcome, row.amount) for row in read_status_sheet(text.encode(encoding))
    ]


def test_a_russian_register_with_a_title_repeated_headers_and_totals_is_read():
    header = "№;Номер заказа;Трек-номер;Статус;Сумма, сум\r\n"
    text = (
        f"Реестр за 02.01.2027\r\n\r\n{header}1;1234 5678;uz 001;ВРУЧЁН;1 250 000,00\r\n"
        f"{header}2;23456789.0;-;Не доставлен;\r\n;Итого;;;1 250 000\r\n"
    )
    assert parse_sheet(text, "cp1251") == [(12345678, "UZ001", "delivered", 1_250_000), (23456789, "", "failed", None)]


@pytest.mark.parametrize(
    "header",
    [
        "Дата статуса;ШПИ отправления;Текущий статус;Статус оплаты;Сумма наложенного платежа",
        "Holat sanasi;Trek kodi;Joʻnatma holati;Toʻlov holati;Olingan pul",
        "Status date;Carrier tracking ID;Last status;Payment status;COD collected (UZS)",
    ],
)
def test_titles_in_the_carriers_own_words_are_read(header):
    text = f"{header}\n02.01.2027;UZ1;Вручено;Ожидает;90 000\n{header}\n"
    assert parse_sheet(text) == [(None, "UZ1", "delivered", 90_000)]


def test_a_workbook_with_numbers_for_order_numbers_is_read():
    data = encode_sheet("xlsx", ["Buyurtma raqami", "Holati", "Sabab"], [[12345678, "Rad etildi", "Неверный"]])
    (row,) = read_status_sheet(data)
    assert (row.order_id, row.outcome, row.reason) == (12345678, "refused", "other")


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ("1234567,A1,delivered,1", "not an order number"),
        ("12345678,1.23457E+11,delivered,1", "Format the column as text"),
        ("12345678,A1,delivered,$10", "whole number of soums"),
    ],
)
def test_a_cell_that_cannot_be_trusted_is_named(row, error):
    (parsed_row,) = read_status_sheet(f"order,tracking,status,amount\n{row}".encode())
    assert error in str(parsed_row.error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,price\nWatch,5", "needs two of these columns"),
        ("order,status,result\n12345678,new,delivered", "mean the same"),
        ("order,status\n" + "12345678,new\n" * (MAX_ROW_COUNT + 1), "more than 5000 rows"),
    ],
    ids=["other columns", "two statuses", "too long"],
)
def test_a_sheet_that_cannot_be_used_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        parse_sheet(text)


@given(st.lists(st.lists(st.text("0189.,' -E+#Ⅷ٣²доставлен", max_size=12), min_size=4, max_size=4), max_size=4))
def test_any_cells_give_rows_or_a_message(rows):
    data = encode_sheet("csv", ["order", "tracking", "status", "amount"], [[12345678, "", "", ""], *rows])
    assert all(row.order_id is None or row.order_id < 10**8 for row in read_status_sheet(data))


async def test_only_what_is_certain_is_proposed_and_a_second_import_changes_nothing(context, db, courier):
    by_number, by_tracking, underpaid, unrecognized, conflicting, closed, new = [
        await add_dispatched_order(context, courier) for _ in range(7)
    ]
    foreign = await add_dispatched_order(context, await create_courier(context, "Sardor"))
    await run_on_locked_parcel(context, by_tracking, set_tracking_number, "0077")
    await run_on_locked_parcel(context, closed, record_delivery, "transfer")
    rows = read_status_sheet(
        f"""order,tracking,status,amount,reason
        {by_number},,in transit,,
        {by_number},,delivered,130000,
        ,77,refused,,Too expensive
        {underpaid},,delivered,100000,
        {unrecognized},,at customs,,
        {conflicting},,delivered,,
        {conflicting},,lost,,
        {closed},,refused,,
        {new},B2,,,
        {foreign},,delivered,,""".encode()
    )

    preview = await preview_sheet(db, courier, rows)

    assert {proposal.change.order_id for proposal in preview.proposals if proposal.warning} == {
        underpaid,
        unrecognized,
        conflicting,
    }
    assert [number for number, _ in preview.errors] == [9, 11]
    changes = [proposal.change for proposal in preview.proposals]
    assert (await run_in_transaction(context, apply_changes, courier, changes)).done == sorted(
        [by_number, by_tracking, new]
    )
    assert (await run_in_transaction(context, apply_changes, courier, changes)).done == []
    assert (await get_shipment(db, by_tracking)).reason == "too_expensive"
    assert (await get_shipment(db, new)).tracking_number == "B2"
    assert await get_balance(db, courier) == 130_000 - 15_000 * 2 - 5_000
    assert all(proposal.warning for proposal in (await preview_sheet(db, courier, rows)).proposals)


def test_an_order_number_with_an_exponent_is_read_only_if_it_kept_every_digit():
    exact, rounded = read_status_sheet(b"Order,Status\n1.2345678E+07,Delivered\n1.23457E+07,Delivered")
    assert (exact.order_id, rounded.order_id, bool(rounded.error)) == (12345678, None, True)
