"""The public pages, including those that app directories require."""

from urllib.parse import unquote

from litestar import Response
from litestar.di import NamedDependency

from mcp_channel import links
from mcp_channel.pages.install_links import build_install_links
from mcp_channel.pages.methods import get_or_head
from mcp_channel.pages.rendering import PageRequest, render_page, select_page_language
from shop.context import AppContext
from shop.i18n import select_translation
from shop.inventory.on_sale import get_product_on_sale
from shop.search.service import SearchRequest, SearchService

_HOME_PRODUCT_COUNT = 8


@get_or_head("/")
async def show_home(
    request: PageRequest, context: NamedDependency[AppContext], search_service: NamedDependency[SearchService]
) -> Response[str]:
    language = select_page_language(request, context)
    results = await search_service.search(SearchRequest(limit=_HOME_PRODUCT_COUNT, language=language))
    endpoint = context.build_url("/mcp")
    install_links = build_install_links(context.settings.shop.name, endpoint)
    return render_page(
        context, "home.html", language, cards=results.cards, endpoint=endpoint, install_links=install_links
    )


@get_or_head("/p/{path:path}")
async def show_product(request: PageRequest, context: NamedDependency[AppContext]) -> Response[str]:
    # Uses the raw path: a product code may contain slashes, which the router normalizes.
    code = unquote(request.scope["raw_path"].removeprefix(b"/p/").rstrip(b"/"))
    async with context.priority_pool.acquire() as db:
        product = await get_product_on_sale(db, code)
    return render_page(
        context, "product.html", select_page_language(request, context), product=product, cheapest=product.cheapest
    )


@get_or_head("/support")
async def show_support(request: PageRequest, context: NamedDependency[AppContext]) -> Response[str]:
    return render_page(context, "support.html", select_page_language(request, context))


@get_or_head(links.TERMS_PATH)
async def show_terms(request: PageRequest, context: NamedDependency[AppContext]) -> Response[str]:
    language = select_page_language(request, context)
    return render_page(
        context, "terms.html", language, custom_text=select_translation(context.settings.shop.terms, language)
    )


@get_or_head(links.PRIVACY_PATH)
async def show_privacy(request: PageRequest, context: NamedDependency[AppContext]) -> Response[str]:
    language = select_page_language(request, context)
    return render_page(
        context, "privacy.html", language, custom_text=select_translation(context.settings.shop.privacy, language)
    )


@get_or_head("/.well-known/openai-apps-challenge")
async def show_domain_challenge(context: NamedDependency[AppContext]) -> Response[str]:
    token = context.settings.ai.openai_challenge
    return Response(token or "Not set", status_code=200 if token else 404, media_type="text/plain")
