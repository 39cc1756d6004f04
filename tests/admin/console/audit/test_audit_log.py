import re
from html import unescape

from shop.core.actor import SYSTEM
from shop.events.record import build_event_statements
from tests.support.factories import configure_shop


def find_page_link(page, key):
    match = re.search(rf'href="([^"]+)" data-key="\{key}"', page.text)
    return match and unescape(match[1])


async def test_paging_shows_each_event_once_keeps_the_filter_and_leads_back(console, db):
    for number in range(120):
        await db.execute_atomically(*build_event_statements(f"settings.n{number}", SYSTEM))
    owner = await console()
    pages = [await owner.get("/admin/audit?area=settings")]
    while next_url := find_page_link(pages[-1], "]"):
        pages.append(await owner.get(next_url))
    event_numbers = [int(number) for page in pages for number in re.findall(r"settings\.n(\d+)", page.text)]
    assert event_numbers == list(range(120))[::-1]
    assert "Added to the staff" not in pages[-1].text
    assert (await owner.get(find_page_link(pages[2], "["))).text == pages[1].text
    assert "settings.n119" in (await owner.get("/admin/audit?after=%00é&member=x")).text


async def test_the_member_filter_lists_only_their_events_including_order_events(console, context, db):
    owner = await console()
    await configure_shop(context, delivery__fee=20_000)
    await db.execute_atomically(*build_event_statements("packing.packed", owner.member.actor, order_id=12345678))
    full_log = (await owner.get("/admin/audit")).text
    member_log = (await owner.get(f"/admin/audit?member={owner.member.id}")).text
    assert ("30 000 → 20 000" in full_log, "12345678" in full_log) == (True, False)
    assert ("30 000 → 20 000" in member_log, "12345678" in member_log) == (False, True)
