from datetime import timedelta

from shop.core import clock
from shop.db.statements import build_insert
from shop.settings.store import load_settings
from tests.support.factories import add_order, add_product


async def test_the_page_shows_quota_usage_and_rejections_of_the_selected_period(console, context, db, configure_server):
    await add_product(context)
    await configure_server(limits__ai_orders_per_day=2)
    await add_order(context), await add_order(context)
    for code, days_ago in (("invalid_phone", 0), ("price_changed", 6)):
        await db.execute_atomically(
            build_insert("refusal_counts", day=clock.get_today() - timedelta(days_ago), code=code, count=3)
        )
    owner = await console()
    today, week = (await owner.get("/admin/ai")).text, (await owner.get("/admin/ai?days=7")).text
    assert '<progress value="2" max="2"' in today
    assert "limit of AI orders is used up" in today
    assert "Not an Uzbek mobile number" in today
    assert ("The price changed" in today, "The price changed" in week) == (False, True)


async def test_the_switch_pauses_the_channel_and_the_owner_is_reminded_on_every_page(console, db):
    owner = await console()
    for paused in (True, False):
        await owner.post("/admin/ai/pause", data={"paused": int(paused)})
        assert (await load_settings(db)).ai.paused is paused
        assert ("AI orders are paused" in (await owner.get("/admin/staff")).text) is paused


async def test_test_orders_have_a_list_that_holds_no_real_order(console, context):
    await add_product(context)
    real_id, test_id = await add_order(context), await add_order(context, phone=context.settings.reviewer.phone)
    html = (await (await console("operator")).get("/admin/test-orders")).text
    assert (str(real_id) in html, str(test_id) in html) == (False, True)
