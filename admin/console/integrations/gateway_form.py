"""The settings form that the SMS and Telegram pages share."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse
from admin.console.settings.inputs import Input, list_section_settings
from admin.console.settings.saving import get_form_fingerprint, save_edits
from shop.i18n import LANGUAGES
from shop.notifications.sms_templates import DEFAULT_TEMPLATES, get_sms_template
from shop.settings.model import SETTING_METADATA, Settings
from shop.settings.store import load_settings

SMS_TEMPLATE_KEYS = {f"sms.{kind}.{language}": (kind, language) for kind in DEFAULT_TEMPLATES for language in LANGUAGES}


async def render_gateway_form(request: ConsoleRequest, section: str, **values: Any) -> ConsoleResponse:
    await request.context.reload_settings()  # the cached settings may be stale
    return request.render(
        f"integrations/{section}.html",
        inputs=_build_inputs(request.context.settings, section, request.context.unreadable_settings),
        metadata=SETTING_METADATA,
        get_fingerprint=lambda field: get_form_fingerprint(field, request.form),
        **values,
    )


async def save_gateway_form(request: ConsoleRequest, section: str) -> None:
    async with request.context.pool.begin() as db:
        inputs = _build_inputs(await load_settings(db, request.context.cipher), section)
        await save_edits(db, request, list(inputs.values()))
    await request.context.reload_settings()


def _build_inputs(settings: Settings, section: str, unreadable_keys: Collection[str] = ()) -> dict[str, Input]:
    """Omit `api_url`: changing it would send the stored secret to another host."""
    templates = {path: get_sms_template(settings, *template_key) for path, template_key in SMS_TEMPLATE_KEYS.items()}
    return {
        field.path: replace(
            field, value=templates.get(field.path, field.value), is_unreadable=field.path in unreadable_keys
        )
        for setting in list_section_settings(settings, section)
        for field in setting.inputs
        if field.path != f"{section}.api_url"
    }
