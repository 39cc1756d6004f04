"""Malformed paths, queries and bodies, sent to every route."""

import re

import pytest

from admin.api.app import create_api
from admin.server.app import MAX_BODY_BYTES
from shop.api_access.keys import create_api_key
from shop.core.actor import SYSTEM

BAD_TEXTS = ["%00%ED%A0%80", "9" * 30, "-1"]
QUERY_NAMES = ["lang", "q", "after", "before", "next", "page", "status", "phone", "courier", "from", "limit"]
BAD_BODIES = [
    ("application/json", b"[" * 50_000),
    ("application/x-www-form-urlencoded", b"name=%00&password=%ED%A0%80&\xff=1"),
    ("multipart/form-data; boundary=x", b"--x\r\nbroken"),
]
VALIDATOR_DUMP = re.compile(r"pydantic|validation error|Traceback")
PARAMETER = re.compile(r"{[^}]*}")


def list_routes(app):
    """Return (method, path pattern) pairs."""
    return [
        (method, route.path)
        for route in app.routes
        for method in getattr(route, "methods", None) or ["POST"]
        if method in {"GET", "POST", "PUT", "PATCH", "DELETE"} and "sign-out" not in route.path
    ]


def iter_bad_requests(method, pattern):
    valid_path = PARAMETER.sub("1", pattern)
    for text in BAD_TEXTS:
        if valid_path != pattern:
            yield {"url": PARAMETER.sub(text, pattern)}
        elif method == "GET":
            yield {"url": f"{valid_path}?" + "&".join(f"{name}={text}" for name in QUERY_NAMES)}
    if method != "GET":
        for content_type, body in BAD_BODIES:
            yield {"url": valid_path, "content": body, "headers": {"content-type": content_type}}


async def collect_failures(client, app):
    failures = []
    for method, pattern in list_routes(app):
        for request in iter_bad_requests(method, pattern):
            response = await client.request(method, **request, follow_redirects=False)
            if response.status_code >= 500 or VALIDATOR_DUMP.search(response.text):
                failures.append(f"{response.status_code} {method} {request['url'][:70]}")
    return "\n".join(failures)


async def test_no_page_fails_on_a_bad_address_or_body(console, app):
    owner = await console("owner")

    assert await collect_failures(owner, app) == ""
    assert (await owner.get("/admin")).url.path != "/admin/sign-in"


async def test_no_operation_of_the_api_fails_on_a_bad_address_or_body(console, db):
    website = await console(None)
    website.headers["authorization"] = f"Bearer {await create_api_key(db, SYSTEM, 'Website')}"

    assert await collect_failures(website, create_api()) == ""
    assert (await website.get("/api/v1/orders")).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/admin/sign-in"])
async def test_a_body_over_the_limit_is_rejected(console, path):
    anonymous_client = await console(None)

    assert (await anonymous_client.post(path, data={"name": "x" * MAX_BODY_BYTES})).status_code == 413
