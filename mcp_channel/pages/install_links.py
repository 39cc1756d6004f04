"""Deep links that add the shop to a chat app. ChatGPT has none: the user pastes the endpoint URL."""

import json
import re
from base64 import b64encode
from urllib.parse import quote, urlencode


def build_install_links(shop_name: str, endpoint: str) -> dict[str, str]:
    # Editors use the name as a settings key and as a prefix of tool names.
    key = "-".join(re.findall("[a-z0-9]+", shop_name.lower())) or "shop"
    claude = {"modal": "add-custom-connector", "connectorName": shop_name, "connectorUrl": endpoint}
    cursor = {"name": key, "config": b64encode(json.dumps({"url": endpoint}).encode())}
    vscode = {"name": key, "type": "http", "url": endpoint}
    return {
        "claude": f"https://claude.ai/customize/connectors?{urlencode(claude, quote_via=quote)}",
        "cursor": f"cursor://anysphere.cursor-deeplink/mcp/install?{urlencode(cursor)}",
        "vscode": f"vscode:mcp/install?{quote(json.dumps(vscode), safe='')}",
    }
