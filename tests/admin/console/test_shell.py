import re
from datetime import timedelta

import pytest

from admin.console.audit import section as audit
from admin.console.rendering import get_environment
from shop.core.errors import ServiceUnavailableError


def test_every_template_compiles():
    assert [get_environment().get_template(name) for name in get_environment().list_templates()]


async def test_a_static_file_is_immutable_only_under_its_content_hash(console):
    anonymous = await console(None)
    url = re.search(r'href="(/admin/static/[^"]+)"', (await anonymous.get("/admin")).text)[1]
    response = await anonymous.get(url)
    assert "immutable" in response.headers["cache-control"]
    assert response.headers["content-type"].startswith("text/css")
    assert (await anonymous.get("/admin/static/old/console.css")).headers["cache-control"] == "no-store"
    assert (await anonymous.get("/admin/static/old/app.py")).status_code == 404


@pytest.mark.parametrize(("error", "status"), [(ServiceUnavailableError(), 503), (RuntimeError("secret detail"), 500)])
async def test_an_error_page_does_not_leak_the_exception(console, monkeypatch, error, status):
    async def raise_error(_db):
        raise error

    monkeypatch.setattr(audit, "get_staff_names", raise_error)
    response = await (await console()).get("/admin/audit")
    assert response.status_code == status
    assert "Try again" in response.text
    assert "secret detail" not in response.text


async def test_the_404_page_uses_the_selected_language(console):
    owner = await console()
    await owner.post("/admin/preferences", data={"language": "ru", "theme": "dark", "next": "/admin/staff"})
    for path in ("/admin/nowhere", "/admin/staff/abc", "/admin/staff/999", "/admin/settings/sms"):
        response = await owner.get(path)
        assert response.status_code == 404
        assert '<html lang="ru" data-theme="dark">' in response.text


async def test_a_stale_worker_heartbeat_shows_a_warning(console, move_clock):
    operator = await console("operator")
    assert "worker is not running" not in (await operator.get("/admin/account")).text
    move_clock(timedelta(minutes=1))
    assert "worker is not running" in (await operator.get("/admin/account")).text


async def test_a_flash_message_is_rendered_once_and_survives_a_background_refresh(console):
    owner = await console()
    await owner.post("/admin/settings/shop", follow_redirects=False)
    responses = [await owner.get("/admin/staff", headers=headers) for headers in ({"x-background": "1"}, {}, {})]
    assert ["nothing new to save" in response.text for response in responses] == [False, True, False]


async def test_a_referer_that_is_a_form_action_redirects_to_its_parent_page(console):
    operator = await console("operator")
    await operator.post("/admin/customers/block", data={"phone": "901234567"})
    invalid_response = await operator.post("/admin/customers/block", data={"phone": "12"})
    assert invalid_response.status_code == 422
    response = await operator.post(
        "/admin/customers/unblock", data={"phone": "901234567"}, headers={"referer": str(invalid_response.url)}
    )
    assert (response.status_code, response.url.path) == (200, "/admin/customers")
    assert "may order again" in response.text
