"""Secret settings at rest. A stored value is "", {"ciphertext": …}, or plaintext from schema 0004."""

from typing import Any

from shop.core.encryption import CredentialCipher
from shop.db.connection import Connection
from shop.settings.model import SETTING_METADATA

SECRET_KEYS = frozenset(key for key, metadata in SETTING_METADATA.items() if metadata.secret)


def encrypt_setting(cipher: CredentialCipher, plaintext: str) -> object:
    return {"ciphertext": cipher.encrypt(plaintext)} if plaintext else ""


def decrypt_setting(cipher: CredentialCipher | None, stored_value: Any) -> str | None:
    """Return None if `stored_value` is encrypted and `cipher` has no key for it."""
    if isinstance(stored_value, str):
        return stored_value
    return cipher.decrypt(stored_value["ciphertext"]) if cipher else None


async def encrypt_stored_settings(db: Connection, cipher: CredentialCipher) -> None:
    """Encrypt plaintext values, and add a new NAQD_SECRET_KEY to encrypted ones. A concurrent change wins."""
    for key, stored_value in (await read_stored_values(db)).items():
        if key not in SECRET_KEYS:
            continue
        if isinstance(stored_value, str):
            value = encrypt_setting(cipher, stored_value)
        else:
            value = {"ciphertext": cipher.reencrypt(stored_value["ciphertext"])}
        if value != stored_value:
            await db.execute(t"UPDATE settings SET value = {value} WHERE key = {key} AND value = {stored_value}")


async def read_stored_values(db: Connection) -> dict[str, Any]:
    return await db.fetch_dict(str, object, t"SELECT key, value FROM settings")
