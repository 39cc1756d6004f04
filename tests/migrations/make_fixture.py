"""Builds fixtures/schema-0004.zip and .json: a small shop with unfinished work, made by commit 427534a.

This script runs against that commit, not against the present code, so its imports keep that commit's names:

    git worktree add --detach /tmp/naqd-427534a 427534a
    PYTHONPATH=/tmp/naqd-427534a .venv/bin/python tests/migrations/make_fixture.py

The ZIP file is that commit's own backup. The JSON file holds what clients were given: tokens, links and keys.
"""

import asyncio
import json
import socket
import subprocess
import tempfile
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import time_machine
from admin.console.visit import csrf_token
from admin.server.preparing import prepared
from PIL import Image
from shop.base import clock
from shop.base.config import Config
from shop.gateways.api_keys import create_key
from shop.runtime import open_shop
from tests.support.calling import A_WORKING_MORNING, call, fail_at_the_door
from tests.support.making import add_order, configure, new_phone
from tests.support.providers import Eskiz, Telegram
from workers.running import run_batches

from admin.server.app import create_app
from shop.calls.outcomes import merge_on_call
from shop.delivery.cash.settlement import read_statement, settle
from shop.delivery.outcomes import deliver, refuse
from shop.importing.importer import Choices, import_rows
from shop.importing.uploads import receive_upload
from shop.inventory import counts
from shop.media.store import MediaStore
from shop.notifications.sms_log import report_url
from shop.notifications.webhooks import add_webhook
from shop.ops.backup.create import create_backup
from shop.ops.backup.nightly import ask_for_backup
from shop.orders.delivery_reasons import REFUSAL_REASONS
from shop.staff.sessions import start_session
from tests.support.chat import Chat, order_of
from tests.support.console import add_staff
from tests.support.jobs import run_jobs
from tests.support.parcels import confirmed_order, dispatched_order, do, new_courier, on_parcel
from tests.support.serving import served, web_client
from workers.registry import HANDLERS, SLOW_HANDLERS
from workers.relay import due_batches

COMMIT = "427534a"
FIXTURE_PATH = Path(__file__).with_name("fixtures") / "schema-0004.zip"


async def add_catalog(shop):
    picture = BytesIO()
    Image.new("RGB", (64, 64), "teal").save(picture, "PNG")
    store = MediaStore(shop.config.media_dir)
    watch = {"sku": "watch", "name_uz": "Qoʻl soati", "name_ru": "Часы", "price": 250_000, "stock": 20}
    ring = {"sku": "ring", "name_uz": "Uzuk", "price": 90_000, "stock": 5}
    cap = {"sku": "cap", "name_uz": "Doʻppi", "price": 60_000, "stock": 5}
    await do(shop, import_rows, [watch | {"images": store.add_picture(picture.getvalue())}, ring, cap], store)


async def add_settled_history(shop):
    courier = await new_courier(shop)
    await confirmed_order(shop)
    await dispatched_order(shop, courier)
    await on_parcel(shop, await dispatched_order(shop, courier), deliver, "cash")
    await on_parcel(shop, await dispatched_order(shop, courier), refuse, next(iter(REFUSAL_REASONS)))
    async with shop.database.connection() as db:
        expected_cash = (await read_statement(db, courier)).expected
    await do(shop, settle, courier, handed_in=expected_cash)


async def add_session(shop, role, name):
    member = await add_staff(shop, role, name)
    async with shop.database.connection() as db:
        token = await start_session(db, member.id)
    return member.actor, {"cookie": f"naqd_session={token}", "x-csrf-token": csrf_token(shop, token)}


async def add_client_requests(shop, http):
    chat = Chat(http)
    app_request, link_request = order_of(phone=new_phone()), order_of(phone=new_phone())
    app_checkout = await chat.call("prepare_order", **app_request)
    link_checkout = await chat.call("place_order", **link_request)
    test_order = await chat.order(phone=shop.settings.reviewer.phone)
    api_headers = {"authorization": f"Bearer {await do(shop, create_key, 'Website')}"}
    api_body = order_of({"product_id": "watch", "sku": "watch", "quantity": 2}, phone=new_phone(), note="Eshik")
    api_request = {"headers": api_headers | {"idempotency-key": "order-1"}, "json": api_body}
    api_order = (await http.post("/api/v1/orders", **api_request)).raise_for_status().json()
    return {
        "app_checkout": app_request | {"confirmation_token": app_checkout.token},
        "link_checkout_id": link_checkout["checkout_id"],
        "confirm_path": link_checkout["confirm_url"].removeprefix(shop.config.public_url),
        "test_order_id": test_order["order_id"],
        "api_headers": api_headers,
        "api_request": api_request,
        "api_order_id": api_order["order_id"],
        "tracking_path": api_order["tracking_url"].removeprefix(shop.config.public_url),
    }


async def enable_gateways(shop):
    """The hosts are reserved names. The test replaces them with its mocks' addresses."""
    await configure(
        shop,
        sms__email=Eskiz.EMAIL,
        sms__password=Eskiz.PASSWORD,
        sms__api_url="https://eskiz.invalid/api",
        telegram__token=Telegram.TOKEN,
        telegram__chat_id=Telegram.GROUP,
        telegram__api_url="https://telegram.invalid",
    )
    _, secret = await do(shop, add_webhook, shop.cipher, "https://receiver.invalid/hook")
    return secret


async def add_upload(shop, owner, sku):
    content = BytesIO(f"sku,name_uz,price,stock\n{sku},{sku.title()},10,7\n".encode())
    return await receive_upload(shop, owner, f"{sku}.csv", content, Choices(rate=Decimal(12_000), images=False))


async def add_pending_file_jobs(shop):
    counts.BATCH = 1  # so that the second count stays pending
    image_url = "https://images.invalid/ring.png"
    rows = [{"sku": "ring", "stock": 6, "images": image_url}, {"sku": "cap", "stock": 9}]
    await do(shop, import_rows, rows, MediaStore(shop.config.media_dir))
    await configure(shop, backup__keep_nightly=2)
    await ask_for_backup(shop)


async def populate(shop, http):
    await configure(shop, shop__name="Eski doʻkon")
    await add_catalog(shop)
    await add_settled_history(shop)
    owner, owner_headers = await add_session(shop, "owner", "Rustam")
    operator, operator_headers = await add_session(shop, "operator", "Aziza")
    values = await add_client_requests(shop, http)
    values |= {"owner_headers": owner_headers, "operator_headers": operator_headers}
    values["previewed_upload_id"] = await add_upload(shop, owner, "belt")
    phone = new_phone()
    merged_ids = values["merged_order_ids"] = [await add_order(shop, sku, phone=phone) for sku in ("watch", "ring")]
    declined_id = values["declined_order_id"] = await add_order(shop)
    confirmed_id = values["confirmed_order_id"] = await add_order(shop)
    await run_jobs(shop)
    await fail_at_the_door(shop, operator, declined_id)
    await run_jobs(shop)

    # Routed, so the SMS, the alert and the webhook deliveries are pending.
    values["webhook_secret"] = await enable_gateways(shop)
    await call(shop, owner, confirmed_id, "confirmed")
    values["routed_order_id"] = await add_order(shop)
    await run_batches(shop, await due_batches(shop))

    # No job runs after this line.
    await call(shop, operator, declined_id, "declined", reason=next(iter(REFUSAL_REASONS)))
    async with shop.database.transaction() as db:
        await merge_on_call(db, shop.settings, operator, merged_ids[0], {merged_ids[1]: None})
    values["unrouted_order_id"] = await add_order(shop)
    values["pending_upload_id"] = await add_upload(shop, owner, "scarf")
    await add_pending_file_jobs(shop)
    values["sms_report_path"] = report_url(shop, 1).removeprefix(shop.config.public_url)

    async with shop.database.connection() as db:
        pending_handlers = {row.handler for row in await db.rows("SELECT handler FROM outbox")}
    assert pending_handlers == HANDLERS.keys() | SLOW_HANDLERS.keys(), pending_handlers
    return values | {"made_at": clock.now().isoformat()}


async def save_fixture(config):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = config.model_copy(update={"public_url": f"http://127.0.0.1:{listener.getsockname()[1]}"})
        async with (
            open_shop(config) as shop,
            served(create_app(config), listener, lifespan="on"),
            web_client(config.public_url) as http,
        ):
            values = await populate(shop, http)
    await create_backup(config, FIXTURE_PATH)
    FIXTURE_PATH.with_suffix(".json").write_text(json.dumps(values, indent=1, sort_keys=True) + "\n")


def main():
    source_directory = Path(counts.__file__).parent
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=source_directory, text=True)
    assert commit.startswith(COMMIT), f"PYTHONPATH must name a checkout of {COMMIT}"
    with tempfile.TemporaryDirectory() as data_directory, time_machine.travel(A_WORKING_MORNING):
        empty_config = Config(data_dir=Path(data_directory), database_url="", redis_url="", secret_key="")
        with prepared(empty_config) as config:
            asyncio.run(save_fixture(config))


if __name__ == "__main__":
    main()
