"""The view's `ui://` resources, and the tool metadata that refers to them."""

import re
from functools import cache
from hashlib import sha256
from typing import Any

import mcp_types
from mcp.server.apps import APP_MIME_TYPE

from mcp_channel.view.document import Host, build_document
from shop.context import AppContext

MIME_TYPES: dict[Host, str] = {"apps": APP_MIME_TYPE, "openai": "text/html+skybridge"}
_DESCRIPTION = (
    "The shop itself: the shopper browses, chooses and confirms here. "
    "It already shows the products, prices and totals, so there is no need to repeat them."
)
# The tools that display the view, with ChatGPT's status text during and after each call.
_STATUS_TEXTS = {
    "search_products": ("Searching the shop…", "Searched the shop"),
    "get_product": ("Opening the product…", "Opened the product"),
    "place_order": ("Preparing the order…", "Prepared the order"),
    "get_order_status": ("Checking the order…", "Checked the order"),
}
_APP_ONLY_TOOL = "prepare_order"


@cache
def build_view_uri(host: Host) -> str:
    """The URI contains a content hash, because hosts cache a view by URI."""
    return f"ui://naqd/{host}-{sha256(build_document(host).encode()).hexdigest()[:12]}.html"


def build_tool_meta(tool_name: str) -> dict[str, Any]:
    """Build a tool's `_meta`, with the keys of every supported host. The view may call any tool."""
    is_app_only = tool_name == _APP_ONLY_TOOL
    meta: dict[str, Any] = {
        "ui": {"visibility": ["app"] if is_app_only else ["model", "app"]},
        "openai/visibility": "private" if is_app_only else "public",
        "openai/widgetAccessible": True,
    }
    if tool_name in _STATUS_TEXTS:
        meta["ui"]["resourceUri"] = meta["ui/resourceUri"] = build_view_uri("apps")
        meta["openai/outputTemplate"] = build_view_uri("openai")
        meta["openai/toolInvocation/invoking"], meta["openai/toolInvocation/invoked"] = _STATUS_TEXTS[tool_name]
    return meta


def list_resources(context: AppContext) -> list[mcp_types.Resource]:
    return [
        mcp_types.Resource(
            uri=build_view_uri(host),
            name=f"shop-view-{host}",
            title=context.settings.shop.name,
            description=_DESCRIPTION,
            mime_type=mime_type,
            _meta=_build_resource_meta(context),
        )
        for host, mime_type in MIME_TYPES.items()
    ]


def read_resource(context: AppContext, uri: str) -> mcp_types.TextResourceContents | None:
    """Ignore the hash in `uri`: after an upgrade, hosts still request the URI that they cached."""
    for host, mime_type in MIME_TYPES.items():
        if re.fullmatch(rf"ui://naqd/{host}-\w+\.html", uri):
            return mcp_types.TextResourceContents(
                uri=uri, mime_type=mime_type, text=build_document(host), _meta=_build_resource_meta(context)
            )
    return None


def _build_resource_meta(context: AppContext) -> dict[str, Any]:
    origin = context.config.public_url
    # ui.domain is omitted, because Claude and ChatGPT require different values.
    return {
        "ui": {"csp": {"connectDomains": [], "resourceDomains": [origin]}, "prefersBorder": False},
        "openai/widgetCSP": {"connect_domains": [], "resource_domains": [origin], "redirect_domains": [origin]},
        "openai/widgetDescription": _DESCRIPTION,
        "openai/widgetDomain": origin,
        "openai/widgetPrefersBorder": False,
    }
