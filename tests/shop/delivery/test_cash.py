import asyncpg
import pytest

from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.delivery.cash.accounts import list_accounts
from shop.delivery.cash.corrections import adjust_account, correct_payment, reverse_entry
from shop.delivery.cash.settlement import read_account_statement, settle_account
from shop.delivery.outcomes import record_delivery, record_refusal
from shop.delivery.returns import record_customer_return
from tests.support.parcels import (
    add_dispatched_order,
    get_balance,
    get_shipment,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql, query_value


async def add_delivered_order(context, courier, paid_by="cash"):
    order = await add_dispatched_order(context, courier)
    await run_on_locked_parcel(context, order, record_delivery, paid_by)
    return order


async def get_last_entry_id(db, kind):
    return await query_value(db, "SELECT max(id) FROM cash_entries WHERE kind = $1", kind)


async def test_a_shortfall_is_carried_into_the_next_settlement(context, db, courier):
    await add_delivered_order(context, courier)
    await add_delivered_order(context, courier, "transfer")
    await run_on_locked_parcel(context, await add_dispatched_order(context, courier), record_refusal, "fake")
    await add_dispatched_order(context, courier)
    statement = await read_account_statement(db, courier)
    assert (statement.cash, statement.transferred, statement.fees) == (130_000, 130_000, 35_000)
    assert statement.expected == 95_000

    await run_in_transaction(context, settle_account, courier, handed_in=90_000)
    await add_delivered_order(context, courier)

    statement = await read_account_statement(db, courier)
    assert (statement.carried, len(statement.parcels), statement.expected) == (5_000, 1, 120_000)
    (account,) = await list_accounts(db)
    assert (account.carried, account.balance, account.cash_due) == (5_000, 120_000, 130_000)


async def test_a_delivery_made_while_the_cash_is_counted_waits_for_the_next_settlement(context, db, courier):
    counted = await add_delivered_order(context, courier)
    form = {
        "handed_in": 115_000,
        "order_ids": [counted],
        "expected_version": (await read_account_statement(db, courier)).version,
    }
    later = await add_delivered_order(context, courier)

    await run_in_transaction(context, settle_account, courier, **form)
    with pytest.raises(ConcurrentUpdateError):
        await run_in_transaction(context, settle_account, courier, **form)

    statement = await read_account_statement(db, courier)
    assert (statement.carried, [parcel.order_id for parcel in statement.parcels]) == (0, [later])


async def test_the_shop_pays_out_no_more_than_it_owes(context, db, courier):
    await add_delivered_order(context, courier, "transfer")
    with pytest.raises(InvalidArgumentError):
        await run_in_transaction(context, settle_account, courier, handed_in=-15_001)
    await run_in_transaction(context, settle_account, courier, handed_in=-15_000)
    assert await get_balance(db, courier) == 0


async def test_a_mistaken_settlement_is_reversed_once_and_its_parcels_are_unsettled_again(context, db, courier):
    order = await add_delivered_order(context, courier)
    await run_in_transaction(context, settle_account, courier, handed_in=1_150_000)
    wrong_entry_id = await get_last_entry_id(db, "handed_in")

    await run_in_transaction(context, reverse_entry, wrong_entry_id, "One zero too many")

    assert ((await get_shipment(db, order)).settlement_id, await get_balance(db, courier)) == (None, 115_000)
    for entry in (wrong_entry_id, await get_last_entry_id(db, "handed_in")):
        with pytest.raises(DomainError, match="reversed already"):
            await run_in_transaction(context, reverse_entry, entry, "Again")
    assert await query_value(db, "SELECT amount FROM cash_entries WHERE id = $1", wrong_entry_id) == -1_150_000


async def test_a_payment_corrected_after_settling_shows_as_carried(context, db, courier):
    order = await add_delivered_order(context, courier, "transfer")
    await run_in_transaction(context, settle_account, courier, handed_in=-15_000)

    await run_on_locked_parcel(context, order, correct_payment, 125_000, "cash", "No transfer came")

    assert (await read_account_statement(db, courier)).carried == 125_000
    assert (await get_shipment(db, order)).collected == 125_000


async def test_fees_refunds_and_charges_can_be_reversed_but_only_with_a_reason(context, db, courier):
    order = await add_delivered_order(context, courier)
    await run_on_locked_parcel(
        context, order, record_customer_return, reason="damaged", refund=100_000, refunded_by="courier"
    )
    await run_in_transaction(context, adjust_account, courier, "charged", 7_000, "Broke a box")
    assert await get_balance(db, courier) == 22_000
    with pytest.raises(InvalidArgumentError, match="Say why"):
        await run_in_transaction(context, reverse_entry, await get_last_entry_id(db, "fee"), " ")

    for kind in ("fee", "refund", "charged"):
        await run_in_transaction(context, reverse_entry, await get_last_entry_id(db, kind), "Mistake")

    shipment = await get_shipment(db, order)
    assert (shipment.fee, shipment.refunded, await get_balance(db, courier)) == (0, 0, 130_000)


async def test_the_database_itself_refuses_every_change_to_the_ledger_but_erasing_a_note(context, db, courier):
    await add_delivered_order(context, courier)
    await run_in_transaction(context, adjust_account, courier, "charged", 1, "Dilnoza complained")
    changes = [f"UPDATE cash_entries SET {change}" for change in ("amount = 1, note = ''", "note = 'Other'")]
    for sql in (*changes, "DELETE FROM cash_entries", "TRUNCATE cash_entries"):
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            await execute_sql(db, sql)
    assert await execute_sql(db, "UPDATE cash_entries SET note = ''") == 3
