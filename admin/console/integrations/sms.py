"""The SMS settings and log pages."""

from functools import partial

from admin.console.integrations.gateway_form import SMS_TEMPLATE_KEYS, render_gateway_form, save_gateway_form
from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import Banner
from admin.console.settings.saving import save_values
from shop.db.connection import Connection
from shop.i18n import LazyText
from shop.notifications import sms, sms_log
from shop.notifications.sms_templates import DEFAULT_TEMPLATES, preview_sms
from shop.settings.gateways import MAX_SMS_LENGTH
from shop.settings.model import SETTING_METADATA

PATH = "/admin/integrations/sms"
KIND_LABELS = {str(kind): SETTING_METADATA[f"sms.{kind}"].label for kind in DEFAULT_TEMPLATES} | {
    "test": LazyText("Test")
}


@declare_page("/integrations", "integrations.manage")
async def redirect_to_sms(request: ConsoleRequest) -> ConsoleResponse:
    return request.redirect(PATH)


@declare_page("/integrations/sms", "integrations.manage")
async def show_settings(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_settings(request)


@declare_action("/integrations/sms", "integrations.manage")
async def save_settings(request: ConsoleRequest) -> ConsoleResponse:
    with request.form.capture_errors():
        await save_gateway_form(request, "sms")
        if path := request.form.get_choice("approve", SMS_TEMPLATE_KEYS, default=None):
            await sms.submit_template_for_approval(request.context, *SMS_TEMPLATE_KEYS[path])
            return request.redirect(PATH, LazyText("Sent to Eskiz. Its moderators answer in your Eskiz account."))
        return request.redirect(PATH, LazyText("The settings are saved."))
    return await _render_settings(request)


@declare_action("/integrations/sms/preview", "integrations.manage")
async def preview_template(request: ConsoleRequest) -> ConsoleResponse:
    preview = preview_sms(request.context.settings, request.form.get_raw("template")[:MAX_SMS_LENGTH])
    return request.render("integrations/sms_preview.html", preview=preview)


@declare_action("/integrations/sms/test", "integrations.manage")
async def send_test_sms(request: ConsoleRequest) -> ConsoleResponse:
    with request.form.capture_errors():
        await sms.send_test_sms(request.context, request.form.get_text("phone", required=True))
        return request.redirect(f"{PATH}/log", LazyText("Eskiz has accepted the test."))
    return await _render_log(request)


@declare_action("/integrations/sms/disconnect", "integrations.manage")
async def disconnect_gateway(request: ConsoleRequest) -> ConsoleResponse:
    await save_values(request, {"sms.password": ""})
    return request.redirect(PATH, LazyText("Turned off"))


@declare_page("/integrations/sms/log", "integrations.manage")
async def list_messages(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_log(request)


async def build_sms_banner(db: Connection, request: ConsoleRequest) -> Banner | None:
    settings = request.context.settings
    if not (settings.sms.is_enabled and request.has_permission("integrations.manage")):
        return None
    if fault := await sms_log.get_account_fault(db):
        return Banner(sms_log.describe_account_fault(fault), "bad", PATH)
    if await sms_log.list_active_template_rejections(db, settings):
        return Banner(LazyText("Eskiz refuses some of your SMS."), link=PATH)
    return None


async def _render_settings(request: ConsoleRequest) -> ConsoleResponse:
    settings = request.context.settings
    async with request.context.pool.acquire() as db:
        rejections = await sms_log.list_active_template_rejections(db, settings)
    return await render_gateway_form(
        request,
        "sms",
        default_templates=DEFAULT_TEMPLATES,
        rejections=rejections,
        build_preview=partial(preview_sms, settings),
        max_length=MAX_SMS_LENGTH,
    )


async def _render_log(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        messages = await sms_log.list_messages(db, decode_cursor(request, int), PAGE_SIZE + 1)
        sent_count = await sms_log.get_daily_sms_quota(request.context.settings.sms).get_usage(db)
    return request.render(
        "integrations/sms_log.html",
        messages=paginate_rows(request, messages, lambda message: message.id),
        sent_count=sent_count,
        kind_labels=KIND_LABELS,
        state_labels=sms_log.STATE_LABELS,
    )


ROUTES = [
    redirect_to_sms,
    show_settings,
    save_settings,
    preview_template,
    send_test_sms,
    disconnect_gateway,
    list_messages,
]
