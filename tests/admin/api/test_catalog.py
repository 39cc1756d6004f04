from urllib.parse import quote

from tests.support.factories import add_order, add_product, get_stock
from tests.support.sql import execute_sql
from tests.support.website import parse_problem


async def test_products_are_paginated_and_report_available_stock(api, context):
    await add_order(context)
    await add_product(context, "tea", name={"uz": "Choy", "ru": "Чай"}, variants=[("t-1", "Rang: Qora", 9000, None)])
    first = (await api.get("/products?limit=1")).json()
    options = {"params": {"cursor": first["next_cursor"]}, "headers": {"accept-language": "ru-RU,ru;q=0.9"}}
    second = (await api.get("/products", **options)).json()
    (watch,), (tea,) = first["items"][0]["variants"], second["items"][0]["variants"]
    assert (watch["stock"], watch["available"], tea["stock"], tea["options"]) == (10, 9, None, {"Rang": "Qora"})
    assert (second["items"][0]["name"], second["next_cursor"]) == ("Чай", None)


async def test_products_not_on_sale_require_include_hidden(api, context, db):
    await add_product(context, "tea")
    await add_product(context, "cup")
    await execute_sql(db, "UPDATE products SET status = 'archived' WHERE code = 'tea'")
    await execute_sql(db, "UPDATE variants SET status = 'archived' WHERE sku = 'cup'")
    assert [product["product_id"] for product in (await api.get("/products")).json()["items"]] == ["watch"]
    products = (await api.get("/products?include_hidden=true")).json()["items"]
    assert [product["variants"][0]["on_sale"] for product in products] == [True, False, False]


async def test_a_product_id_may_contain_reserved_characters(api, context):
    for code in ("A/1", "50%25", "чай 2"):
        await add_product(context, code)
        assert (await api.get(f"/products/{quote(code, safe='')}")).json()["product_id"] == code
    assert parse_problem(await api.get("/products/none")) == (404, "product_not_found")


async def test_a_variant_update_is_atomic(api, context, db):
    async def update_variants(*variants, **options):
        return await api.patch("/variants", json={"variants": variants, **options})

    await add_product(context, "tea")
    await add_order(context)
    watch = {"sku": "watch", "price": 90_000.0, "old_price": 100_000, "stock": 4}
    assert parse_problem(await update_variants(watch, {"sku": "none", "price": 5})) == (422, "product_not_found")
    assert (await update_variants(watch, {"sku": "tea", "prise": 5})).json()["field"] == "variants[1].prise"
    assert parse_problem(await update_variants(watch, watch | {"price": 5})) == (422, "invalid_argument")
    assert (await update_variants(watch | {"price": 0.5})).json()["field"] == "variants[0].price"
    assert (await update_variants(watch, dry_run=True)).json()["updated"] == 1
    assert await get_stock(db, "watch") == (10, 1)

    assert (await update_variants(watch, {"sku": "tea"})).json()["updated"] == 1
    (variant,) = (await api.get("/products/watch")).json()["variants"]
    assert variant.items() >= (watch | {"available": 3}).items()
    await update_variants({"sku": "watch", "old_price": 0})
    assert (await api.get("/products/watch")).json()["variants"][0]["old_price"] is None


async def test_a_count_below_the_reservations_is_stored_with_a_warning(api, context):
    await add_order(context, ("watch", None, 3))
    response = await api.patch("/variants", json={"variants": [{"sku": "watch", "stock": 1}]})
    assert "2 are short" in response.json()["warnings"][0]["message"]
    (variant,) = (await api.get("/products/watch")).json()["variants"]
    assert (variant["stock"], variant["available"]) == (1, 0)
