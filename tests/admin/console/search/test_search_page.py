import pytest
from playwright.async_api import expect

from shop.search.synonyms import list_synonyms
from shop.search.zero_results import list_zero_result_queries
from tests.support.factories import add_product
from tests.support.waiting import wait_until


async def test_the_owner_adds_a_synonym_for_a_zero_result_query(context, db, chat, console_page):
    await add_product(context, "flask", name="Termos Stanley")
    for query in ("issiqchoy", "<b>zzqx</b>"):
        assert (await chat.call("search_products", query=query))["items"] == []

    async def are_both_queries_stored():
        return len(await list_zero_result_queries(db, 5)) == 2

    await wait_until(are_both_queries_stored)
    page = await console_page("owner")
    await page.goto("/admin/search")
    await page.get_by_role("row", name="<b>zzqx</b>").get_by_label("Take off the list").click()
    await expect(page.locator("#zero-results tbody tr")).to_have_count(1)
    await page.get_by_role("link", name="Add a synonym").click()
    await expect(page.get_by_label("When shoppers type")).to_have_value("issiqchoy")
    await page.get_by_label("Also look for").fill("термос")
    await page.get_by_role("button", name="Save the synonym").click()
    await expect(page.get_by_text("Every search has found something")).to_be_visible()

    async def find_products():
        return (await chat.call("search_products", query="issiqchoy"))["items"]

    await wait_until(find_products)
    await page.get_by_role("link", name="issiqchoy").click()
    await expect(page.get_by_role("link", name="Termos Stanley")).to_be_visible()
    await page.get_by_role("button", name="Remove the synonym").click()
    await expect(page.get_by_text("The synonym is removed.")).to_be_visible()
    assert await list_synonyms(db) == []


@pytest.mark.parametrize(
    ("phrase", "means", "message"),
    [
        ("соат", "Soat", "These are the same words"),
        ("?", "soat", "Write at least one word"),
        ("Чиқ чиқ", "soat", "already in the list"),
        ("x" * 200, "soat", "too long"),
    ],
)
async def test_an_invalid_synonym_is_rejected_and_its_input_is_preserved(db, console, phrase, means, message):
    owner = await console("owner")
    first_response = await owner.post("/admin/search", data={"phrase": "chiq-chiq", "means": "soat"})
    assert "no product on sale is called that yet" in first_response.text
    response = await owner.post("/admin/search", data={"phrase": phrase, "means": means})
    assert message in response.text
    assert f'value="{phrase}"' in response.text
    assert len(await list_synonyms(db)) == 1


async def test_only_the_owner_manages_search(db, console):
    operator = await console("operator")
    assert (await operator.get("/admin/search")).status_code == 403
    await operator.post("/admin/search", data={"phrase": "a", "means": "soat"})
    assert await list_synonyms(db) == []
