"""Changes to the settings, each with its audit event."""

from collections.abc import Mapping
from typing import Any

from shop.core.actor import Actor
from shop.core.encryption import CredentialCipher
from shop.db.connection import Transaction
from shop.events.record import build_event_statements
from shop.settings.credentials import SECRET_KEYS, encrypt_setting
from shop.settings.model import Settings
from shop.settings.store import apply_changes, build_setting_upsert, load_settings_with_unreadable, split_key


async def change_settings(
    db: Transaction, actor: Actor, changes: Mapping[str, object], cipher: CredentialCipher | None = None
) -> Settings:
    """`cipher` is required to change a secret setting. Without it, the result's secret settings are empty."""
    await db.execute(t"LOCK TABLE settings IN SHARE ROW EXCLUSIVE MODE")
    old, unreadable_keys = await load_settings_with_unreadable(db, cipher)
    new = apply_changes(old, changes)
    before = old.to_flat_dict()
    # An unreadable setting reads as empty, so clearing it is a change that no comparison shows.
    overwritten_keys = unreadable_keys & {split_key(path)[0] for path in changes}
    for key, value in new.to_flat_dict().items():
        if value == before[key] and key not in overwritten_keys:
            continue
        stored_value = value
        if key in SECRET_KEYS:
            if cipher is None:
                raise ValueError(f"cipher is required to change {key}")
            stored_value = encrypt_setting(cipher, str(value))
        is_plain = key not in SECRET_KEYS and not isinstance(value, dict | list)
        event_data: dict[str, Any] = {"was": before[key], "now": value} if is_plain else {}
        await db.execute_atomically(
            build_setting_upsert(key, stored_value),
            *build_event_statements("settings.changed", actor, key=key, **event_data),
        )
    if new.shop.terms_version != old.shop.terms_version:
        # An order stores only the terms' version, so this event preserves their text.
        terms = build_event_statements(
            "settings.terms_changed", actor, version=new.shop.terms_version, texts=new.shop.accepted_terms
        )
        await db.execute_atomically(*terms)
    return new
