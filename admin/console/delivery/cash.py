"""Handlers for courier accounts, settlements and the cash ledger."""

from dataclasses import replace

from litestar.params import FromPath

from admin.console.delivery.responses import render_page
from admin.console.forms import MAX_AMOUNT
from admin.console.paging import decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import NotFoundError
from shop.delivery.cash import accounts
from shop.delivery.cash.corrections import adjust_account, reverse_entry
from shop.delivery.cash.settlement import read_account_statement, settle_account
from shop.delivery.couriers import read_courier
from shop.delivery.listings import list_settlement_shipments
from shop.delivery.parcels import MAX_BATCH_SIZE
from shop.i18n import LazyText


@declare_page("/cash", "cash.settle")
async def list_accounts(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return render_page(request, "cash", accounts=await accounts.list_accounts(db))


@declare_page("/cash/{courier_id:int}", "cash.settle")
async def show_account(request: ConsoleRequest, courier_id: FromPath[int]) -> ConsoleResponse:
    return await _render_account(request, courier_id)


@declare_action("/cash/{courier_id:int}", "cash.settle")
async def submit_settlement(request: ConsoleRequest, courier_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        async with request.context.pool.begin() as db:
            settlement_id = await settle_account(
                db,
                request.actor,
                courier_id,
                handed_in=form.get_money("handed_in", low=-MAX_AMOUNT),
                expected_version=form.get_integer("version"),
                order_ids=form.get_ids(),
                note=form.get_raw("note"),
            )
        return request.redirect(f"/admin/cash/settlements/{settlement_id}")
    if form.first_error and form.first_error.code == "conflict":
        # Redirect: rendering the filled form again would invite a duplicate settlement.
        return request.redirect(f"/admin/cash/{courier_id}/ledger", form.first_error.message, "bad")
    return await _render_account(request, courier_id)


@declare_page("/cash/{courier_id:int}/ledger", "cash.settle")
async def show_ledger(request: ConsoleRequest, courier_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        courier = await read_courier(db, courier_id)
        entries = await accounts.list_courier_entries(db, courier_id, before=decode_cursor(request, int))
    page = paginate_rows(request, entries, lambda entry: entry.id, accounts.LEDGER_PAGE_SIZE)
    return render_page(request, "ledger", courier=courier, page=page)


@declare_action("/cash/{courier_id:int}/adjust", "cash.reverse")
async def submit_adjustment(request: ConsoleRequest, courier_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    kind, amount, version = form.get_raw("kind"), form.get_money("amount"), form.get_integer("version")
    async with request.context.pool.begin() as db:
        await adjust_account(db, request.actor, courier_id, kind, amount, form.get_raw("note"), version)
    return request.redirect_back(LazyText("Recorded."))


@declare_action("/cash/reverse", "cash.reverse")
async def submit_reversal(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await reverse_entry(db, request.actor, request.form.get_integer("entry_id"), request.form.get_raw("note"))
    return request.redirect_back(LazyText("Recorded."))


@declare_page("/cash/settlements/{settlement_id:int}", "cash.settle")
async def show_settlement(request: ConsoleRequest, settlement_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        settlement = await accounts.find_settlement(db, settlement_id)
        if settlement is None:
            raise NotFoundError
        return render_page(
            request, "settlement", settlement=settlement, parcels=await list_settlement_shipments(db, settlement_id)
        )


async def _render_account(request: ConsoleRequest, courier_id: int) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        courier, full_statement = await read_courier(db, courier_id), await read_account_statement(db, courier_id)
    statement = replace(full_statement, parcels=full_statement.parcels[:MAX_BATCH_SIZE])
    return render_page(
        request,
        "account",
        courier=courier,
        statement=statement,
        overflow_count=len(full_statement.parcels[MAX_BATCH_SIZE:]),
    )


ROUTES = [
    list_accounts,
    show_account,
    submit_settlement,
    show_ledger,
    submit_adjustment,
    submit_reversal,
    show_settlement,
]
