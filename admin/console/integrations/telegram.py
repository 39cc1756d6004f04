"""The Telegram settings page."""

from contextlib import suppress

import msgspec

from admin.console.integrations.gateway_form import render_gateway_form, save_gateway_form
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.settings.saving import save_values
from shop.i18n import LazyText
from shop.notifications import alerts
from shop.settings.gateways import AlertKind

PATH = "/admin/integrations/telegram"
_ALERT_LABELS: dict[AlertKind, LazyText] = {
    "orders": LazyText("New AI orders"),
    "calls": LazyText("Calls that wait too long"),
    "caps": LazyText("Limits that are nearly or fully used"),
    "stock": LazyText("Low stock"),
    "jobs": LazyText("Jobs that keep failing"),
    "summary": LazyText("A summary of the day"),
}


@declare_page("/integrations/telegram", "integrations.manage")
async def show_settings(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_settings(request)


@declare_action("/integrations/telegram", "integrations.manage")
async def save_settings(request: ConsoleRequest) -> ConsoleResponse:
    """Every button saves the form first, so that its action uses the submitted values."""
    with request.form.capture_errors():
        await save_gateway_form(request, "telegram")
        action = request.form.get_raw("then")
        if action == "find":
            return await _render_settings(request, await _find_chats(request))
        if chat_id := request.form.get_raw("chat"):
            await save_values(request, {"telegram.chat_id": chat_id})
        async with request.context.pool.begin() as db:
            await alerts.ensure_send_job(db, skip_backoff=True)
        if action == "test":
            await alerts.send_test_alert(request.context)
            return request.redirect(PATH, LazyText("The test was delivered."))
        return request.redirect(PATH, LazyText("The settings are saved."))
    return await _render_settings(request)


@declare_action("/integrations/telegram/disconnect", "integrations.manage")
async def disconnect_gateway(request: ConsoleRequest) -> ConsoleResponse:
    await save_values(request, {"telegram.token": ""})
    return request.redirect(PATH, LazyText("Turned off"))


async def _find_chats(request: ConsoleRequest) -> dict[int, str]:
    """Keep the chats already on the page, since Telegram deletes the updates that a search pages past."""
    chats = await alerts.list_bot_chats(request.context)
    if not request.form.get_raw("telegram.token"):  # a new token may belong to another bot
        with suppress(msgspec.DecodeError):
            for chat_id, title in msgspec.json.decode(request.form.get_raw("found_chats"), type=list[tuple[int, str]]):
                chats.setdefault(chat_id, title)
    return chats


async def _render_settings(request: ConsoleRequest, chats: dict[int, str] | None = None) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        last_error = await alerts.get_last_send_error(db)
    return await render_gateway_form(
        request, "telegram", alert_labels=_ALERT_LABELS, chats=chats, last_error=last_error
    )


ROUTES = [show_settings, save_settings, disconnect_gateway]
