"""No backup holds a gateway's credential, and a restore without the key loses no message."""

import asyncio
import shutil
from datetime import timedelta
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from standardwebhooks import Webhook

from migrations.apply import migrate_database
from shop.context import open_context
from shop.db.pool import ConnectionPool
from shop.gateways.standard_webhooks import generate_webhook_secret
from shop.notifications.cleanup import prune_notifications
from shop.notifications.credentials import check_credentials
from shop.notifications.webhooks import add_webhook, decrypt_credentials, list_webhooks, rotate_secret
from shop.ops.backup.create import create_backup
from tests.migrations.test_stored_data import FIXTURE_PATH, STORED
from tests.support.console import extract_form_values
from tests.support.databases import clone_database
from tests.support.factories import add_product, configure_shop
from tests.support.fake_providers import Eskiz, Telegram
from tests.support.jobs import run_jobs
from tests.support.parcels import add_dispatched_order, create_courier, run_in_transaction
from tests.support.processes import run_naqd
from tests.support.sql import execute_sql, query_value

URL_TOKEN = "token-in-the-url"
LEGACY_URL = f"https://user:{URL_TOKEN}@crm.example/hook/{URL_TOKEN}"
LEGACY_SECRETS = [generate_webhook_secret(), generate_webhook_secret()]


def find_in_backup(file, secrets):
    with ZipFile(file) as archive:
        content = file.read_bytes() + b"".join(map(archive.read, archive.namelist()))
    return [secret for secret in secrets if secret.removeprefix("whsec_").encode() in content]


@pytest.fixture
async def gateways(context, eskiz, telegram, receiver):
    await configure_shop(context, **eskiz.settings, **telegram.settings, sms__kinds=["on_its_way"])
    await add_product(context)
    url = f"{receiver.url}/hook?key={URL_TOKEN}"
    webhook, old_secret = await run_in_transaction(context, add_webhook, context.cipher, url, ["order.dispatched"])
    secret = await run_in_transaction(context, rotate_secret, context.cipher, webhook)
    return SimpleNamespace(
        url=url,
        secret=secret,
        webhook_path=f"/admin/integrations/webhooks/{webhook.id}",
        secrets=[Eskiz.PASSWORD, Telegram.TOKEN, URL_TOKEN, old_secret, secret],
        eskiz=eskiz,
        receiver=receiver,
        count_messages=lambda: (len(eskiz.sent), len(telegram.sent), len(receiver.received)),
    )


@pytest.fixture
def run_worker_jobs(context, move_clock):
    async def run_worker_jobs():
        await run_jobs(context)
        move_clock(timedelta(minutes=20))
        await prune_notifications(context)
        await run_jobs(context)

    return run_worker_jobs


async def dispatch_order(context, courier_name="Bekzod"):
    """Cause one SMS, one Telegram alert and one webhook delivery."""
    order_id = await add_dispatched_order(context, await create_courier(context, courier_name))
    async with context.pool.acquire() as db:
        await execute_sql(db, "UPDATE events SET actor_kind = 'staff' WHERE order_id = $1", order_id)


async def remove_key(context, app=None):
    key = context.config.credentials_key_file.read_text()
    context.config.credentials_key_file.unlink()
    await context.reload_settings()
    if app:
        await app.state.context.reload_settings()
    return key


async def test_a_backup_holds_no_credential_and_no_key(context, gateways, run_worker_jobs, tmp_path):
    await dispatch_order(context)
    await run_worker_jobs()
    await dispatch_order(context, "Jasur")  # its jobs stay in the outbox
    await create_backup(context.config, tmp_path / "shop.zip")

    assert gateways.count_messages() == (1, 1, 1)
    key = context.config.credentials_key_file.read_text().strip()
    secrets = [*gateways.secrets, *gateways.eskiz.tokens, key]
    assert find_in_backup(tmp_path / "shop.zip", [Eskiz.EMAIL, *secrets]) == [Eskiz.EMAIL]


@pytest.mark.parametrize("has_key", [True, False])
async def test_restore_keeps_credentials_with_the_key_and_names_them_without(
    context, gateways, empty_config, tmp_path, has_key
):
    await create_backup(context.config, tmp_path / "shop.zip")
    target = empty_config.model_copy(update={"data_dir": context.config.data_dir}) if has_key else empty_config

    exit_code, _, errors = await run_naqd(target, "restore", tmp_path / "shop.zip")

    assert exit_code == 0, errors
    expected = f"Cannot decrypt: sms.password, telegram.token, the webhook to {gateways.receiver.url}."
    assert errors == "" if has_key else errors.startswith(expected)
    async with open_context(target) as restored:
        lost_settings = {} if has_key else {"sms.password": "", "telegram.token": ""}
        assert restored.settings.to_flat_dict() == context.settings.to_flat_dict() | lost_settings


async def test_messages_wait_without_the_key_and_are_sent_when_it_returns(context, db, gateways, run_worker_jobs):
    key = await remove_key(context)
    await configure_shop(context, sms__per_day=50)  # must not overwrite the unreadable password
    await dispatch_order(context)
    await run_worker_jobs()
    assert gateways.count_messages() == (0, 0, 0)
    assert await query_value(db, "SELECT array_agg(attempts) FROM outbox") == [0, 0, 0]

    context.config.credentials_key_file.write_text(key)
    await run_worker_jobs()
    assert gateways.count_messages() == (1, 1, 1)


async def test_the_console_asks_for_each_credential_again(context, app, gateways, console, run_worker_jobs):
    owner = await console("owner")
    await remove_key(context, app)
    await dispatch_order(context)
    await run_worker_jobs()

    for key, label, value in [
        ("sms.password", "Eskiz API password", Eskiz.PASSWORD),
        ("telegram.token", "Bot token", Telegram.TOKEN),
    ]:
        assert f"Enter “{label}” again" in (await owner.get("/admin")).text
        path = f"/admin/integrations/{key.partition('.')[0]}"
        await owner.post(path, data=extract_form_values(await owner.get(path), path) | {key: value})
    assert "Enter the address of the webhook" in (await owner.get("/admin")).text
    for action in ("test", "secret"):
        assert "address again first" in (await owner.post(f"{gateways.webhook_path}/{action}")).text

    async def submit_secret(secret):
        form = {"url": gateways.url, "secret": secret}
        return (await owner.post(f"{gateways.webhook_path}/credentials", data=form)).text

    assert "Paste the whole signing secret" in await submit_secret("whsec_обрезан")
    assert "cannot be decrypted" not in await submit_secret(gateways.secret)
    assert "Someone else changed this" in await submit_secret("")

    await run_worker_jobs()
    assert gateways.count_messages() == (1, 1, 1)
    assert Webhook(gateways.secret).verify(*gateways.receiver.received[0])


async def test_an_unreadable_credential_can_be_disconnected(context, app, gateways, console):
    owner = await console("owner")
    await remove_key(context, app)

    assert "/sms/disconnect" in (await owner.get("/admin/integrations/sms")).text
    await owner.post("/admin/integrations/sms/disconnect")
    assert app.state.context.unreadable_settings == {"telegram.token"}


async def test_the_console_reports_a_worker_that_lacks_the_key(context, gateways, console, tmp_path):
    owner = await console("owner")
    async with open_context(context.config.model_copy(update={"data_dir": tmp_path / "other-host"})) as worker_context:
        await check_credentials(worker_context)
        assert "The worker cannot decrypt" in (await owner.get("/admin")).text

        worker_context.config.data_dir.mkdir()
        shutil.copy(context.config.credentials_key_file, worker_context.config.data_dir)
        await check_credentials(worker_context)
        assert "The worker cannot decrypt" not in (await owner.get("/admin")).text


async def test_plaintext_in_a_schema_0004_database_is_encrypted(servers, tmp_path):
    async with clone_database(servers, "template0") as url:
        await asyncio.to_thread(migrate_database, url, "0004")
        async with ConnectionPool.open(url) as pool, pool.acquire() as db:
            sql = "INSERT INTO settings VALUES ('sms.password', $1), ('telegram.token', $2)"
            await execute_sql(db, sql, Eskiz.PASSWORD, Telegram.TOKEN)
            await execute_sql(
                db,
                """INSERT INTO webhooks (url, types, secret, old_secret, secret_at)
                   VALUES ($1, '[]', $2, $3, '2100-01-01')""",
                *(LEGACY_URL, *LEGACY_SECRETS),
            )
        await asyncio.to_thread(migrate_database, url)

        upgraded = servers.model_copy(update={"database_url": url, "data_dir": tmp_path})
        await create_backup(upgraded, tmp_path / "new.zip")

        secrets = [Eskiz.PASSWORD, Telegram.TOKEN, URL_TOKEN, *LEGACY_SECRETS]
        assert find_in_backup(tmp_path / "new.zip", secrets) == []
        async with open_context(upgraded) as context, context.pool.acquire() as db:
            assert (context.settings.sms.password, context.settings.telegram.token) == (
                Eskiz.PASSWORD,
                Telegram.TOKEN,
            )
            (webhook,) = await list_webhooks(db)
            credentials = decrypt_credentials(context.cipher, webhook)
            assert (credentials.url, credentials.signing_secrets) == (LEGACY_URL, LEGACY_SECRETS)


async def test_plaintext_in_a_schema_0004_backup_is_encrypted_on_restore(empty_config, tmp_path):
    secrets = [Eskiz.PASSWORD, Telegram.TOKEN, STORED["webhook_secret"]]
    assert find_in_backup(FIXTURE_PATH, secrets) == secrets

    exit_code, _, errors = await run_naqd(empty_config, "restore", FIXTURE_PATH)

    assert (exit_code, errors) == (0, "")
    async with ConnectionPool.open(empty_config.database_url) as pool, pool.acquire() as db:
        assert await query_value(db, "SELECT value ? 'ciphertext' FROM settings WHERE key = 'sms.password'")
    assert {path.stat().st_mode & 0o077 for path in [empty_config.data_dir, *empty_config.data_dir.rglob("*")]} == {0}
    await create_backup(empty_config, tmp_path / "new.zip")
    assert find_in_backup(tmp_path / "new.zip", secrets) == []
