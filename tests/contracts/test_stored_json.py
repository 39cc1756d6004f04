"""The keys that the product writes into JSON columns. Most of them are the field names of a class."""

from shop.calls.outcomes import merge_orders_during_call
from shop.notifications.webhooks import add_webhook
from tests.contracts.key_paths import list_key_paths
from tests.support.calls import add_operator
from tests.support.chat import build_order_arguments
from tests.support.factories import PHONE, add_order, add_product
from tests.support.fake_providers import config, receiver  # noqa: F401
from tests.support.jobs import run_jobs
from tests.support.parcels import run_in_transaction
from tests.support.sql import query_rows

# Their keys depend on the event's code or the setting; events.txt and settings.txt list them.
EXCLUDED_TABLES = ["events", "settings"]
UPLOADS = [
    "sku,name_uz,price,unknown_column\nbelt,Kamar,90000,1\n",  # a warning and an untracked variant
    "sku,name_uz,price\nbelt,Kamar,not a price\n",  # an error
    "Артикул;Наименование;Цена опт;Цена розница\nA;Чай;9000;12000\n",  # an ambiguous column
]


async def collect_key_paths(db):
    columns = await query_rows(
        db,
        """SELECT table_name, column_name FROM information_schema.columns
           WHERE table_schema = current_schema() AND data_type = 'jsonb' AND table_name <> ALL($1)""",
        EXCLUDED_TABLES,
    )
    paths = set()
    for table, column in columns:
        label = "'outbox[' || handler || ']'" if table == "outbox" else f"'{table}'"
        for prefix, value in await query_rows(db, f'SELECT {label}, "{column}" FROM {table}'):
            paths |= list_key_paths(value, f"{prefix}.{column}")
    return paths


async def test_keys_of_stored_json(context, db, chat, console, receiver, assert_snapshot):  # noqa: F811
    await add_product(context, "watch")
    await add_product(context, "ring")
    await run_in_transaction(context, add_webhook, context.cipher, receiver.url)
    assert (await chat.call("prepare_order", **build_order_arguments())).code is None
    assert (await chat.order(phone="+998000000001"))["test"]
    first_id, second_id = [await add_order(context, code, phone=PHONE) for code in ("watch", "ring")]
    owner = await console()
    for content in UPLOADS:
        (await owner.post("/admin/import", files={"file": ("catalog.csv", content)})).raise_for_status()
    paths = await collect_key_paths(db)

    await run_jobs(context)
    async with db.begin():
        await merge_orders_during_call(db, context.settings, await add_operator(db), first_id, {second_id: None})
    paths |= await collect_key_paths(db)

    leaves = {path for path in paths if not any(other.startswith((f"{path}.", f"{path}[")) for other in paths)}
    assert_snapshot("stored_json.txt", sorted(leaves))
