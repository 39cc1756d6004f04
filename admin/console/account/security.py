"""A member's own password and TOTP settings."""

from markupsafe import Markup

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.core.errors import ConcurrentUpdateError
from shop.i18n import LazyText
from shop.staff import totp
from shop.staff.authentication import change_password, confirm_password
from shop.staff.members import get_member
from shop.staff.sessions import build_member_sessions_delete

_ACCOUNT_PATH = "/admin/account"


@declare_page("/account", "account.own")
async def show_account(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_account(request)


@declare_action("/account", "account.own")
async def save_password(request: ConsoleRequest) -> ConsoleResponse:
    with request.form.capture_errors():
        await _confirm_password(request)
        await change_password(
            request.context.pool, request.member, request.form.get_raw("password"), keep_token=request.token
        )
        return request.redirect(_ACCOUNT_PATH, LazyText("The password is changed. Your other devices are signed out."))
    return await _render_account(request)


@declare_page("/account/two-step", "account.own")
async def show_totp_setup(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_totp_setup(request, totp.generate_secret())


@declare_action("/account/two-step", "account.own")
async def toggle_totp(request: ConsoleRequest) -> ConsoleResponse:
    form = request.form
    secret = request.context.signer.verify("totp", form.get_raw("secret"))
    with form.capture_errors():
        await _confirm_password(request)
        async with request.context.pool.begin() as db:
            if form.get_flag("off"):
                await totp.disable_totp(db, request.member)
                return request.redirect(_ACCOUNT_PATH, LazyText("Two-step sign-in is off."))
            if secret is None:
                raise ConcurrentUpdateError
            await totp.enable_totp(db, request.member, secret, form.get_raw("code"))
            await db.execute_atomically(build_member_sessions_delete(request.member.id, except_token=request.token))
        return request.redirect(_ACCOUNT_PATH, LazyText("Two-step sign-in is on."))
    return await _render_totp_setup(request, secret or totp.generate_secret())


async def _confirm_password(request: ConsoleRequest) -> None:
    await confirm_password(request.context.pool, request.member, request.form.get_raw("current"), request.address_hash)


async def _is_totp_enabled(request: ConsoleRequest) -> bool:
    async with request.context.pool.acquire() as db:
        return bool((await get_member(db, request.member.id)).totp_secret)


async def _render_account(request: ConsoleRequest) -> ConsoleResponse:
    return request.render("account/account.html", has_two_step=await _is_totp_enabled(request))


async def _render_totp_setup(request: ConsoleRequest, secret: str) -> ConsoleResponse:
    import segno  # only this page needs it

    link = totp.build_provisioning_uri(secret, request.member.name, request.context.settings.shop.name[:40])
    return request.render(
        "account/two_step.html",
        has_two_step=await _is_totp_enabled(request),
        secret=secret,
        signed_secret=request.context.signer.sign("totp", secret),
        link=link,
        qr=Markup(segno.make(link).svg_inline(omitsize=True, light="#fff", svgclass="qr")),
    )
