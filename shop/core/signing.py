"""Stateless tokens: an HMAC proves that this shop issued a value for one purpose."""

import hmac

_SIGNATURE_BYTES = 16


class Signer:
    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def sign(self, purpose: str, value: str) -> str:
        digest = hmac.digest(self._key, f"{purpose}:{value}".encode(), "sha256")
        # Hex, not base64url: Markdown autolinks drop a trailing underscore.
        return f"{value}.{digest[:_SIGNATURE_BYTES].hex()}"

    def verify(self, purpose: str, signed: str) -> str | None:
        """Return the value if `signed` is exactly the output of `sign`, else None."""
        value = signed.rpartition(".")[0]
        return value if signed.isascii() and hmac.compare_digest(self.sign(purpose, value), signed) else None
