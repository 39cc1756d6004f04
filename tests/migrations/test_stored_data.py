"""A shop made by commit 427534a (see make_fixture.py) keeps working after an upgrade and after a restore."""

import asyncio
import json
import shutil
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from zipfile import ZipFile

import asyncpg
import pytest
from PIL import Image
from standardwebhooks import Webhook
from starlette.responses import Response

from migrations.apply import migrate_database
from shop.ops.consistency import run_consistency_checks
from tests.support.databases import clone_database
from tests.support.factories import get_stock
from tests.support.fake_providers import Eskiz, Provider, Receiver, Telegram
from tests.support.jobs import run_jobs
from tests.support.processes import run_naqd
from tests.support.sql import execute_sql, query_rows, query_value

FIXTURE_PATH = Path(__file__).with_name("fixtures") / "schema-0004.zip"
STORED = json.loads(FIXTURE_PATH.with_suffix(".json").read_text())


async def load_at_original_schema(config):
    """Recreates the old release's database and data directory, without the present restore code."""
    with ZipFile(FIXTURE_PATH) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        archive.extractall(config.data_dir, [name for name in archive.namelist() if name.startswith("media/")])
        await asyncio.to_thread(migrate_database, config.database_url, manifest["revision"])
        connection = await asyncpg.connect(config.database_url)
        await connection.execute("SET session_replication_role = replica")  # no triggers or foreign keys
        for table, layout in manifest["tables"].items():
            await connection.execute(f'DELETE FROM "{table}"')
            source = BytesIO(archive.read(f"tables/{table}.tsv"))
            await connection.copy_to_table(table, columns=layout["columns"], source=source)
        await connection.executemany("SELECT setval($1::text::regclass, $2)", manifest["sequences"].items())
        assert await connection.fetchval("SELECT version_num FROM alembic_version") == "0004"
        await connection.close()


@pytest.fixture(scope="module", params=["migrate", "restore"])
async def upgraded_config(request, servers, tmp_path_factory):
    async with clone_database(servers, "template0") as database_url:
        data_directory = tmp_path_factory.mktemp("upgraded")
        config = servers.model_copy(update={"data_dir": data_directory, "database_url": database_url})
        if request.param == "migrate":
            await load_at_original_schema(config)
            exit_code, _, errors = await run_naqd(config, "migrate")
        else:
            exit_code, _, errors = await run_naqd(config, "restore", FIXTURE_PATH)
        assert exit_code == 0, errors
        yield config


@pytest.fixture
def migrated_database(upgraded_config):
    return urlsplit(upgraded_config.database_url).path.lstrip("/")


@pytest.fixture
def config(config, upgraded_config, move_clock):
    shutil.copytree(upgraded_config.data_dir, config.data_dir, dirs_exist_ok=True)
    move_clock(datetime.fromisoformat(STORED["made_at"]))
    return config.model_copy(update={"webhook_networks": config.trusted_proxies})


@pytest.fixture
def http(chat):
    return chat.http


class ImageHost(Provider):
    async def handle_request(self, request):
        image = BytesIO()
        Image.new("RGB", (64, 64), "gold").save(image, "PNG")
        return Response(image.getvalue(), media_type="image/png")


@pytest.fixture
async def mock_gateways(context, db, monkeypatch):
    """Replaces only the stored addresses, so that the stored credentials are what the mocks receive."""
    monkeypatch.setattr("shop.http.download.is_public_address", lambda address: address == "127.0.0.1")
    async with (
        Eskiz().serve() as eskiz,
        Telegram().serve() as telegram,
        Receiver().serve() as receiver,
        ImageHost().serve() as image_host,
    ):
        for key, url in {"sms.api_url": f"{eskiz.url}/api", "telegram.api_url": telegram.url}.items():
            await execute_sql(db, "UPDATE settings SET value = to_jsonb($2::text) WHERE key = $1", key, url)
        await execute_sql(db, "UPDATE webhooks SET encrypted_url = $1", context.cipher.encrypt(receiver.url))
        await execute_sql(db, "UPDATE product_media SET source_url = $1 WHERE key IS NULL", image_host.url)
        await context.reload_settings()
        yield SimpleNamespace(eskiz=eskiz, telegram=telegram, receiver=receiver)


async def get_order(http, order_id):
    response = await http.get(f"/api/v1/orders/{order_id}", headers=STORED["api_headers"])
    return response.raise_for_status().json()


async def test_orders_stock_settings_and_media_are_intact(context, db, chat, http):
    statuses = dict(await query_rows(db, "SELECT status, count(*) FROM orders GROUP BY status"))
    assert statuses == {
        "received": 4,
        "confirmed": 2,
        "with_courier": 2,
        "delivered": 1,
        "returned": 1,
        "cancelled": 1,
    }
    assert await run_consistency_checks(context.pool) == []
    assert "Eski doʻkon" in (await chat.call("store_info")).text
    product = await chat.call("get_product", product_id="watch")
    assert (await http.get(product["images"][0])).status_code == 200
    assert (await chat.call("get_order_status", order_id=STORED["test_order_id"], phone_last4="0001"))["test"]

    assert await get_stock(db, "watch") == (16, 7)
    cancellation = await http.post(
        f"/api/v1/orders/{STORED['api_order_id']}/status",
        headers=STORED["api_headers"],
        json={"status": "cancelled", "reason": "other"},
    )
    assert cancellation.status_code == 200, cancellation.text
    assert await get_stock(db, "watch") == (16, 5)


async def test_checkouts_links_and_idempotency_keys_still_work(chat, http):
    order = await chat.call("place_order", **STORED["app_checkout"], customer_confirmed=True)
    assert (order["status"], order["total_to_pay"]) == ("received", 280_000)

    assert (await http.post(STORED["confirm_path"])).status_code == 303
    assert (await chat.call("get_order_status", checkout_id=STORED["link_checkout_id"]))["status"] == "received"

    tracking_page = (await http.get(STORED["tracking_path"])).raise_for_status()
    assert STORED["api_order_id"] in tracking_page.text.replace(" ", "").replace("\N{NO-BREAK SPACE}", "")

    retry = (await http.post("/api/v1/orders", **STORED["api_request"])).raise_for_status()
    assert (retry.json()["order_id"], retry.headers["idempotent-replayed"]) == (
        STORED["api_order_id"],
        "true",
    )


async def test_the_last_call_can_be_undone(context, http):
    target_id, source_id = STORED["merged_order_ids"]
    await http.post(f"/admin/calls/{target_id}/undo", headers=STORED["operator_headers"])

    orders = [await get_order(http, order_id) for order_id in (target_id, source_id)]
    assert [(order["status"], order["total_to_pay"]) for order in orders] == [
        ("received", 280_000),
        ("received", 120_000),
    ]
    assert await run_consistency_checks(context.pool) == []


@pytest.mark.usefixtures("mock_gateways")
async def test_uploaded_imports_can_be_applied(context, chat, http):
    await run_jobs(context)
    for sku, key in {"belt": "previewed_upload_id", "scarf": "pending_upload_id"}.items():
        path = f"/admin/import/{STORED[key]}"
        assert sku in (await http.get(path, headers=STORED["owner_headers"])).raise_for_status().text
        await http.post(path, headers=STORED["owner_headers"], data={"do": "apply"})
        await run_jobs(context)
        product = (await http.get(f"/api/v1/products/{sku}", headers=STORED["api_headers"])).raise_for_status()
        assert product.json()["variants"][0]["price"] == 120_000  # 10 at the stored rate


async def test_every_pending_job_runs_with_the_stored_credentials(context, db, http, mock_gateways, move_clock):
    pending_jobs = dict(await query_rows(db, "SELECT id, handler FROM outbox"))
    assert set(pending_jobs.values()) >= {
        *("calls.sync", "delivery.recall", "notifications.route", "sms.send", "telegram.send"),
        *(
            "webhooks.deliver",
            "catalog.fetch_media",
            "inventory.finish_counts",
            "importing.run",
            "backup.make",
        ),
    }

    move_clock(timedelta(minutes=3))  # an SMS waits until its call can no longer be undone
    await run_jobs(context)

    assert await query_rows(db, "SELECT handler, last_error FROM outbox WHERE id = ANY($1)", list(pending_jobs)) == []
    assert (
        await query_value(db, "SELECT count(*) FROM call_tasks WHERE order_id = $1", STORED["unrouted_order_id"]) == 1
    )
    assert (await get_order(http, STORED["declined_order_id"]))["status"] == "returned"
    assert await get_stock(db, "cap") == (9, 0)
    assert await query_value(db, "SELECT count(key) FROM product_media") == 2
    assert len(list((context.config.data_dir / "backups").glob("naqd-nightly-*.zip"))) == 1
    assert await run_consistency_checks(context.pool) == []

    [sms] = mock_gateways.eskiz.sent
    assert str(STORED["confirmed_order_id"]) in sms["message"]
    assert sms["callback_url"].endswith(STORED["sms_report_path"])
    assert str(STORED["routed_order_id"]) in "".join(mock_gateways.telegram.sent)
    webhooks = [Webhook(STORED["webhook_secret"]).verify(*request) for request in mock_gateways.receiver.received]
    assert {(body["type"], int(body["data"]["order_id"])) for body in webhooks} >= {
        ("order.confirmed", STORED["confirmed_order_id"]),
        ("order.placed", STORED["routed_order_id"]),
        ("order.placed", STORED["unrouted_order_id"]),
    }
