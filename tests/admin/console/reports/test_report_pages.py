import re
from datetime import timedelta
from html import unescape
from io import BytesIO

import pytest
from openpyxl import load_workbook

from admin.console.reports.contents import REPORTS
from admin.console.reports.tables import COLUMNS
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.demo import history
from shop.demo.catalog import read_sample_rows
from shop.importing.importer import import_rows
from tests.support.factories import add_order, add_product

NUMBER = r"([\d\xa0]+)"
CELL = re.compile(rf'data-figure="(\w+)">\s*<a href="([^"]+)">{NUMBER}</a>')
BAR = re.compile(rf'<a href="([^"]+)"[^>]*>\s*<span>(?:(?!</a>).)*<b class="num">{NUMBER}</b>', re.S)
ORDER_COUNT_METRICS = {name for name, column in COLUMNS.items() if column.kind == "count"} - {
    *("calls", "units", "units_kept")
}


def parse_integer(text):
    return int(text.replace("\xa0", ""))


def load_sheet(response):
    return load_workbook(BytesIO(response.content)).active


async def test_every_count_matches_its_linked_order_list_and_the_export(context, db, console, monkeypatch):
    monkeypatch.setattr(history, "_ORDERS_A_DAY", (4, 6))
    now = clock.get_now()
    async with db.begin():
        with clock.freeze_time(now - history.HISTORY_DURATION):
            await import_rows(db, SYSTEM, read_sample_rows()[:12])
            await history.simulate_history(db, context.settings, now)
    owner, period = await console(), {"from": clock.get_today() - timedelta(days=22), "step": "month"}

    for name in REPORTS:
        page = (await owner.get(f"/admin/reports/{name}", params=period)).text
        cells = [(url, count_text) for metric, url, count_text in CELL.findall(page) if metric in ORDER_COUNT_METRICS]
        links = dict([*cells[:14], *cells[-5:], *BAR.findall(page)])
        assert len(links) > 5, name
        sheet = load_sheet(await owner.get(f"/admin/reports/{name}/export", params=period))
        exported = {value for row in sheet.values for value in row}
        for url, count_text in links.items():
            order_list = (await owner.get(unescape(url))).text
            tab = re.search(rf'aria-current="page"[^>]*>[^<]*<span class="count">{NUMBER}<', order_list)
            assert parse_integer(tab[1] if tab else "0") == parse_integer(count_text), url
            assert parse_integer(count_text) in exported, url


async def test_reports_render_an_empty_state_without_orders(console):
    owner = await console()
    assert "The shop is not ready to sell yet" in (await owner.get("/admin")).text
    for name in REPORTS:
        assert "Nothing to show" in (await owner.get(f"/admin/reports/{name}")).text
        assert load_sheet(await owner.get(f"/admin/reports/{name}/export")).max_row >= 2
    assert (await owner.get("/admin/reports/weather")).status_code == 404


async def test_reports_render_an_unprocessed_order_and_escape_the_product_name(context, console):
    await add_order(context, await add_product(context, "a&b=1", name="=1+1 <b>"))
    owner = await console()
    for name in REPORTS:
        assert (await owner.get(f"/admin/reports/{name}")).status_code == 200
    page = (await owner.get("/admin/reports/products")).text
    assert "=1+1 &lt;b&gt;" in page
    assert "Dilnoza" in (await owner.get(unescape(CELL.search(page)[2]))).text
    cell = load_sheet(await owner.get("/admin/reports/products/export"))["A2"]
    assert (cell.value, cell.data_type) == ("=1+1 <b> · a&b=1", "s")


@pytest.mark.parametrize(
    ("query", "expected_text"),
    [
        ("from=31.01.2026&to=2026-01-02", "from 02.01.2026 to 31.01.2026"),
        ("to=2026-01-30", "from 01.01.2026 to 30.01.2026"),
        ("from=soon", "Type a date such as"),
        ("from=2000-01-01&to=2100-12-31&step=day", "<th>Year</th>"),
        ("sort=placed;--", "Choose one from the list"),
    ],
)
async def test_query_parameters_are_parsed_or_rejected(context, console, query, expected_text):
    await add_order(context, await add_product(context))
    assert expected_text in (await (await console()).get(f"/admin/reports?{query}")).text


async def test_only_the_owner_can_read_reports(console):
    for role, first_page in (("operator", "/admin/calls"), ("courier", "/admin/courier")):
        member = await console(role)
        assert (await member.get("/admin")).url.path == first_page
        assert (await member.get("/admin/reports/overview/export")).status_code == 403
