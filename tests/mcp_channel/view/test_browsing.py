import pytest
from playwright.async_api import expect

from tests.mcp_channel.view.steps import delay_results, expect_text, fill_form, open_product, open_search
from tests.support.factories import add_product
from tests.support.waiting import wait_until

MARKUP_NAME = "<img src=x onerror=alert(1)>"


def get_product_ids(items):
    return {item["product_id"] for item in items}


async def filter_prices(host, low, high):
    await host.view.get_by_label("Price from").fill(low)
    await host.view.get_by_label("Price up to").fill(high)
    await host.get_button("Apply").click()


async def test_the_assistant_is_told_of_filtering_selecting_clearing_and_reconnecting(host):
    await open_search(host)
    first = await host.wait_for_snapshot("s.count === 4")
    assert (first["selected"], first["filters"]) == ([], {})

    await host.get_button("Select Kettle").click()
    await host.get_button("Filters").click()
    await filter_prices(host, "200 000", "")
    filtered = await host.wait_for_snapshot("s.count === 2")
    assert filtered["filters"] == {"min_price": 200_000}
    assert get_product_ids(filtered["visible"]) == {"watch", "kettle"}
    assert filtered["selected"] == [{"product_id": "kettle", "label": "Kettle"}]

    await open_search(host)
    reconnected = await host.wait_for_snapshot("s.count === 2")
    assert reconnected["revision"] > filtered["revision"] > first["revision"]
    assert reconnected | {"revision": 0} == filtered | {"revision": 0}

    await host.get_button("Clear the selection").click()
    assert "Nothing is selected" in (await host.wait_for_snapshot("s.selected.length === 0"))["note"]
    assert '"selected":[]' in (await host.wait_for_log_entry("snapshots"))["content"][0]["text"]


async def test_price_filters_accept_common_formats(host):
    await open_search(host)
    await host.get_button("Filters").click()

    for low, high, expected_text in [("cheap", "", "Type a number"), ("2 mln", "1,2 mln", "below the lowest")]:
        await filter_prices(host, low, high)
        await expect_text(host, expected_text)
    await filter_prices(host, "40.000 soʻm", "250k")

    assert (await host.wait_for_snapshot("s.count === 3"))["filters"] == {"min_price": 40_000, "max_price": 250_000}


async def test_a_late_result_of_an_earlier_search_is_dropped(host):
    await open_search(host)
    release = delay_results(host, lambda _, arguments: arguments.get("query") == "mug")
    search = host.view.get_by_role("searchbox")

    await search.fill("mug")
    await search.press("Enter")
    pending = await host.wait_for_snapshot("s.pending")
    await search.fill("kettle")
    await search.press("Enter")
    await host.wait_for_snapshot("s.count === 1")
    release.set()
    await host.get_button("Select Kettle").click()

    assert (pending["visible"], pending["count"], pending["filters"]) == ([], None, {"query": "mug"})
    assert get_product_ids((await host.wait_for_snapshot("s.selected.length"))["visible"]) == {"kettle"}


async def test_a_rejected_snapshot_keeps_the_selection_and_can_be_resent(host):
    await open_search(host)
    await host.reject_requests("snapshots")

    await host.get_button("Select Mug").click()
    await expect_text(host, "The assistant cannot see your latest choice")
    await expect(host.get_button("Select Mug")).to_have_attribute("aria-pressed", "true")
    await host.reject_requests()
    await host.get_button("Try again").click()

    assert get_product_ids((await host.wait_for_snapshot("s.selected.length"))["selected"]) == {"mug"}
    await expect(host.view.get_by_role("alert")).to_have_count(0)


async def test_asking_names_the_selected_products_in_the_message_itself(host):
    await open_search(host)

    await host.get_button("Select Mug").click()
    await host.get_button("Select Watch").click()
    await host.get_button("Ask", exact=True).click()

    assert await host.wait_for_log_entry("messages") == "Help me choose between: Mug (mug); Watch (watch)"


async def test_more_results_are_added_to_those_shown(host):
    await host.simulate_tool_call("search_products", {"language": "en", "limit": 2})

    await host.get_button("Show more").click()

    await expect(host.view.locator(".card .card-link")).to_have_count(4)
    await expect(host.get_button("Show more")).to_have_count(0)


async def test_a_product_named_like_markup_stays_text_on_every_screen(context, host):
    await add_product(context, "hostile", name=MARKUP_NAME)
    await wait_until(lambda: has_product_count(host, 5))
    await open_search(host)

    await open_product(host, MARKUP_NAME)
    await host.get_button("Order now").click()
    await fill_form(host)

    await expect_text(host, "Check your order")
    await expect_text(host, MARKUP_NAME)
    await expect(host.view.locator("img")).to_have_count(0)


async def has_product_count(host, total):
    return (await host.shop.call("search_products", {}))["structuredContent"]["total"] == total


@pytest.mark.parametrize(
    ("arguments", "locale", "expected_text"),
    [({}, "ru-RU", "Часы"), ({"language": "uz"}, "ru-RU", "Soat"), ({}, "de-DE", "Watch")],
)
async def test_the_language_is_the_arguments_or_else_the_hosts(host, arguments, locale, expected_text):
    await host.simulate_tool_call("get_product", {"product_id": "watch", **arguments}, locale=locale)

    await expect(host.get_heading(expected_text)).to_be_visible()


async def test_the_language_switch_changes_labels_and_product_names(host):
    await open_search(host)

    await host.view.get_by_label("Language").select_option("ru")

    await expect_text(host, "Найдено: 4")
    await expect_text(host, "Часы")
    await expect(host.view.locator("html")).to_have_attribute("lang", "ru")


async def test_the_gallery_shows_the_shops_pictures_and_then_its_video(host, server):
    arguments = {"product_id": "watch", "language": "en"}
    result = await host.shop.call("get_product", arguments)
    result["structuredContent"] |= {"images": [f"{server}/icon.png"], "video": f"{server}/media/clip.mp4"}
    await host.mount()
    await host.deliver(arguments, result)

    await expect(host.view.get_by_role("img", name="Watch")).to_have_js_property("naturalWidth", 512)
    await host.get_button("Scroll on").click()

    await expect_text(host, "2/2")
    await expect(host.view.locator("video")).to_be_in_viewport(ratio=0.9)


async def test_common_options_are_named_in_the_shoppers_language_whatever_the_catalogs(context, host):
    variants = [("cap-1", "RANG: To'q ko'k; Размер: M", 9000, 1), ("cap-2", "RANG: Lola; Размер: M", 9000, 1)]
    await add_product(context, "cap", variants=variants)

    await host.simulate_tool_call("get_product", {"product_id": "cap", "language": "en"})

    await expect(host.view.locator(".option > small")).to_have_text(["Colour: Dark blue", "Size"])
    await expect(host.view.locator(".chip:has(.swatch)")).to_have_text("To'q ko'k")
