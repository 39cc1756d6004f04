"""The search page: zero-result queries, synonyms and a search preview."""

from litestar.di import NamedDependency
from litestar.params import FromPath

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText
from shop.search.service import SearchRequest, SearchService
from shop.search.synonyms import add_synonym, list_synonyms, remove_synonym
from shop.search.zero_results import MAX_PHRASE_LENGTH, delete_zero_result_query, list_zero_result_queries

PATH = "/admin/search"
MAX_LISTED_QUERY_COUNT = 50
MAX_PREVIEW_RESULT_COUNT = 8


@declare_page("/search", "search.manage")
async def show_search_page(request: ConsoleRequest, search_service: NamedDependency[SearchService]) -> ConsoleResponse:
    return await _render_search_page(request, search_service)


@declare_action("/search", "search.manage")
async def create_synonym(request: ConsoleRequest, search_service: NamedDependency[SearchService]) -> ConsoleResponse:
    with request.form.capture_errors():
        phrase, means = request.form.get_raw("phrase"), request.form.get_raw("means")
        async with request.context.pool.begin() as db:
            await add_synonym(db, request.actor, phrase, means)
        if (await search_service.preview(SearchRequest(means.strip()[:MAX_PHRASE_LENGTH], limit=1))).total:
            return request.redirect(PATH, LazyText("The synonym is added."))
        warning = LazyText("The synonym is added, but no product on sale is called that yet.")
        return request.redirect(PATH, warning, "warn")
    return await _render_search_page(request, search_service)


@declare_action("/search/synonyms/{synonym_id:int}/remove", "search.manage")
async def delete_synonym(request: ConsoleRequest, synonym_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await remove_synonym(db, request.actor, synonym_id)
    return request.redirect(PATH, LazyText("The synonym is removed."))


@declare_action("/search/dismiss", "search.manage")
async def delete_query(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        await delete_zero_result_query(db, request.form.get_text("query", required=True))
    return request.redirect(PATH)


async def _render_search_page(request: ConsoleRequest, search_service: SearchService) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        zero_result_queries = await list_zero_result_queries(db, MAX_LISTED_QUERY_COUNT)
        synonyms = await list_synonyms(db)
    current_totals = {
        row.key: (await search_service.preview(SearchRequest(row.query, limit=1))).total for row in zero_result_queries
    }
    preview_query = request.query.get_text("q")
    results = (
        await search_service.preview(SearchRequest(preview_query, limit=MAX_PREVIEW_RESULT_COUNT))
        if preview_query
        else None
    )
    return request.render(
        "search/search.html",
        zero_result_queries=zero_result_queries,
        current_totals=current_totals,
        synonyms=synonyms,
        preview_query=preview_query,
        results=results,
        max_phrase_length=MAX_PHRASE_LENGTH,
    )


SECTION = Section(
    routes=[show_search_page, create_synonym, delete_synonym, delete_query],
    nav=[NavEntry(LazyText("Shoppers' searches"), PATH, "search", "search.manage", order=60)],
    events={
        "search.synonym_added": lambda data: LazyText("Synonym added: {phrase} → {means}", **data),
        "search.synonym_removed": lambda data: LazyText("Synonym removed: {phrase} → {means}", **data),
    },
)
