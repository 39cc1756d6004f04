import pytest
from playwright.async_api import expect

from tests.mcp_channel.view.steps import open_search, start_order_as_assistant
from tests.support.factories import add_product
from tests.support.node_tools import find_accessibility_violations
from tests.support.waiting import wait_until

MEASURE_SCRIPT = """() => {
  const main = document.querySelector("main");
  return {
    height: app.offsetHeight,
    hidden: main.scrollHeight - main.clientHeight + main.scrollWidth - main.clientWidth,
    small: [...document.querySelectorAll("button, select, input")]
      .filter((target) => Math.min(target.offsetWidth, target.offsetHeight) < 34).map((target) => target.outerHTML),
  };
}"""


@pytest.mark.parametrize(("language", "theme"), [("ru", "light"), ("uz", "dark")])
async def test_every_screen_fits_500_px_and_has_no_serious_accessibility_fault(host, language, theme):
    view, next_button = host.view, host.view.locator("footer .primary")

    async def check_screen(selector):
        await expect(view.locator(selector).first).to_be_visible()
        await expect(view.locator("main")).to_have_attribute("aria-busy", "false")
        measured = await host.frame.evaluate(MEASURE_SCRIPT)
        assert measured["height"] <= 500, selector
        assert (measured["hidden"], measured["small"]) == (0, []), selector
        assert await find_accessibility_violations(host.frame) == [], selector

    await host.simulate_tool_call("search_products", {"language": language}, theme=theme)
    await view.locator(".select-toggle").first.click()
    await check_screen(".selection")
    await view.locator("[aria-expanded]").click()
    await check_screen(".filters")
    await view.locator("[aria-expanded]").click()
    await view.locator(".card-link", has_text="Shirt").click()
    await view.locator(".tile").first.click()
    await check_screen(".tile.checked")
    for _ in range(2):
        await view.locator("footer .secondary").click()
    await check_screen(".stepper")
    for _ in range(2):
        await next_button.click()
    await check_screen(".error")
    await view.locator("#customer_name").fill("Dilnoza")
    await view.locator("#phone").fill("901234567")
    await view.locator("#region").select_option("UZ-QR")
    for screen in (".review-screen", ".done-screen", ".status-screen"):
        await next_button.click()
        await check_screen(screen)


async def test_the_hosts_theme_colours_the_container_and_the_root_stays_transparent(host):
    await open_search(host, theme="dark", styles={"variables": {"--color-background-primary": "rgb(48, 48, 46)"}})
    root, container = host.view.locator("html"), host.view.locator("#app")

    await expect(container).to_have_css("background-color", "rgb(48, 48, 46)")
    await expect(container).to_have_css("color-scheme", "dark")
    await expect(root).to_have_css("color-scheme", "normal")
    await expect(root).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    await host.send("sendHostContextChange", {"theme": "light"})
    await expect(container).to_have_css("color-scheme", "light")


async def test_the_height_is_reported_and_set_on_the_root_until_fullscreen(host):
    await open_search(host)

    async def has_consistent_height():
        height, root = await host.frame.evaluate(
            "[Math.ceil(app.getBoundingClientRect().height), getComputedStyle(document.documentElement).height]"
        )
        return (await host.wait_for_log_entry("heights"), root) == (height, f"{height}px")

    await wait_until(has_consistent_height)
    await host.get_button("Full screen").click()
    await expect(host.view.locator("#app")).to_have_css("height", "700px")
    await expect(host.view.locator(".cards")).to_have_css("display", "grid")


async def test_focus_is_preserved_and_follows_the_screen(host):
    await open_search(host)

    await host.get_button("Select Shirt").press("Space")
    await expect(host.get_button("Select Shirt")).to_be_focused()
    await host.page.keyboard.press("Shift+Tab")
    await host.page.keyboard.press("Enter")
    await expect(host.get_heading("Shirt")).to_be_visible()
    await expect(host.view.locator("h1")).to_be_focused()
    await host.view.get_by_role("radio", name="White").press("ArrowRight")

    await expect(host.view.get_by_role("radio", name="Blue")).to_be_checked()
    await expect(host.view.get_by_role("radio", name="Blue")).to_be_focused()


async def test_the_total_and_the_right_to_refuse_stay_beside_the_button_of_a_long_order(host, context):
    codes = ("fridge", "cooker", "washer")
    for code in codes:
        await add_product(context, code, name={"en": f"{code} with a very long name " * 5})
    await start_order_as_assistant(host, *codes, address="Amir Temur street, opposite the school " * 5)

    await expect(host.view.locator(".total")).to_be_in_viewport(ratio=0.99)
    await expect(host.view.get_by_text("refuse at the door")).to_be_in_viewport(ratio=0.99)


async def test_a_view_that_opens_on_a_product_names_the_shop(host):
    await host.simulate_tool_call("get_product", {"product_id": "mug", "language": "en"})
    await expect(host.view.locator("h1")).to_have_text("Naqd shop")
