"""The Jinja environment. A `LazyText` is translated wherever a template prints it."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined

from admin.console.assets import build_asset_url
from admin.console.events import describe_event, get_actor_name
from admin.console.formats import FILTERS
from admin.console.icons import render_icon
from admin.console.section import Section
from shop.context import AppContext
from shop.core import clock
from shop.geo.regions import REGIONS
from shop.i18n import LANGUAGE_NAMES, Language, LazyText, Translator, select_translation
from shop.media.paths import build_picture_path, build_video_path
from shop.orders import statuses
from shop.staff.roles import ROLE_NAMES

_ROOT = Path(__file__).parent


class RenderedRequest(Protocol):
    """The part of `ConsoleRequest` that rendering depends on."""

    context: AppContext
    language: Language
    sections: Sequence[Section]
    _: Translator


_current_request: ContextVar[RenderedRequest] = ContextVar("console_request")


class _RequestProxy:
    """Proxies the current request, or one of its attributes, so macro modules are loaded only once."""

    def __init__(self, attribute: str | None = None) -> None:
        self._attribute = attribute

    def __getattr__(self, name: str) -> Any:
        return getattr(
            getattr(_current_request.get(), self._attribute) if self._attribute else _current_request.get(), name
        )

    def __call__(self, message: str | LazyText, /, **fields: object) -> str:
        return _current_request.get()._(message, **fields)


def render_template(request: RenderedRequest, name: str, values: dict[str, object]) -> str:
    token = _current_request.set(request)
    try:
        return get_environment().get_template(name).render({"settings": request.context.settings, **values})
    finally:
        _current_request.reset(token)


@cache
def get_environment() -> Environment:
    section_loaders = {path.parent.name: FileSystemLoader(path) for path in _ROOT.glob("*/templates")}
    environment = Environment(
        loader=ChoiceLoader([FileSystemLoader(_ROOT / "templates"), PrefixLoader(section_loaders)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_finalize_value,
    )
    environment.filters.update(FILTERS, best=lambda texts: select_translation(texts, _current_request.get().language))
    environment.globals.update(
        _=_RequestProxy("_"),
        ngettext=lambda *message, **fields: _current_request.get()._.ngettext(*message, **fields),
        request=_RequestProxy(),
        asset=build_asset_url,
        icon=render_icon,
        picture_path=build_picture_path,
        video_path=build_video_path,
        clock=clock,
        describe_event=lambda code, data: describe_event(_current_request.get().sections, code, data),
        actor_name=get_actor_name,
        LANGUAGE_NAMES=LANGUAGE_NAMES,
        REGIONS=REGIONS,
        ROLE_NAMES=ROLE_NAMES,
        STATUS_NAMES=statuses.STATUS_NAMES,
        CHANNEL_NAMES=statuses.CHANNEL_NAMES,
        CONFIRMED_VIA_NAMES=statuses.CONFIRMED_VIA_NAMES,
        CANCEL_REASONS=statuses.CANCEL_REASONS,
    )
    environment.globals["ui"] = environment.get_template("ui.html").module
    environment.globals["form"] = environment.get_template("form.html").module
    return environment


def _finalize_value(value: object) -> object:
    if isinstance(value, LazyText):
        return value.translate(_current_request.get().language)
    return "" if value is None else value
