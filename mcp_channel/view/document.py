"""Bundles the files under app/ into the single HTML document that a chat app displays."""

import json
import re
from functools import cache
from pathlib import Path
from string import Template
from typing import Literal

from rcssmin import cssmin
from rjsmin import jsmin

from shop.i18n import get_translator

Host = Literal["apps", "openai"]

SOURCE_DIRECTORY = Path(__file__).parent / "app"
STYLES = ("base", "search", "product", "order")
# The scripts share one scope. Only the last, main.js, has side effects.
SCRIPTS = (
    "dom", "i18n", "state", "hosts/{host}", "requests", "snapshot", "startup", "components", "options",
    "screens/error", "screens/search", "screens/filters", "screens/variants", "screens/variant_search",
    "screens/product", "screens/basket", "screens/form", "screens/review", "screens/order", "layout", "main",
)  # fmt: skip


@cache
def build_document(host: Host) -> str:
    """Bundle the view with the adapter for `host`."""
    scripts = "\n".join(_read_source(f"{name.format(host=host)}.js") for name in SCRIPTS)
    return Template(_read_source("page.html")).substitute(
        styles=cssmin("\n".join(_read_source(f"styles/{name}.css") for name in STYLES)),
        translations=_build_translations(scripts),
        icons=json.dumps(load_icons()),
        scripts=jsmin(_mangle_names(scripts)),
    )


def load_icons() -> dict[str, str]:
    """Return SVG path data by icon name. The public pages use the same icons."""
    return dict(json.loads(_read_source("icons.json")))


def _read_source(name: str) -> str:
    return (SOURCE_DIRECTORY / name).read_text(encoding="utf-8")


def _mangle_names(scripts: str) -> str:
    """Shorten top-level camelCase function and constant names, which jsmin keeps. Skip property names."""
    declared = re.findall(r"(?m)^(?:async function|function|const) ([a-z]+[A-Z]\w*)", scripts)
    properties = set(re.findall(r"(?<!\.)\.(\w+)", scripts) + re.findall(r"(\w+):", scripts))
    aliases = {name: f"${index}" for index, name in enumerate(declared) if name not in properties}
    return re.sub(r"\w+", lambda match: aliases.get(match[0], match[0]), scripts)


def _build_translations(scripts: str) -> str:
    uzbek, russian = get_translator("uz"), get_translator("ru")
    table = {text: [uzbek(text), russian(text)] for text in re.findall(r'\b_\("([^"]+)"', scripts)}
    return json.dumps(table, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
