"""Encryption of the credentials for outside services, under keys that are never in the database or a backup."""

import logging
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from shop.core.config import Config
from shop.core.errors import AppError
from shop.core.private_files import create_private_directory, write_private_file
from shop.i18n import LazyText

MIN_KEY_LENGTH = 32  # a shorter key could be brute-forced against a backup
_PREFIX = "fernet:"

log = logging.getLogger(__name__)


class CredentialCipher:
    """A ciphertext holds one Fernet token per key, and any one key decrypts it.

    The keys are the key file, generated on first use, and NAQD_SECRET_KEY if it has `MIN_KEY_LENGTH`
    characters. The file is read on each use, so one that is copied in later needs no restart.
    """

    def __init__(self, config: Config) -> None:
        self._key_file = config.credentials_key_file
        self._environment_keys = _derive_keys(config.secret_key.encode(errors="surrogateescape"))

    def encrypt(self, plaintext: str) -> str:
        keys = [*self._environment_keys, self._ensure_file_key()]
        return _PREFIX + ".".join(key.encrypt(plaintext.encode()).decode() for key in keys)

    def decrypt(self, ciphertext: str) -> str | None:
        """Return None if no available key decrypts `ciphertext`."""
        return _decrypt_with(self._environment_keys, ciphertext) or self._decrypt_with_file(ciphertext)

    def reencrypt(self, ciphertext: str) -> str:
        """Return `ciphertext`, encrypted again if only the key file decrypts it and NAQD_SECRET_KEY is usable."""
        if not self._environment_keys or _decrypt_with(self._environment_keys, ciphertext):
            return ciphertext
        plaintext = self._decrypt_with_file(ciphertext)
        return self.encrypt(plaintext) if plaintext else ciphertext

    def _decrypt_with_file(self, ciphertext: str) -> str | None:
        try:
            return _decrypt_with(_derive_keys(self._key_file.read_bytes()), ciphertext)
        except FileNotFoundError:
            return None
        except OSError as error:
            log.warning("Cannot read the credentials key file: errno %d", error.errno)
            return None

    def _ensure_file_key(self) -> Fernet:
        try:
            if not self._key_file.exists():
                create_private_directory(self._key_file.parent)
                with write_private_file(self._key_file, overwrite=False) as file:
                    file.write(f"{secrets.token_urlsafe(32)}\n".encode())
            keys = _derive_keys(self._key_file.read_bytes())
        except OSError as error:
            message = LazyText(
                "Cannot use the key file {path} ({reason}).", path=str(self._key_file), reason=error.strerror
            )
            raise AppError("unavailable", message) from error
        if not keys:
            message = LazyText(
                "The key file {path} is damaged. Replace it with a copy, or delete it to generate a new key.",
                path=str(self._key_file),
            )
            raise AppError("unavailable", message)
        return keys[0]


def _derive_keys(material: bytes) -> list[Fernet]:
    """Return one key, or none if `material` is shorter than `MIN_KEY_LENGTH`."""
    if len(material := material.strip()) < MIN_KEY_LENGTH:
        return []
    key = HKDF(SHA256(), length=32, salt=None, info=b"naqd credentials").derive(material)
    return [Fernet(urlsafe_b64encode(key))]


def _decrypt_with(keys: Sequence[Fernet], ciphertext: str) -> str | None:
    for key in keys:
        for token in ciphertext.removeprefix(_PREFIX).split("."):
            with suppress(InvalidToken):
                return key.decrypt(token.encode()).decode()
    return None
