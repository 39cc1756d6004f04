import re

from shop.staff.authentication import sign_in


def extract_password(page):
    return re.findall(r"<code>(.*?)</code>", page.text)[-1]


async def test_a_new_member_signs_in_with_the_generated_password_and_their_name_is_escaped(console, context):
    owner, name = await console(), "<b>Malika</b>"
    response = await owner.post("/admin/staff/new", data={"name": name, "role": "dispatcher"})
    member, _ = await sign_in(context.pool, name, extract_password(response), "", "203.0.113.1")
    assert member.role == "dispatcher"
    for path in ("/admin/staff", f"/admin/staff/{member.id}", "/admin/audit"):
        assert "&lt;b&gt;Malika" in (page := (await owner.get(path)).text)
        assert name not in page


async def test_a_role_change_applies_to_the_next_request(console):
    owner, other = await console(), await console()
    await owner.post(f"/admin/staff/{other.member.id}/role", data={"role": "operator"})
    assert (await other.get("/admin/staff")).status_code == 403


async def test_disabling_or_resetting_a_password_revokes_sessions_permanently(console):
    owner = await console()
    for steps in (("disable", "enable"), ("password",)):
        operator = await console("operator")
        for step in steps:
            await owner.post(f"/admin/staff/{operator.member.id}/{step}")
            assert (await operator.get("/admin/account")).url.path == "/admin/sign-in"


async def test_the_last_owner_cannot_be_demoted_or_disabled(console):
    owner = await console()
    page = f"/admin/staff/{owner.member.id}"
    for step in ("role", "disable"):
        response = await owner.post(f"{page}/{step}", data={"role": "courier"}, headers={"referer": page})
        assert response.url.path == page
        assert "The shop needs an owner" in response.text
    assert (await owner.post(f"{page}/password")).status_code == 422
