"""Helpers for HTTP API tests."""

from uuid import uuid4

from tests.support.chat import build_order_arguments


async def post_order(api, *items, key=None, **changes):
    headers = {"idempotency-key": key or str(uuid4())}
    return await api.post("/orders", json=build_order_arguments(*items, **changes), headers=headers)


def parse_problem(response):
    """Validate a problem+json response and return (status, code)."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]
