"""The skybridge variant of the view, against a mock of window.openai written from OpenAI's reference."""

from playwright.async_api import expect

from tests.support.chat import build_order_arguments
from tests.support.chat_host import RawMcpClient
from tests.support.sql import query_value

RUNTIME_MOCK = """<script>
window.openai = {
  theme: "dark", locale: "ru-RU", displayMode: "inline", maxHeight: 600,
  toolInput: null, toolOutput: null, widgetState: null,
  callTool: (name, args) => relayCall(name, args),
  setWidgetState(state) { this.widgetState = state },
};
window.setGlobals = (globals) => {
  Object.assign(openai, globals);
  dispatchEvent(new CustomEvent("openai:set_globals", { detail: { globals } }));
};
</script>"""


async def test_the_view_places_an_order_through_window_openai(products, chat, page, db):
    shop = RawMcpClient(chat.http)
    await page.expose_function("relayCall", shop.call)
    await page.set_content(
        (await shop.read_view_resource("openai/outputTemplate"))["text"].replace("<head>", f"<head>{RUNTIME_MOCK}")
    )
    started = await shop.call("place_order", build_order_arguments())

    await page.evaluate(
        "setGlobals", {"toolInput": build_order_arguments(), "toolOutput": started["structuredContent"]}
    )
    await expect(page.get_by_text("Часы")).to_be_visible()
    await page.get_by_role("button", name="Подтверждаю").click()
    await expect(page.get_by_text("Заказ оформлен")).to_be_visible()
    await page.evaluate("setGlobals({...openai, theme: 'light'})")

    await expect(page.locator("#app")).to_have_attribute("data-theme", "light")
    await expect(page.get_by_text("Заказ оформлен")).to_be_visible()
    assert await query_value(db, "SELECT confirmed_via FROM orders") == "app"
    await page.wait_for_function("openai.widgetState?.modelContent.includes('do not place this order again')")
