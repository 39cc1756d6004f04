from admin.console.catalog.editor import VARIANTS_PER_PAGE
from shop.catalog.editing import read_product
from shop.catalog.limits import MAX_VARIANTS_PER_PRODUCT
from tests.support.console import extract_form_values
from tests.support.factories import get_stock
from tests.support.large_product import add_large_product


async def test_saving_one_page_of_a_product_above_the_limit_leaves_other_pages_unchanged(db, console):
    await add_large_product(db, MAX_VARIANTS_PER_PRODUCT + 1)
    owner, url = await console(), "/admin/products/1?page=2"
    expected = (await read_product(db, 1)).variants
    form = extract_form_values(await owner.get(url))
    first_row, second_row, *other_rows = (row for row in form["row"] if row.isdigit())
    assert len(other_rows) == VARIANTS_PER_PAGE - 2

    form |= {"row": [second_row, first_row, *other_rows], f"price-{first_row}": "60000", f"stock-{first_row}": "3"}
    response = await owner.post(url, data=form, follow_redirects=False)

    edited = expected.pop(VARIANTS_PER_PAGE)
    edited.price = 60_000
    expected.insert(VARIANTS_PER_PAGE + 1, edited)
    assert response.headers["location"] == url
    assert (await read_product(db, 1)).variants == expected
    assert await get_stock(db, edited.sku) == (3, 0)
    assert f"case-{MAX_VARIANTS_PER_PRODUCT}" in (await owner.get("/admin/products/1?page=99")).text
