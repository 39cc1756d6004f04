"""Argon2id hashing on one dedicated thread, so that sign-ins use at most one core and never block the event loop."""

import asyncio
import os
import secrets
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText

MIN_LENGTH = 10
MAX_LENGTH = 200
_MIN_DISTINCT_CHARACTERS = 5
_KEYBOARD_SEQUENCES = ("01234567890123456789", "qwertyuiopasdfghjkl", "abcdefghijklmnopqrstuvwxyz", "йцукенгшщзхъ")
_UNAMBIGUOUS_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's parameters


def generate_password() -> str:
    """Generate 79 bits of entropy in characters that are safe to dictate."""
    return "-".join("".join(secrets.choice(_UNAMBIGUOUS_CHARACTERS) for _ in range(4)) for _ in range(4))


async def hash_new_password(password: str) -> str:
    normalized = password.strip().casefold()
    if not MIN_LENGTH <= len(normalized) <= MAX_LENGTH:
        message = LazyText("A password has {low} to {high} characters.", low=MIN_LENGTH, high=MAX_LENGTH)
        raise InvalidArgumentError(message, "password")
    if len(set(normalized)) < _MIN_DISTINCT_CHARACTERS or any(
        normalized in sequence or normalized in sequence[::-1] for sequence in _KEYBOARD_SEQUENCES
    ):
        raise InvalidArgumentError(
            LazyText("This password is too easy to guess. Try a few unrelated words."), "password"
        )
    return await asyncio.get_running_loop().run_in_executor(
        _get_executor(os.getpid()), _hasher.hash, _encode_password(password)
    )


async def verify_password(password: str, password_hash: str | None) -> bool:
    """Take the same time when `password_hash` is None, so that timing does not reveal whether a name exists."""
    return await asyncio.get_running_loop().run_in_executor(
        _get_executor(os.getpid()), _verify_hash, password, password_hash
    )


@cache
def _get_executor(_process_id: int) -> ThreadPoolExecutor:
    """Cached by process id, because a forked child inherits the executor but not its thread."""
    return ThreadPoolExecutor(1, "passwords")


def _verify_hash(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        _hasher.hash(_encode_password(password))
        return False
    try:
        return _hasher.verify(password_hash, _encode_password(password))
    except VerificationError, InvalidHashError:
        return False


def _encode_password(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password.strip()).encode(errors="replace")
