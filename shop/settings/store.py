"""Loading and validation of the stored settings."""

import secrets
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from shop.core.encryption import CredentialCipher
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Connection
from shop.db.statements import Statement
from shop.geo.regions import parse_region
from shop.i18n import LazyText
from shop.settings.credentials import SECRET_KEYS, decrypt_setting, read_stored_values
from shop.settings.model import SETTING_METADATA, Settings
from shop.settings.validation_messages import describe_validation_error


async def load_settings(db: Connection, cipher: CredentialCipher | None = None) -> Settings:
    """Without `cipher`, the encrypted settings are empty."""
    settings, _ = await load_settings_with_unreadable(db, cipher)
    return settings


async def load_settings_with_unreadable(
    db: Connection, cipher: CredentialCipher | None
) -> tuple[Settings, frozenset[str]]:
    """Also return the keys of the secret settings that `cipher` cannot decrypt. Those settings are empty."""
    values = {key: value for key, value in (await read_stored_values(db)).items() if key in SETTING_METADATA}
    plaintexts = {key: decrypt_setting(cipher, values[key]) for key in SECRET_KEYS & values.keys()}
    settings = _build_settings(values | {key: plaintext or "" for key, plaintext in plaintexts.items()})
    return settings, frozenset(key for key, plaintext in plaintexts.items() if plaintext is None)


def apply_changes(settings: Settings, changes: Mapping[str, object]) -> Settings:
    """Return validated settings with `changes` applied. A key may be a nested path: `delivery.regions.UZ-QR.fee`."""
    values = settings.to_flat_dict()
    for path, value in changes.items():
        key, inner = split_key(path)
        values[key] = _replace_nested(values[key], inner, value)
    return _build_settings(values)


def build_setting_upsert(key: str, value: object) -> Statement:
    return Statement(
        t"INSERT INTO settings (key, value) VALUES ({key}, {value}) ON CONFLICT (key) DO UPDATE SET value = {value}"
    )


def split_key(path: str) -> tuple[str, list[str]]:
    """Split `path` into a known setting's key and the nested path inside its value."""
    parts = path.strip().split(".")
    key = ".".join(parts[:2]).lower()
    if key not in SETTING_METADATA:
        nearest = get_close_matches(key, SETTING_METADATA, 1, 0)[0]
        raise InvalidArgumentError(
            LazyText("There is no setting {key}. The nearest is {nearest}.", key=path, nearest=nearest)
        )
    inner = parts[2:]
    if key == "delivery.regions" and inner:
        inner[0] = parse_region(inner[0])
    return key, inner


async def ensure_secret(db: Connection, name: str) -> str:
    """Return the shop-wide secret `name`, generating it on first use."""
    new_secret = secrets.token_urlsafe(32)
    await db.execute(t"INSERT INTO shop_secrets (name, value) VALUES ({name}, {new_secret}) ON CONFLICT DO NOTHING")
    return await db.fetch_value(str, t"SELECT value FROM shop_secrets WHERE name = {name}")


def _replace_nested(current: object, path: list[str], value: object) -> object:
    if not path:
        return value
    inner = current if isinstance(current, dict) else {}
    return {**inner, path[0]: _replace_nested(inner.get(path[0]), path[1:], value)}


def _build_settings(values: Mapping[str, object]) -> Settings:
    sections: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        section, field = key.split(".")
        sections.setdefault(section, {})[field] = value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        details = error.errors()[0]
        path = [str(part) for part in details["loc"]]
        raise InvalidArgumentError(
            LazyText("{key}: {reason}.", key=".".join(path), reason=describe_validation_error(details)),
            ".".join(path[:2]),
        ) from None
