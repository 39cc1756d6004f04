from litestar.params import FromPath

from admin.console.guard import load_navigation_state
from admin.console.request import CONSOLE_PATH, ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.staff.authentication import sign_in
from shop.staff.first_owner import add_first_owner, check_setup_link, has_owner
from shop.staff.sessions import build_session_delete, start_session


@declare_page("/sign-in", "public")
async def show_sign_in(request: ConsoleRequest) -> ConsoleResponse:
    if request.current_member:
        return request.redirect(await _get_next_url(request))
    async with request.context.pool.acquire() as db:
        return request.render("account/sign_in.html", is_new=not await has_owner(db))


@declare_action("/sign-in", "public")
async def submit_sign_in(request: ConsoleRequest) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        credentials = form.get_text("name", required=True), form.get_raw("password"), form.get_raw("code")
        request.current_member, token = await sign_in(request.context.pool, *credentials, request.address_hash)
        request.set_session_token(token)
        return request.redirect(await _get_next_url(request))
    return request.render("account/sign_in.html", is_new=False)


@declare_action("/sign-out", "account.own")
async def sign_out(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        await db.execute_atomically(build_session_delete(request.token))
    request.set_session_token("")
    return request.redirect("/admin/sign-in")


@declare_page("/welcome/{secret:str}", "public")
async def show_owner_setup(request: ConsoleRequest, secret: FromPath[str]) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        await check_setup_link(db, request.context, secret)
    return request.render("account/welcome.html")


@declare_action("/welcome/{secret:str}", "public")
async def submit_owner_setup(request: ConsoleRequest, secret: FromPath[str]) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        async with request.context.pool.begin() as db:
            owner = await add_first_owner(db, request.context, secret, form.get_text("name"), form.get_raw("password"))
            token = await start_session(db, owner.id)
        request.set_session_token(token)
        return request.redirect("/admin/setup")
    return request.render("account/welcome.html")


async def _get_next_url(request: ConsoleRequest) -> str:
    next_url = request.sanitize_console_url(request.query.get_raw("next"))
    if next_url != CONSOLE_PATH:
        return next_url
    async with request.context.pool.acquire() as db:
        await load_navigation_state(db, request)  # a shop that is not set up yet opens on its checklist
    return request.landing_path
