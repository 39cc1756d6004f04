"""The product list, bulk actions and the catalog export."""

from dataclasses import replace
from decimal import Decimal
from typing import get_args

from litestar.di import NamedDependency
from litestar.response import Stream

from admin.console.catalog.labels import STATUS_LABELS
from admin.console.downloads import build_sheet_response
from admin.console.forms import FormData
from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.catalog.bulk import MAX_BULK_PRODUCT_COUNT, PriceChange, PriceChangeMode, change_prices, change_status
from shop.catalog.limits import MAX_PRICE
from shop.catalog.media_fetching import count_unfetched_media
from shop.catalog.queries import list_categories
from shop.catalog.suspicious_prices import DIGEST_FIELD, SuspiciousPricesError
from shop.core import clock
from shop.core.errors import ConcurrentUpdateError, InvalidArgumentError
from shop.i18n import LazyText
from shop.importing.export import iter_product_export_batches
from shop.importing.template import EXPORT_COLUMNS
from shop.inventory.listing import get_product_totals
from shop.orders.product_deletion import delete_unsold_products
from shop.search.schemas import Status
from shop.search.service import SearchRequest, SearchService, Sort
from shop.spreadsheets.numbers import parse_number
from shop.spreadsheets.writing import MEDIA_TYPES

_SORT_LABELS: dict[Sort, LazyText] = {
    "newest": LazyText("Newest first"),
    "price_asc": LazyText("Cheapest first"),
    "price_desc": LazyText("Dearest first"),
}
_ROUNDING_STEPS = (1, 100, 1000)


@declare_page("/products", "catalog.read")
async def list_products(request: ConsoleRequest, search_service: NamedDependency[SearchService]) -> ConsoleResponse:
    search_request = _parse_search_request(request)
    results = await search_service.search(replace(search_request, cursor=decode_cursor(request, str)))
    async with request.context.pool.acquire() as db:
        totals = await get_product_totals(db, [card.id for card in results.cards])
        unfetched = await count_unfetched_media(db)
        categories = await list_categories(db)
    cards = [card for card in results.cards if card.id in totals]
    # Search builds its own cursor, so `paginate_rows` only needs to know whether there is a next page.
    page = paginate_rows(request, range(1 + bool(results.next_cursor)), lambda _: results.next_cursor, size=1)
    return request.render(
        "catalog/products.html",
        cards=cards,
        results=results,
        totals=totals,
        page=page,
        unfetched=unfetched,
        categories={name: name for name in categories},
        can_select_all=not search_request.query and len(cards) < results.total <= MAX_BULK_PRODUCT_COUNT,
        STATUS_LABELS=STATUS_LABELS,
        SORT_LABELS=_SORT_LABELS,
    )


@declare_action("/products/bulk", "catalog.write")
async def submit_bulk_action(
    request: ConsoleRequest, search_service: NamedDependency[SearchService]
) -> ConsoleResponse:
    form, product_ids = request.form, await _get_selected_ids(request, search_service)
    action = form.get_choice("do", ("price", "delete", *STATUS_LABELS))
    if action == "price":
        return await _change_prices(request, search_service, product_ids)
    async with request.context.pool.begin() as db:
        if action == "delete":
            count = await delete_unsold_products(db, request.actor, product_ids)
            message = LazyText("Deleted: {count}. Products that were ever ordered stay in the archive.", count=count)
        else:
            count = await change_status(db, request.actor, product_ids, action)
            message = LazyText("Products changed: {count}.", count=count)
    await search_service.refresh_products(*product_ids)
    return request.redirect_back(message)


@declare_page("/products/export", "catalog.write")
async def export_products(request: ConsoleRequest) -> Stream:
    file_format = request.query.get_choice("format", MEDIA_TYPES, default=None) or "xlsx"
    return build_sheet_response(
        f"products-{clock.get_today()}", file_format, EXPORT_COLUMNS, iter_product_export_batches(request.context)
    )


async def _change_prices(
    request: ConsoleRequest, search_service: SearchService, product_ids: list[int]
) -> ConsoleResponse:
    """If any price is suspicious, render a review page that resubmits the same form with its acceptance."""
    form, list_url = request.form, request.build_url("/admin/products")
    try:
        async with request.context.pool.begin() as db:
            count = await change_prices(
                db, request.actor, product_ids, _parse_price_change(form), form.get_raw(DIGEST_FIELD)
            )
    except SuspiciousPricesError as error:
        form.add_error(error)
        names = [name for name in form.get_names() if name not in {"csrf", DIGEST_FIELD}]
        return request.render(
            "catalog/bulk_price_review.html",
            review=error.review,
            submitted_fields=[(name, value) for name in names for value in form.get_all(name)],
            list_url=list_url,
        )
    await search_service.refresh_products(*product_ids)
    message = LazyText("Prices changed: {count}.", count=count)
    return request.redirect(list_url, message) if DIGEST_FIELD in form else request.redirect_back(message)


def _parse_search_request(request: ConsoleRequest) -> SearchRequest:
    query = request.query
    search_text = query.get_text("q")
    status: Status | None = query.get_choice("status", get_args(Status), default=None)
    stock = query.get_choice("stock", ("in", "out"), default=None)
    default_sort: Sort = "relevance" if search_text else "newest"
    return SearchRequest(
        query=search_text,
        category=query.get_text("category") or None,
        sort=query.get_choice("sort", _SORT_LABELS, default=default_sort),
        limit=PAGE_SIZE,
        language=request.language,
        for_staff=True,
        statuses=(status,) if status else ("active", "hidden"),
        in_stock=stock == "in" if stock else None,
    )


async def _get_selected_ids(request: ConsoleRequest, search_service: SearchService) -> list[int]:
    """Return the checked products or, with `all`, every match of the filters if their count is unchanged."""
    if "all" in request.form:
        results = await search_service.search(replace(_parse_search_request(request), limit=MAX_BULK_PRODUCT_COUNT))
        if len(results.cards) != request.form.get_integer("all"):
            raise ConcurrentUpdateError
        return [card.id for card in results.cards]
    if product_ids := request.form.get_ids():
        return product_ids
    raise InvalidArgumentError(LazyText("Select some products first."))


def _parse_price_change(form: FormData) -> PriceChange:
    mode: PriceChangeMode = form.get_choice("way", get_args(PriceChangeMode))
    if mode == "percent":
        amount, unit = parse_number(form.get_text("amount", required=True))
        if unit not in {"", "%"}:
            raise InvalidArgumentError(LazyText("Type a percentage, such as 10 or -7,5."))
    else:
        amount = Decimal(form.get_money("amount", low=-MAX_PRICE, high=MAX_PRICE))
    round_to = form.get_choice("round_to", _ROUNDING_STEPS, default=1)
    return PriceChange(mode, amount.normalize() + 0, round_to, form.get_flag("as_sale"))


ROUTES = [list_products, submit_bulk_action, export_products]
