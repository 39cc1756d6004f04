import pytest

from shop.core import clock
from tests.support.chat_host import ChatHost, RawMcpClient
from tests.support.factories import add_product

SHIRTS = [
    ("shirt-white-m", "Colour: White; Size: M", 150_000, 4),
    ("shirt-white-l", "Colour: White; Size: L", 160_000, 0),
    ("shirt-blue-m", "Colour: Blue; Size: M", 155_000, 9),
    ("shirt-blue-l", "Colour: Blue; Size: L", 165_000, 2),
]


@pytest.fixture
async def products(context):
    await add_product(context, "watch", name={"en": "Watch", "ru": "Часы", "uz": "Soat"}, price=400_000)
    await add_product(context, "kettle", price=250_000)
    await add_product(context, "mug", price=40_000)
    await add_product(context, "shirt", variants=SHIRTS)


@pytest.fixture
async def host(products, chat, new_page):
    """A chat host with a 360 px viewport. Any protocol error that the bridge reports fails the test."""
    page = await new_page(viewport={"width": 360, "height": 700}, reduced_motion="reduce")
    await page.clock.install(time=clock.get_now())
    host = await ChatHost(page, RawMcpClient(chat.http)).start()
    yield host
    assert await host.get_log("errors") == []
