from datetime import timedelta

import pyotp

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.staff.first_owner import get_setup_link
from shop.staff.members import add_member
from tests.support.console import extract_form_values


async def submit_form(client, path, **fields):
    form_page = await client.get(path)
    return await client.post(form_page.url, data=extract_form_values(form_page) | fields)


async def test_the_setup_link_creates_the_owner_and_then_expires(console, context):
    link, visitor = await get_setup_link(context), await console(None)
    assert (await visitor.get(f"{link}x")).status_code == 404
    response = await submit_form(visitor, link, name="Aziz", password="short")
    assert extract_form_values(response)["name"] == ["Aziz"]
    assert (await submit_form(visitor, link, name="Aziz", password="olma anor behi")).url.path == "/admin/setup"
    assert (await (await console(None)).get(link)).status_code == 404


async def test_sign_in_redirects_to_the_requested_page_with_a_new_cookie_valid_until_sign_out(console, db):
    _, password = await add_member(db, SYSTEM, "Aziz", "owner")
    browser = await console(None)
    await browser.get("/admin")
    cookie_before = browser.cookies["naqd_session"]
    response = await submit_form(browser, "/admin/audit?area=staff", name="aziz", password=password)
    assert response.url.raw_path == b"/admin/audit?area=staff"
    assert {"HttpOnly", "SameSite=lax"} <= set(response.history[0].headers["set-cookie"].split("; "))
    cookie = browser.cookies["naqd_session"]
    assert cookie != cookie_before

    await browser.post("/admin/sign-out", data=extract_form_values(response, "/admin/sign-out"))
    replayed = await browser.get("/admin/audit", headers={"cookie": f"naqd_session={cookie}"})
    assert replayed.url.path == "/admin/sign-in"


async def test_a_wrong_name_and_a_wrong_password_get_the_same_page(console, db):
    await add_member(db, SYSTEM, "Aziz", "owner")
    browser = await console(None)
    known, unknown = [await submit_form(browser, "/admin", name=name, password="x") for name in ("Aziz", "Aziy")]
    assert (known.status_code, known.text) == (unknown.status_code, unknown.text.replace("Aziy", "Aziz"))


async def test_changing_a_password_needs_the_old_one_and_signs_out_other_devices(console, db):
    member, password = await add_member(db, SYSTEM, "Aziz", "courier")
    client, other_client = await console(member), await console(member)
    assert (await submit_form(client, "/admin/account", current="x", password="olma anor behi")).status_code == 422
    changed = await submit_form(client, "/admin/account", current=password, password="olma anor behi")
    assert "The password is changed" in changed.text
    assert (await other_client.get("/admin/account")).url.path == "/admin/sign-in"


async def test_two_step_sign_in_is_turned_on_used_and_turned_off(console, db, move_clock):
    member, password = await add_member(db, SYSTEM, "Aziz", "operator")
    client, path = await console(member), "/admin/account/two-step"
    form = extract_form_values(await client.get(path)) | {"current": password}
    authenticator = pyotp.TOTP(form["secret"][0].partition(".")[0])
    invalid_code_response = await client.post(path, data=form | {"code": "12"})
    assert extract_form_values(invalid_code_response)["secret"] == form["secret"]
    await client.post(path, data=form | {"code": authenticator.at(clock.get_now())})

    move_clock(timedelta(minutes=2))
    other_client = await console(None)
    code_prompt = await submit_form(other_client, "/admin/account", name="Aziz", password=password)
    code_response = await other_client.post(
        code_prompt.url, data=extract_form_values(code_prompt) | {"code": authenticator.at(clock.get_now())}
    )
    assert (code_prompt.url.path, code_response.url.path) == ("/admin/sign-in", "/admin/account")
    assert "Two-step sign-in is off" in (await submit_form(other_client, path, current=password)).text
