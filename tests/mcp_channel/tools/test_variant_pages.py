import json

from tests.support.large_product import add_large_product


def get_size(result):
    return len(json.dumps(result.data)) + len(result.text)


async def test_results_are_bounded_and_an_unlisted_variant_can_be_ordered(db, chat):
    await add_large_product(db, 5000)
    product = await chat.call("get_product", product_id="case")
    assert get_size(product) < 30_000
    assert (len(product["variants"]), product["variant_count"]) == (100, 5000)
    assert "variant_offset 100" in product.text
    assert "Colour: Black, Blue" in product.text

    error = await chat.order("case")
    assert (error.code, get_size(error) < 10_000) == ("variant_required", True)

    filtered = await chat.call("get_product", product_id="case", variant_query="Colour: Blue; Model: A2499")
    assert [variant["sku"] for variant in filtered["variants"]] == ["case-4999"]
    order = await chat.order({"product_id": "case", "sku": "case-4999"})
    assert (order["status"], order["total_to_pay"]) == ("received", filtered["variants"][0]["total_to_pay"])


async def test_pages_list_every_match_once(db, chat):
    await add_large_product(db, 400)
    skus, offset = [], 0
    while offset is not None:
        page = await chat.call("get_product", product_id="case", variant_query="blue", variant_offset=offset)
        skus += [variant["sku"] for variant in page["variants"]]
        offset = page["next_variant_offset"]
    assert skus == [f"case-{index}" for index in range(1, 400, 2)]

    empty = await chat.call("get_product", product_id="case", variant_query="green")
    assert (empty["variants"], empty["in_stock"], "matching: 0" in empty.text) == ([], True, True)
