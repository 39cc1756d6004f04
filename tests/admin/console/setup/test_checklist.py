from tests.support.factories import add_product, configure_shop
from tests.support.waiting import wait_until


async def test_the_checklist_stays_in_the_menu_until_the_shop_can_sell(console, context):
    owner = await console()

    async def is_hidden_from_menu():
        return 'href="/admin/setup"' not in (await owner.get("/admin/staff")).text

    assert '<progress value="1"' in (await owner.get("/admin/setup")).text
    await add_product(context)
    assert not await is_hidden_from_menu()
    await configure_shop(context, shop__name="Chorsu", shop__phone="+998712000000")
    await wait_until(is_hidden_from_menu)
    assert '<progress value="3"' in (await owner.get("/admin/setup")).text
