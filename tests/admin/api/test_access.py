import json
import re
from codecs import BOM_UTF8
from datetime import timedelta

from admin.api.app import HANDLERS, MAX_BODY_BYTES
from shop.api_access.keys import SCOPES, create_api_key
from shop.core import clock
from tests.support.chat import build_order_arguments
from tests.support.parcels import run_in_transaction
from tests.support.processes import run_naqd
from tests.support.sql import query_rows
from tests.support.website import parse_problem, post_order


async def list_operations(api):
    """Return (method, path, scope) for each operation of the OpenAPI document."""
    paths = (await api.get("/openapi.json")).json()["paths"]
    return [
        (method, path, operation["security"][0]["key"][0])
        for path, operations in paths.items()
        for method, operation in operations.items()
    ]


async def test_every_operation_checks_its_scope_before_validation(api, context):
    operations = await list_operations(api)
    assert len(operations) == len(HANDLERS)
    for method, path_template, scope in operations:
        path = re.sub(r"{.*}", "invalid", path_template.removeprefix("/api/v1"))
        other_key = await run_in_transaction(context, create_api_key, "Other", SCOPES.keys() - {scope})
        for key, error in [("naqd_invalid", (401, "unauthorized")), (other_key, (403, "forbidden"))]:
            response = await api.request(
                method, f"{path}?limit=0&unknown=1", headers={"authorization": f"Bearer {key}"}
            )
            assert parse_problem(response) == error


async def test_the_cli_creates_a_hashed_key_and_revokes_it(api, db, config):
    _, output, _ = await run_naqd(config, "api-key", "create", "Accounting")
    key = output.splitlines()[-1]
    api.headers["authorization"] = f"Bearer {key}"
    assert (await api.get("/orders")).status_code == 200
    assert key[5:-4] not in str([tuple(row) for row in await query_rows(db, "TABLE api_keys")])
    assert (await run_naqd(config, "api-key", "revoke", 2))[0] == 0
    assert parse_problem(await api.get("/orders")) == (401, "unauthorized")


async def test_a_key_and_an_address_are_rate_limited_separately(api, context, configure_server, move_clock):
    async def get_statuses(*header_sets):
        return [(await api.get("/regions", headers=headers)).status_code for headers in header_sets]

    await configure_server(limits__requests_per_ip_per_minute=1)
    move_clock(clock.get_now().replace(second=0))
    assert await get_statuses(*({"x-forwarded-for": f"203.0.113.{n}"} for n in range(26))) == [200] * 25 + [429]
    invalid_key_headers = {"authorization": "Bearer naqd_invalid", "x-forwarded-for": "198.51.100.1"}
    assert await get_statuses(*[invalid_key_headers] * 26) == [401] * 25 + [429]

    response = await api.get("/regions")
    assert (parse_problem(response), response.headers["retry-after"]) == ((429, "rate_limited"), "60")
    assert await get_statuses(
        {"authorization": f"Bearer {await run_in_transaction(context, create_api_key, 'Other')}"}
    ) == [200]
    move_clock(timedelta(minutes=1))
    assert await get_statuses({}) == [200]


async def test_routing_and_parsing_errors_are_problem_json(api):
    for path in ("/nothing", "/orders/123"):
        assert parse_problem(await api.get(path)) == (404, "not_found")
    assert parse_problem(await api.post("/nothing")) == (404, "not_found")
    assert parse_problem(await api.delete("/orders")) == (405, "method_not_allowed")
    assert parse_problem(await api.get("/orders?cursor=yesterday")) == (422, "invalid_argument")
    assert parse_problem(await api.post("/quotes", content=b" " * (MAX_BODY_BYTES + 1))) == (413, "invalid_argument")
    for body in (b"", b"{", b"\xff", b"[" * 100_000):
        assert parse_problem(await api.post("/quotes", content=body)) == (400, "invalid_argument")


async def test_an_invalid_body_field_is_named_in_the_problem(api):
    async def get_detail(**changes):
        return (await api.post("/quotes", json=build_order_arguments() | changes)).json()["detail"]

    def build_items(**fields):
        return [{"product_id": "watch", **fields}]

    assert await get_detail(items=build_items(qty=2)) == "items[0].qty: is not a known field."
    assert await get_detail(items=[{}]) == "items[0].product_id: is required."
    assert await get_detail(items=build_items(quantity="2")) == "items[0].quantity: must be a whole number."
    assert await get_detail(items=build_items(quantity=0)) == "items[0].quantity: must be at least 1."
    assert await get_detail(items=[]) == "items: must not be empty."
    assert await get_detail(phone=901234567) == "phone: must be a string."
    assert await get_detail(note="x" * 2001) == "note: must be at most 2000 characters long."
    assert await get_detail(language="de") == "language: is not a value that /api/v1/docs allows."


async def test_an_invalid_parameter_is_named_in_the_problem(api):
    for response, field, detail in [
        (await api.get("/orders?limit=0"), "limit", "limit: must be at least 1."),
        (await api.get("/orders?limit=many"), "limit", "limit: must be a whole number."),
        (await api.get("/orders?request=1"), "request", "request: is not a known field."),
        (await api.get("/products?hidden=1"), "hidden", "hidden: is not a known field."),
        (await api.get("/products?include_hidden=maybe"), "include_hidden", "include_hidden: must be true or false."),
        (
            await api.post("/orders", json=build_order_arguments()),
            "Idempotency-Key",
            "Send the header Idempotency-Key.",
        ),
        (
            await post_order(api, key="x" * 256),
            "Idempotency-Key",
            "Idempotency-Key: must be at most 255 characters long.",
        ),
    ]:
        assert (response.status_code, response.json()["field"], response.json()["detail"]) == (422, field, detail)


async def test_a_body_may_start_with_a_bom_and_the_response_is_not_cacheable(api):
    response = await api.post("/quotes", content=BOM_UTF8 + json.dumps(build_order_arguments()).encode())
    assert (response.status_code, response.headers["cache-control"]) == (200, "no-store")


async def test_the_reference_needs_no_key_and_loads_nothing_from_another_origin(api):
    del api.headers["authorization"]
    page = await api.get("", follow_redirects=True)
    assert all(path in page.text for _, path, _ in await list_operations(api))
    assert "<code>duplicate_order</code>" in page.text
    assert "//" not in page.text
    assert (await api.get("/docs")).text == page.text
    assert (await api.get("/docs.css")).headers["content-type"].startswith("text/css")
    assert (await api.options("/orders")).status_code == 204
