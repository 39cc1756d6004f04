from litestar.params import FromPath

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.staff import members
from shop.staff.roles import GRANTS


@declare_page("/staff", "staff.manage")
async def list_staff(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return request.render("staff/list.html", members=await members.list_members(db))


@declare_page("/staff/new", "staff.manage")
async def show_new_member(request: ConsoleRequest) -> ConsoleResponse:
    return request.render("staff/new.html", role=request.query.get_choice("role", GRANTS, default="operator"))


@declare_action("/staff/new", "staff.manage")
async def add_member(request: ConsoleRequest) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        name, role = form.get_text("name", required=True), form.get_choice("role", GRANTS)
        async with request.context.pool.begin() as db:
            member, password = await members.add_member(db, request.actor, name, role)
        return _render_new_password(request, member.name, password)
    return request.render("staff/new.html", role=None)


@declare_page("/staff/{member_id:int}", "staff.manage")
async def show_member(request: ConsoleRequest, member_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return request.render("staff/member.html", member=await members.get_member(db, member_id))


@declare_action("/staff/{member_id:int}/role", "staff.manage")
async def change_role(request: ConsoleRequest, member_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await members.change_role(db, request.actor, member_id, request.form.get_choice("role", GRANTS))
    next_url = "/admin" if member_id == request.member.id else "/admin/staff"
    return request.redirect(next_url, LazyText("The role is changed."))


@declare_action("/staff/{member_id:int}/disable", "staff.manage")
async def disable_member(request: ConsoleRequest, member_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await members.disable_member(db, request.actor, member_id)
    return request.redirect("/admin/staff", LazyText("Disabled, and signed out on every device."))


@declare_action("/staff/{member_id:int}/enable", "staff.manage")
async def enable_member(request: ConsoleRequest, member_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await members.enable_member(db, request.actor, member_id)
    return request.redirect("/admin/staff", LazyText("They can sign in again."))


@declare_action("/staff/{member_id:int}/password", "staff.manage")
async def reset_password(request: ConsoleRequest, member_id: FromPath[int]) -> ConsoleResponse:
    if member_id == request.member.id:  # that would get round the current password and the second step
        raise InvalidArgumentError(LazyText("Change your own password on your account page."))
    async with request.context.pool.begin() as db:
        name = (await members.get_member(db, member_id)).name
        password = await members.reset_password(db, request.actor, member_id)
    return _render_new_password(request, name, password)


def _render_new_password(request: ConsoleRequest, name: str, password: str) -> ConsoleResponse:
    return request.render("staff/password.html", name=name, password=password)
