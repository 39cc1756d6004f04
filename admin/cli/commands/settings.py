"""`naqd settings`: read and change settings."""

import json

import click

from admin.cli.context import run_with_context
from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.core.config import Config
from shop.settings.model import SETTING_METADATA, Settings
from shop.settings.store import split_key
from shop.settings.updates import change_settings


@click.group("settings")
def command() -> None:
    """Show or change the owner's settings."""


@command.command("get")
@click.argument("key", required=False)
@click.pass_obj
def show_settings(config: Config, key: str | None) -> None:
    """Print one setting's value, one section, or every setting."""

    async def read_settings(context: AppContext) -> dict[str, object]:
        unreadable = dict.fromkeys(context.unreadable_settings, "(cannot be decrypted; set it again)")
        return _mask_secrets(context.settings) | unreadable

    values = run_with_context(config, read_settings)
    section = {name: value for name, value in values.items() if not key or name.startswith(f"{key.lower()}.")}
    if key and not section:
        click.echo(_format_value(_get_nested_value(values, key)))
    for name, value in section.items():
        click.echo(f"{name} = {_format_value(value)}")


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@click.pass_obj
def set_setting(config: Config, key: str, value: str) -> None:
    """Change a setting. A running server follows within two seconds.

    \b
    naqd settings set delivery.fee 25000
    naqd settings set delivery.regions.UZ-QR.days 5-7
    naqd settings set calls.closed_weekdays sat,sun
    """
    setting, _ = split_key(key)

    async def save_setting(context: AppContext) -> Settings:
        is_structured = isinstance(context.settings.to_flat_dict()[setting], dict | list)
        async with context.pool.begin() as db:
            changes = {key: _parse_json_or_text(value) if is_structured else value}
            return await change_settings(db, SYSTEM, changes, context.cipher)

    click.echo(f"{setting} = {_format_value(_mask_secrets(run_with_context(config, save_setting))[setting])}")


def _parse_json_or_text(raw_value: str) -> object:
    try:
        return json.loads(raw_value) if raw_value.lstrip().startswith(("{", "[")) else raw_value
    except ValueError:
        return raw_value


def _mask_secrets(settings: Settings) -> dict[str, object]:
    return {
        key: "(set)" if value and SETTING_METADATA[key].secret else value
        for key, value in settings.to_flat_dict().items()
    }


def _get_nested_value(values: dict[str, object], path: str) -> object:
    key, nested_keys = split_key(path)
    value = values[key]
    for name in nested_keys:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _format_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
