"""The `search_products` tool."""

from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from mcp_channel.links import build_product_path
from mcp_channel.tools import schemas
from mcp_channel.tools.tool import Arguments, RejectBoolean, Tool, ToolCall, ToolResult
from shop.core.errors import InvalidArgumentError
from shop.core.money import format_money
from shop.i18n import LazyText, Translator, select_translation
from shop.search.service import Card, SearchRequest, SearchService, Sort

MAX_PAGE_SIZE = 48


def _clamp_limit(limit: object) -> object:
    return min(limit, MAX_PAGE_SIZE) if isinstance(limit, int) else limit


def _normalize_sort(sort: object) -> object:
    return (sort.strip().lower() or "relevance") if isinstance(sort, str) else sort


Price = Annotated[int, Field(ge=0, le=10**15), RejectBoolean]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE), BeforeValidator(_clamp_limit), RejectBoolean]


class SearchArguments(Arguments):
    query: str = Field(
        default="",
        max_length=300,
        description="What the shopper wants, in Uzbek, Russian or English. Leave it out to browse.",
    )
    min_price: Price | None = Field(default=None, description="In soums.")
    max_price: Price | None = Field(default=None, description="In soums.")
    category: str | None = Field(default=None, max_length=300, description="As listed in a result.")
    sort: Annotated[Sort, BeforeValidator(_normalize_sort)] = "relevance"
    limit: Limit = 12
    cursor: str | None = Field(
        default=None, max_length=1000, description="The last result's next_cursor, with the same other arguments."
    )


async def search_products(call: ToolCall, arguments: SearchArguments) -> ToolResult:
    if (
        arguments.min_price is not None
        and arguments.max_price is not None
        and arguments.min_price > arguments.max_price
    ):
        raise InvalidArgumentError(
            LazyText("The lowest price is above the highest. Swap them, or leave one out."), "min_price"
        )
    request = SearchRequest(
        query=arguments.query,
        min_price=arguments.min_price,
        max_price=arguments.max_price,
        category=arguments.category or None,
        sort=arguments.sort,
        limit=arguments.limit,
        cursor=arguments.cursor or None,
        language=call.language,
    )
    search_service, version = call.search_service, call.search_service.version
    results = await search_service.search(request)
    data = schemas.SearchOutput(
        view="search",
        shop_name=call.context.settings.shop.name,
        query=arguments.query,
        corrected_query=results.corrected_query,
        partial=results.partial,
        filters=schemas.Filters(
            min_price=arguments.min_price, max_price=arguments.max_price, category=request.category, sort=arguments.sort
        ),
        items=[_build_card(call, card) for card in results.cards],
        total=results.total,
        next_cursor=results.next_cursor,
        categories=results.categories,
    )
    is_fresh = partial(_record_hit_if_fresh, search_service, version, request, results.total)
    return ToolResult(_format_text(call.translator, data), data, is_fresh=is_fresh)


def _record_hit_if_fresh(search_service: SearchService, version: int, request: SearchRequest, total: int) -> bool:
    """The cache's freshness check. True means a cache hit, so the search is also recorded here."""
    if search_service.version != version:
        return False
    search_service.record_search(request, total)
    return True


def _build_card(call: ToolCall, card: Card) -> schemas.Card:
    return {
        "product_id": card.code,
        "name": select_translation(card.names, call.language),
        "price": card.price,
        "old_price": card.old_price,
        "price_varies": card.price_varies,
        "in_stock": card.in_stock,
        "image_url": call.build_picture_url(card.picture) if card.picture else None,
        "url": call.context.build_url(build_product_path(card.code)),
    }


def _format_text(_: Translator, output: schemas.SearchOutput) -> str:
    lines = []
    if output["corrected_query"]:
        lines.append(_("The search was corrected to “{query}”.", query=output["corrected_query"]))
    if output["partial"]:
        lines.append(_("No product fits every word; these are the closest."))
    if output["items"]:
        lines.append(_("Products found: {total}. Showing {count}:", total=output["total"], count=len(output["items"])))
    else:
        lines.append(_("Nothing in the shop fits this search. Try other words, or fewer filters."))
    for card in output["items"]:
        price = _(format_money(card["price"]))
        if card["price_varies"]:
            price = _("from {price}", price=price)
        sold_out = "" if card["in_stock"] else ", " + _("sold out")
        lines.append(f"- {card['name']}: {price}{sold_out} (product_id {card['product_id']})")
    if output["categories"] and not (output["items"] and output["query"]):
        lines.append(_("Categories to browse: {categories}.", categories="; ".join(output["categories"])))
    if output["next_cursor"]:
        lines.append(_("For more, search again with cursor {cursor}", cursor=output["next_cursor"]))
    return "\n".join(lines)


TOOL = Tool(
    "search_products",
    "Search products",
    "Search or browse the shop's catalog. Returns products with their prices in Uzbek soums and availability.",
    SearchArguments,
    (schemas.SearchOutput,),
    search_products,
)
