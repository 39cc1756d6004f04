import re

import pytest

from mcp_channel.view.document import SCRIPTS, SOURCE_DIRECTORY, build_document
from tests.support.chat_host import RawMcpClient


@pytest.mark.parametrize("host", ["apps", "openai"])
def test_the_view_is_one_small_document_that_loads_nothing(host):
    html = build_document(host)

    assert len(html.encode()) <= 80_000
    assert re.findall(r"https?://[^\s\"']+", html) == ["http://www.w3.org/2000/svg"]


def test_only_the_host_adapters_use_host_apis_and_no_script_writes_markup():
    scripts = {
        path.relative_to(SOURCE_DIRECTORY).with_suffix("").as_posix(): path for path in SOURCE_DIRECTORY.rglob("*.js")
    }

    def find_matching_scripts(pattern):
        return {name for name, path in scripts.items() if re.search(pattern, path.read_text())}

    assert set(scripts) == {name.format(host=host) for name in SCRIPTS for host in ("apps", "openai")}
    assert find_matching_scripts(r"postMessage|window\.openai") == {"hosts/apps", "hosts/openai"}
    assert find_matching_scripts(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write") == set()


async def test_tools_reference_the_view_with_the_keys_of_every_host(chat):
    tools = (await RawMcpClient(chat.http).request("tools/list"))["tools"]
    metas = {tool["name"]: tool["_meta"] for tool in tools}

    view_metas = {name: meta for name, meta in metas.items() if "resourceUri" in meta["ui"]}
    assert set(view_metas) == {"search_products", "get_product", "place_order", "get_order_status"}
    for meta in view_metas.values():
        assert meta["ui"]["resourceUri"] == meta["ui/resourceUri"] != meta["openai/outputTemplate"]
    assert all(meta["openai/widgetAccessible"] for meta in metas.values())
    assert metas["prepare_order"]["ui"] == {"visibility": ["app"]}


@pytest.mark.parametrize(
    ("key", "mime_type"),
    [("ui/resourceUri", "text/html;profile=mcp-app"), ("openai/outputTemplate", "text/html+skybridge")],
)
async def test_the_view_may_load_only_the_shops_pictures_and_an_old_uri_still_resolves(chat, server, key, mime_type):
    shop = RawMcpClient(chat.http)
    view = await shop.read_view_resource(key)
    old_uri = re.sub("[0-9a-f]{12}", "0" * 12, view["uri"])

    (old,) = (await shop.request("resources/read", uri=old_uri))["contents"]

    assert old_uri != view["uri"]
    assert old == view | {"uri": old_uri}
    assert view["mimeType"] == mime_type
    assert view["_meta"]["ui"]["csp"] == {"connectDomains": [], "resourceDomains": [server]}
    assert "domain" not in view["_meta"]["ui"]
