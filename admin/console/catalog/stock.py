"""Stock levels, and one variant's ledger with its receipts, corrections and write-offs."""

from typing import get_args

from litestar.di import NamedDependency
from litestar.params import FromPath

from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import Banner
from shop.catalog.limits import MAX_STOCK_UNITS
from shop.db.connection import Connection
from shop.db.paging import MAX_BIGINT
from shop.i18n import LazyText
from shop.inventory.adjustments import Adjustment, AdjustmentKind, adjust_stock, get_last_adjustment_id
from shop.inventory.counts import lock_levels
from shop.inventory.listing import MOVEMENT_REASON_LABELS, StockFilter, list_stock_levels, read_ledger, read_stock_level
from shop.inventory.missed import mark_found
from shop.inventory.shortages import count_shortages, list_reservations
from shop.search.service import SearchRequest, SearchService

MAX_SEARCH_RESULT_COUNT = 200


@declare_page("/stock", "catalog.read")
async def list_levels(request: ConsoleRequest, search_service: NamedDependency[SearchService]) -> ConsoleResponse:
    view: StockFilter = request.query.get_choice("view", get_args(StockFilter), default="all")
    product_ids = None
    if search_text := request.query.get_text("q"):
        search_request = SearchRequest(
            search_text, limit=MAX_SEARCH_RESULT_COUNT, language=request.language, for_staff=True
        )
        product_ids = [card.id for card in (await search_service.search(search_request)).cards]
    after, low_at = decode_cursor(request, tuple[int, int]), request.context.settings.stock.low_at
    async with request.context.pool.acquire() as db:
        rows = await list_stock_levels(db, view, low_at, product_ids, after, PAGE_SIZE + 1)
        reservations = await list_reservations(db, (row.id for row in rows if row.shortage))
    page = paginate_rows(request, rows, lambda row: (row.available or 0, row.id))
    return request.render("catalog/stock.html", page=page, view=view, reservations=reservations)


@declare_page("/stock/{variant_id:int}", "catalog.read")
async def show_ledger(request: ConsoleRequest, variant_id: FromPath[int]) -> ConsoleResponse:
    return await _render_ledger(request, variant_id)


@declare_action("/stock/{variant_id:int}", "stock.write")
async def submit_adjustment(request: ConsoleRequest, variant_id: FromPath[int]) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        kind: AdjustmentKind = form.get_choice("kind", get_args(AdjustmentKind))
        adjustment = Adjustment(
            kind,
            form.get_integer("units", low=0 if kind == "correction" else 1, high=MAX_STOCK_UNITS),
            form.get_text("note", required=True),
            expected_on_hand=form.get_integer("expected_on_hand", default=None),
            expected_adjustment_id=form.get_integer("expected_adjustment_id", high=MAX_BIGINT),
        )
        async with request.context.pool.begin() as db:
            await adjust_stock(db, request.actor, variant_id, adjustment)
        return request.redirect(f"/admin/stock/{variant_id}", LazyText("The stock is updated."))
    return await _render_ledger(request, variant_id)


@declare_action("/stock/{variant_id:int}/found", "stock.write")
async def submit_found_report(request: ConsoleRequest, variant_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await mark_found(db, request.actor, variant_id)
    return request.redirect_back(LazyText("The stock is updated."))


async def _render_ledger(request: ConsoleRequest, variant_id: int) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        async with db.begin() as transaction:
            await lock_levels(transaction, [variant_id])  # adds a pending count to the ledger before it is read
        level = await read_stock_level(db, variant_id)
        reservations = await list_reservations(db, [variant_id] if level.shortage else [])
        last_adjustment_id = await get_last_adjustment_id(db, variant_id)
        movements = await read_ledger(db, variant_id, decode_cursor(request, tuple[int, int]), PAGE_SIZE + 1)
    page = paginate_rows(request, movements, lambda movement: (movement.id, movement.balance - movement.on_hand_change))
    return request.render(
        "catalog/ledger.html",
        level=level,
        page=page,
        last_adjustment_id=last_adjustment_id,
        reservations=reservations,
        MOVEMENT_REASON_LABELS=MOVEMENT_REASON_LABELS,
    )


async def build_shortage_banner(db: Connection, request: ConsoleRequest) -> Banner | None:
    if not request.has_permission("catalog.read") or not (variant_count := await count_shortages(db)):
        return None
    message = LazyText("Variants with fewer on hand than orders have reserved: {count}.", count=variant_count)
    return Banner(message, link="/admin/stock?view=shortage")


ROUTES = [list_levels, show_ledger, submit_adjustment, submit_found_report]
