import asyncio

import pytest
from click.testing import CliRunner

from admin.cli.main import main
from tests.support.factories import add_product
from tests.support.processes import build_environment
from tests.support.sql import execute_sql


@pytest.fixture
def naqd(config):
    async def run_command(*arguments, **variables):
        result = await asyncio.to_thread(
            CliRunner().invoke, main, arguments, env=build_environment(config, **variables)
        )
        return result.exit_code, result.output.strip()

    return run_command


async def test_a_setting_is_set_and_read_back_alone(naqd):
    assert await naqd("settings", "get", "limits.products_per_phone") == (0, "3")
    assert await naqd("settings", "set", "shop.name", "[Anor] 24") == (0, "shop.name = [Anor] 24")
    await naqd("settings", "set", "ai.paused", "true")
    await naqd("settings", "set", "delivery.regions", '{"Nukus": {"fee": 5}}')
    assert await naqd("settings", "get", "ai.paused") == (0, "true")
    assert await naqd("settings", "get", "delivery.regions.UZ-QR.fee") == (0, "5")
    assert "reviewer.phone = +998000000001" in (await naqd("settings", "get"))[1]


async def test_an_invalid_setting_or_variable_gets_a_one_line_error(naqd):
    exit_code, output = await naqd("settings", "set", "delivery.fee", "-5")
    assert (exit_code, output.count("\n"), "delivery.fee" in output) == (1, 0, True)
    exit_code, output = await naqd("check", NAQD_PUBLIC_URL="shop.example")
    assert (exit_code, output.count("\n"), "NAQD_PUBLIC_URL" in output) == (1, 0, True)


async def test_check_exits_with_one_on_an_inconsistency(naqd, context, db):
    await add_product(context)
    assert (await naqd("check"))[0] == 0
    await execute_sql(db, "UPDATE stock_levels SET on_hand = 3")
    exit_code, output = await naqd("check")
    assert (exit_code, "watch has 3 on hand" in output) == (1, True)


async def test_a_failed_export_preserves_the_existing_file(naqd, tmp_path):
    (previous_export := tmp_path / "orders.csv").write_text("yesterday")
    export = ("export", "orders", "--format", "CSV", "--output", str(previous_export))
    assert (await naqd(*export, NAQD_DATABASE_URL="nonsense"))[0] == 1
    assert previous_export.read_text() == "yesterday"
    assert (await naqd(*export))[0] == 0
    assert "order_id" in previous_export.read_text()


async def test_the_first_demo_command_creates_the_sample_shop(naqd, monkeypatch):
    monkeypatch.setattr("shop.demo.load.load_sample_shop", add_product)  # the real one is slow
    assert '"product_id":"watch"' in (await naqd("--demo", "export", "products"))[1]
    assert await naqd("export", "products") == (0, "")
