"""Renders page templates in the shopper's language."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import MediaType, Request, Response

from mcp_channel import policies
from mcp_channel.links import build_product_path
from mcp_channel.pages.assets import build_asset_url
from mcp_channel.view.document import load_icons
from shop.catalog.options import parse_options
from shop.context import AppContext
from shop.core import clock, phones
from shop.core.money import format_money
from shop.geo.regions import REGIONS
from shop.i18n import LANGUAGE_NAMES, Language, get_translator, parse_language_tag, select_translation
from shop.media.paths import build_picture_path, build_video_path

PageRequest = Request[Any, Any, Any]

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.globals.update(
    ICONS=load_icons(),
    LANGUAGE_NAMES=LANGUAGE_NAMES,
    REGIONS=REGIONS,
    build_asset_url=build_asset_url,
    select_translation=select_translation,
    to_local_time=clock.to_local_time,
    parse_options=parse_options,
    phones=phones,
    build_picture_path=build_picture_path,
    policies=policies,
    build_product_path=build_product_path,
    format_money=format_money,
    build_video_path=build_video_path,
)


def select_page_language(request: PageRequest, context: AppContext, order_language: Language | None = None) -> Language:
    """In order of precedence: the `lang` parameter, `order_language`, Accept-Language, the shop's language."""
    return (
        parse_language_tag(request.query_params.get("lang"))
        or order_language
        or parse_language_tag(request.headers.get("accept-language"))
        or context.settings.shop.language
    )


def render_page(
    context: AppContext, template: str, language: Language, *, status: int = 200, **values: object
) -> Response[str]:
    html = _TEMPLATES.get_template(template).render(
        _=get_translator(language),
        language=language,
        settings=context.settings,
        public_url=context.build_url(""),
        **values,
    )
    return Response(html, media_type=MediaType.HTML, status_code=status, headers={"cache-control": "no-store"})
