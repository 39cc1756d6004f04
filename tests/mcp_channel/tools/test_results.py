"""The text and structured content of tool results and errors."""

import pytest

from mcp_channel.tools.listing import TOOLS, build_tool_declaration
from tests.support.chat import build_order_arguments
from tests.support.factories import add_product
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_for_value


@pytest.fixture(autouse=True)
async def shirt(context):
    variants = [("m", "Rang: Qora; Oʻlcham: M", 90_000, 0), ("l", "Rang: Oq; Oʻlcham: L", 95_000, 2)]
    await add_product(context, "shirt", name={"uz": "Koʻylak", "ru": "Рубашка"}, variants=variants)
    await add_product(context, stock=None)


async def test_a_search_reads_as_sentences_with_ids(chat):
    result = await wait_for_value(
        lambda: chat.call("search_products", query="ko'ylak", language="ru"), lambda output: output["items"]
    )
    assert [(item["product_id"], item["name"]) for item in result["items"]] == [("shirt", "Рубашка")]
    assert "Рубашка: от 9" in result.text
    assert "product_id shirt" in result.text


async def test_a_product_has_each_variants_stock_and_total_for_the_region(chat, configure_server):
    await configure_server(delivery__regions={"UZ-XO": {"fee": 50_000}})
    await chat.order({"product_id": "shirt", "sku": "l"})
    result = await wait_for_value(
        lambda: chat.call("get_product", product_id="shirt", region="Хорезм"),
        lambda shirt: shirt["variants"][1]["stock"] != 2,
    )
    assert [(variant["sku"], variant["stock"], variant["total_to_pay"]) for variant in result["variants"]] == [
        ("m", 0, 140_000),
        ("l", 1, 145_000),
    ]
    assert result["variants"][0]["options"] == {"Rang": "Qora", "Oʻlcham": "M"}
    assert (result["delivery_fee"], result["total_to_pay"]) == (50_000, 145_000)
    assert "145 000 UZS with delivery), 1 in stock (sku l)" in result.text


async def test_the_store_lists_only_regions_that_it_serves(chat, configure_server):
    await configure_server(delivery__regions={"UZ-QR": {"served": False}}, shop__phone="+998 71 000 00 00")
    result = await chat.call("store_info")
    assert len(result["regions"]) == 13
    assert "refuse" in result["payment"]
    assert "+998 71 000 00 00" in result.text
    assert (await chat.order(region="Nukus")).code == "region_not_served"


async def test_each_error_names_its_cause_and_the_next_step(chat, db):
    large = {"product_id": "shirt", "sku": "l"}
    for order, code, message in [
        (
            build_order_arguments("shirt"),
            "variant_required",
            "m – Koʻylak (Qora, M) – sold out; l – Koʻylak (Oq, L) – 95 000 UZS",
        ),
        (build_order_arguments(large | {"quantity": 3}), "out_of_stock", "Only 2 left"),
        (build_order_arguments(large | {"sku": "watch"}), "product_not_found", "Choose one of: m"),
        (build_order_arguments("nothing"), "product_not_found", "Search again"),
        (
            build_order_arguments(region="Tashkent"),
            "ambiguous_region",
            "Tashkent City (UZ-TK); Tashkent Region (UZ-TO)",
        ),
        (build_order_arguments(region="Almaty"), "unknown_region", "Samarkand Region"),
        (build_order_arguments(phone="71 123 45 67"), "invalid_phone", "landlines"),
        (build_order_arguments(customer_name=" - "), "invalid_argument", "name of the person"),
        (build_order_arguments(address="a" * 301), "invalid_argument", "300 characters"),
        (build_order_arguments(items=[]), "invalid_argument", "at least one product"),
        (build_order_arguments(phone=None, region=None), "invalid_argument", "Missing: phone, region"),
        (
            build_order_arguments(large | {"quantity": "two"}),
            "invalid_argument",
            "items[0].quantity must be a whole number",
        ),
        (
            build_order_arguments(large | {"quantity": True}),
            "invalid_argument",
            "items[0].quantity must be a whole number",
        ),
        (build_order_arguments(large | {"quantity": 0}), "invalid_argument", "must be at least 1"),
        (build_order_arguments(large | {"qty": 2}), "invalid_argument", "items[0].qty is not an argument"),
        (build_order_arguments(language="de"), "invalid_argument", "language must be one of 'uz', 'ru' or 'en'"),
    ]:
        result = await chat.call("place_order", **order)
        assert (result.code, message in result["error"]["message"], message in result.text) == (code, True, True), (
            result.text
        )
    assert await query_value(db, "SELECT count(*) FROM checkouts") == 0


async def test_a_hidden_product_can_be_neither_seen_nor_ordered(chat, db):
    checkout = await chat.call("prepare_order", **build_order_arguments())
    await execute_sql(db, "UPDATE products SET status = 'hidden'")
    assert (await chat.call("place_order", confirmation_token=checkout.token)).code == "product_not_found"
    # An order is validated against the database; a cached read may lag.
    result = await wait_for_value(lambda: chat.call("get_product", product_id="watch"), lambda result: result.code)
    assert result.code == "product_not_found"


@pytest.mark.parametrize("tool", TOOLS)
async def test_no_argument_value_causes_an_internal_error_or_raw_validator_output(chat, tool):
    valid_arguments = {
        "get_product": {"product_id": "watch"},
        "get_order_status": {"order_id": "1" * 8, "phone_last4": "1234"},
    }
    base = build_order_arguments() if tool.endswith("_order") else valid_arguments.get(tool, {})
    for name in TOOLS[tool].arguments.model_fields:
        for value in ["a\0b", "x" * 10_000, 10**30, -1, 1.5, True, [[]], {"a": 1}, ""]:
            result = await chat.call(tool, **base | {name: value})
            assert result.code != "unavailable", (name, value)
            assert "pydantic" not in result.text
            assert len(result.text) < 3000


async def test_a_page_never_has_more_than_48_items(chat, context):
    for index in range(50):
        await add_product(context, f"p{index}")

    page = await wait_for_value(
        lambda: chat.call("search_products", limit=100, sort="PRICE_ASC"), lambda output: output["total"] > 50
    )
    assert len(page["items"]) == 48


def test_bounds_are_declared_with_json_schema_keywords():
    search, order = (
        build_tool_declaration(name).input_schema["properties"] for name in ("search_products", "place_order")
    )
    assert (search["limit"]["minimum"], search["limit"]["maximum"], search["min_price"]["minimum"]) == (1, 48, 0)
    assert order["items"]["items"]["properties"]["quantity"]["minimum"] == 1


async def test_a_status_is_found_by_digits_sent_as_numbers_or_by_the_whole_phone(chat):
    order_id = (await chat.order(phone="+998901230067"))["order_id"]
    for raw_order_id, raw_digits in [(int(order_id), 67), (order_id, "90 123-00-67")]:
        result = await chat.call("get_order_status", order_id=raw_order_id, phone_last4=raw_digits)
        assert result["status"] == "received"
