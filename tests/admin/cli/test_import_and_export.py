import asyncio
import json

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

from admin.cli.commands import export, import_
from tests.support.factories import PHONE, add_order, add_product
from tests.support.jobs import run_jobs


@pytest.fixture
def run_command(config):
    return lambda module, *args, **options: asyncio.to_thread(
        CliRunner().invoke, module.command, args, obj=config, **options
    )


async def test_an_ambiguous_column_error_suggests_the_column_option(run_command):
    file = "Артикул;Наименование;Опт;Розница\nA;Чай;9000;12000"
    result = await run_command(import_, "-", "--json", input=file)
    assert result.exit_code == 1
    assert "--column" in json.loads(result.stdout)["errors"][0]["message"]

    assert "1 new" in (await run_command(import_, "-", "--column", "price=Розница", input=file)).stdout
    line = json.loads((await run_command(export, "products")).stdout)
    assert (line["sku"], line["price"], line["stock"], line["available"]) == ("A", 12_000, None, None)


async def test_orders_and_test_orders_are_exported_with_the_same_fields(context, run_command, tmp_path):
    await add_product(context)
    order_id = await add_order(context, phone=PHONE)
    await add_order(context, phone=context.settings.reviewer.phone)
    await run_jobs(context)
    order, test_order = [
        json.loads((await run_command(export, dataset)).stdout) for dataset in ("orders", "test-orders")
    ]
    assert (order["order_id"], order["call_task"], order["total_to_pay"]) == (str(order_id), "open", 130_000)
    assert order["items"][0].items() >= {"product_id": "watch", "quantity": 1, "price": 100_000}.items()
    assert (test_order.keys(), test_order["items"]) == (order.keys(), order["items"])

    await run_command(export, "orders", "--output", str(tmp_path / "orders.xlsx"))
    assert dict(zip(*load_workbook(tmp_path / "orders.xlsx").active.values, strict=True))["phone"] == PHONE
