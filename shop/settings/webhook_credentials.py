"""A webhook's URL and signing secrets at rest. The URL is a credential too: its path or query often holds a token.

`webhooks.url` holds only the origin. A row with no `encrypted_url` is from schema 0004 and all in plaintext.
"""

from urllib.parse import urlsplit

from shop.core.encryption import CredentialCipher
from shop.db.connection import Connection, Row


class _StoredCredentials(Row):
    id: int
    url: str
    encrypted_url: str
    secret: str
    old_secret: str


def encrypt_webhook_columns(cipher: CredentialCipher, url: str, secret: str, old_secret: str = "") -> dict[str, str]:
    parts = urlsplit(url)
    return {
        "url": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
        "encrypted_url": cipher.encrypt(url),
        "secret": cipher.encrypt(secret),
        "old_secret": old_secret and cipher.encrypt(old_secret),
    }


async def encrypt_stored_webhooks(db: Connection, cipher: CredentialCipher) -> None:
    """Encrypt plaintext rows, and add a new NAQD_SECRET_KEY to encrypted ones. A concurrent change wins."""
    query = t"SELECT id, url, encrypted_url, secret, old_secret FROM webhooks"
    for row in await db.fetch_all(_StoredCredentials, query):
        if row.encrypted_url:
            encrypted_columns = ("encrypted_url", "secret", "old_secret")
            columns = {"url": row.url} | {name: cipher.reencrypt(getattr(row, name)) for name in encrypted_columns}
        else:
            columns = encrypt_webhook_columns(cipher, row.url, row.secret, row.old_secret)
        if (new := _StoredCredentials(row.id, **columns)) != row:
            await db.execute(
                t"""UPDATE webhooks SET url = {new.url}, encrypted_url = {new.encrypted_url}, secret = {new.secret},
                        old_secret = {new.old_secret}
                    WHERE id = {row.id} AND secret = {row.secret}"""
            )
