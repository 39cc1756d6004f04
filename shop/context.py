"""The per-process application context: configuration, pools, keys and cached settings."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from shop.core.config import Config
from shop.core.encryption import CredentialCipher
from shop.core.signing import Signer
from shop.db.change_feed import ChangeFeed
from shop.db.connection import Connection
from shop.db.group_commit import GroupCommit
from shop.db.pool import ConnectionPool
from shop.settings.credentials import encrypt_stored_settings
from shop.settings.model import Settings
from shop.settings.store import ensure_secret, load_settings_with_unreadable
from shop.settings.webhook_credentials import encrypt_stored_webhooks


@dataclass
class AppContext:
    config: Config
    pool: ConnectionPool
    priority_pool: ConnectionPool  # for shopper requests and the outbox, so reports and imports cannot starve them
    group_commit: GroupCommit
    change_feed: ChangeFeed  # run by long-lived processes to keep `settings` current
    signer: Signer
    cipher: CredentialCipher
    settings: Settings
    unreadable_settings: frozenset[str]  # keys of the secret settings that `cipher` cannot decrypt
    _reload_lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # prevents an older read from finishing last

    def build_url(self, path: str) -> str:
        return self.config.public_url + path

    async def reload_settings(self, _changed: set[str] | None = None) -> None:
        async with self._reload_lock, self.pool.acquire() as db:
            self.signer = await _load_signer(self.config, db)  # a restore replaces the stored key
            stored, self.unreadable_settings = await load_settings_with_unreadable(db, self.cipher)
            # Caches compare this object by identity, so it is replaced only on a real change.
            if stored.to_flat_dict() != self.settings.to_flat_dict():
                self.settings = stored


@asynccontextmanager
async def open_context(
    config: Config, *, statement_timeout: float | None = None, priority_statement_timeout: float | None = None
) -> AsyncIterator[AppContext]:
    open_pool = partial(ConnectionPool.open, config.database_url)
    async with (
        open_pool(statement_timeout=statement_timeout) as pool,
        open_pool(
            statement_timeout=priority_statement_timeout or statement_timeout, force_index_plans=True
        ) as priority_pool,
    ):
        cipher = CredentialCipher(config)
        async with pool.acquire() as db:
            await encrypt_stored_credentials(db, cipher)
            signer = await _load_signer(config, db)
            settings, unreadable_settings = await load_settings_with_unreadable(db, cipher)
        group_commit, change_feed = GroupCommit(priority_pool), ChangeFeed(config.database_url)
        context = AppContext(
            config, pool, priority_pool, group_commit, change_feed, signer, cipher, settings, unreadable_settings
        )
        change_feed.subscribe("settings", context.reload_settings)
        yield context


async def encrypt_stored_credentials(db: Connection, cipher: CredentialCipher) -> None:
    """Not a migration, because the host that migrates may not be one that keeps the key file."""
    await encrypt_stored_settings(db, cipher)
    await encrypt_stored_webhooks(db, cipher)


async def _load_signer(config: Config, db: Connection) -> Signer:
    """NAQD_SECRET_KEY is concatenated with the generated key, so a short one cannot weaken signatures."""
    return Signer(config.secret_key + await ensure_secret(db, "secret_key"))
