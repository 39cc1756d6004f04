import json
import re
from base64 import b64decode
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from mcp_channel.pages.install_links import build_install_links
from tests.support.chat import build_order_arguments
from tests.support.factories import add_product, configure_shop
from tests.support.node_tools import find_accessibility_violations
from tests.support.sql import query_value
from tests.support.waiting import wait_until

PUBLIC_PATHS = ["/", "/p/watch", "/support", "/terms", "/privacy"]


async def wait_for_page_text(chat, path, expected):
    async def read_page():
        text = (await chat.http.get(path)).text
        return expected in text and text

    return await wait_until(read_page)


async def test_the_home_page_shows_the_endpoint_and_install_links(chat, server):
    home = await chat.http.get("/", headers={"accept-language": "ru-RU"})

    assert f"{server}/mcp" in home.text
    for expected in ("Добавить в Claude", "Открыть ChatGPT", "vscode:mcp/install?", "cursor://"):
        assert expected in home.text
    assert "set-cookie" not in home.headers


def test_install_links_carry_the_shops_name_and_address():
    links = build_install_links("Oltin & Kumush", "https://shop.example/mcp")

    claude, cursor = (parse_qs(urlsplit(links[app]).query) for app in ("claude", "cursor"))
    assert (claude["connectorName"], claude["connectorUrl"]) == (["Oltin & Kumush"], ["https://shop.example/mcp"])
    assert json.loads(b64decode(cursor["config"][0])) == {"url": "https://shop.example/mcp"}
    vscode = json.loads(unquote(urlsplit(links["vscode"]).query))
    assert vscode == {"name": "oltin-kumush", "type": "http", "url": "https://shop.example/mcp"}


@pytest.mark.parametrize("code", ["A-1/2 ж", "50%?#", "a%20b", "%D0%B6", "a//b/", "a+b"])
async def test_a_products_own_url_opens_it_and_its_name_stays_text(context, chat, code):
    await add_product(context, code, name="<img src=x onerror=alert(1)>", price=1_250_000)

    page = await chat.http.get((await chat.call("get_product", product_id=code))["url"])

    assert page.status_code == 200
    assert "&lt;img src=x onerror=alert(1)&gt;" in page.text
    assert "<img src=x" not in page.text
    assert (await chat.http.get("/p/no-such-thing")).status_code == 404


async def test_a_link_checker_finds_every_page_and_changes_nothing(context, chat, db):
    await add_product(context)
    links = [
        (await chat.call("place_order", **build_order_arguments()))["confirm_url"],
        (await chat.order())["tracking_url"],
    ]

    for path in [*PUBLIC_PATHS, "/icon.png", *links]:
        assert (await chat.http.head(path)).status_code == 200, path
    assert await query_value(db, "SELECT array_agg(status::text) FROM orders") == ["received"]


async def test_the_owners_text_replaces_the_standard_terms_and_privacy_policy(context, chat):
    assert "public offer of Naqd shop" in (await chat.http.get("/terms?lang=en")).text
    assert "IP address" in (await chat.http.get("/privacy?lang=en")).text

    await configure_shop(context, shop__terms={"ru": "Свои <условия>"}, shop__privacy={"ru": "Своя политика"})

    assert "public offer" not in await wait_for_page_text(chat, "/terms?lang=en", "Свои &lt;условия&gt;")
    assert "IP address" not in await wait_for_page_text(chat, "/privacy?lang=en", "Своя политика")


async def test_support_lists_contacts_and_only_the_regions_served(context, chat):
    await configure_shop(context, shop__telegram="@dokon", delivery__regions={"UZ-XO": {"served": False}})

    text = await wait_for_page_text(chat, "/support?lang=en", "https://t.me/dokon")

    assert "Samarkand" in text
    assert "Khorezm" not in text


async def test_the_domain_verification_file_is_the_token_alone(context, chat):
    path = "/.well-known/openai-apps-challenge"
    assert (await chat.http.get(path)).status_code == 404

    await configure_shop(context, ai__openai_challenge="abc123")

    assert await wait_for_page_text(chat, path, "abc123") == "abc123"


async def test_the_icon_and_every_referenced_asset_are_served(chat):
    asset_urls = re.findall(r'"(/\w+\.\w+\?v=\w+)"', (await chat.http.get("/")).text)

    files = [await chat.http.get(path) for path in [*asset_urls, "/icon.png", "/favicon.ico"]]

    content_types = {file.raise_for_status().headers["content-type"].partition(";")[0] for file in files}
    assert content_types == {"text/css", "text/javascript", "image/svg+xml", "image/png"}


@pytest.mark.parametrize("theme", ["light", "dark"])
async def test_every_page_fits_a_phone_and_has_no_serious_accessibility_fault(context, server, chat, new_page, theme):
    await add_product(context, variants=[("s", "Size: S", 90_000, 0), ("m", "Size: M", 100_000, 5)])
    item = {"product_id": "watch", "sku": "m"}
    checkout = await chat.call("place_order", **build_order_arguments(item, phone="+998000000001"))
    placed = await chat.order(item)
    page = await new_page(viewport={"width": 360, "height": 700}, color_scheme=theme)

    for url in [*(server + path for path in PUBLIC_PATHS), checkout["confirm_url"], placed["tracking_url"]]:
        assert (await page.goto(f"{url}?lang=ru")).ok
        assert await page.evaluate("document.documentElement.scrollWidth") == 360, url
        assert await find_accessibility_violations(page) == [], url
