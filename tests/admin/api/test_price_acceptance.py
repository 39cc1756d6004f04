from tests.support.factories import get_stock
from tests.support.sql import query_value


async def test_a_suspicious_price_requires_accept_price_changes(api, db):
    body = {"variants": [{"sku": "watch", "price": 12, "stock": 3}]}
    for options in ({}, {"dry_run": True}, {"accept_price_changes": False}):
        response = await api.patch("/variants", json=body | options)
        assert (response.status_code, response.json()["field"]) == (422, "accept_price_changes")
    assert [error["sku"] for error in response.json()["facts"]["errors"]] == ["watch"]
    assert (await query_value(db, "SELECT price FROM variants"), await get_stock(db, "watch")) == (100_000, (10, 0))
    await api.patch("/variants", json=body | {"accept_price_changes": True})
    assert await query_value(db, "SELECT price FROM variants") == 12
    assert (await api.patch("/variants", json=body)).status_code == 200
