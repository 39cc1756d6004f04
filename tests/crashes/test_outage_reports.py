"""Every channel reports an outage as an outage, and the owner learns its cause."""

import shutil
from contextlib import asynccontextmanager
from datetime import timedelta
from secrets import token_hex
from types import SimpleNamespace

import pytest

from shop.catalog.locking import acquire_catalog_lock
from shop.context import open_context
from shop.core.disk import MEGABYTE
from shop.core.errors import OutageCause, ServiceUnavailableError
from shop.db import outages
from shop.notifications.alert_conditions import check_alert_conditions
from shop.notifications.alerts import SEND_INTERVAL
from shop.ops import readiness
from tests.support.chat import build_order_arguments
from tests.support.factories import configure_shop
from tests.support.jobs import run_jobs
from tests.support.processes import run_naqd
from tests.support.sql import execute_sql, query_value
from tests.support.website import parse_problem, post_order
from workers.outage_alerts import MIN_CONSECUTIVE_PROBES, OutageMonitor

OUTAGE_MESSAGE = "The shop cannot answer right now"


@pytest.fixture(autouse=True)
def _reset_rate_limits(monkeypatch):
    monkeypatch.setattr(outages, "_logged_at", {})
    monkeypatch.setattr(outages, "LOG_INTERVAL_SECONDS", 3600)
    monkeypatch.setattr(readiness, "FULL_PROBE_INTERVAL_SECONDS", 0)


@asynccontextmanager
async def fail_writes(db, *tables):
    """Make PostgreSQL answer writes to `tables` with its disk-full error."""
    await execute_sql(
        db,
        """CREATE FUNCTION fail_write() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN RAISE disk_full USING MESSAGE = 'Dilnoza'; END $$""",
    )
    for table in tables:
        await execute_sql(
            db, f"CREATE TRIGGER fail BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION fail_write()"
        )
    yield
    await execute_sql(db, "DROP FUNCTION fail_write CASCADE")


@pytest.fixture
async def limited_role(config, db):
    """A configuration for a role whose connection limit the test sets. Superusers have no limit."""
    role = f"role_{token_hex(6)}"
    await execute_sql(db, f"CREATE ROLE {role} LOGIN IN ROLE naqd")

    async def set_limit(connection_count):
        await execute_sql(db, f"ALTER ROLE {role} CONNECTION LIMIT {connection_count}")

    url = config.database_url.replace("//naqd@", f"//{role}@")
    return SimpleNamespace(config=config.model_copy(update={"database_url": url}), set_limit=set_limit)


def set_free_space(monkeypatch, megabytes):
    usage = SimpleNamespace(total=20_000 * MEGABYTE, free=megabytes * MEGABYTE)
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: usage)


async def test_shoppers_and_the_api_get_unavailable_and_the_log_names_the_cause_once(db, chat, api, caplog):
    basket = build_order_arguments()
    checkout = await chat.call("prepare_order", **basket)
    confirmation = basket | {"customer_confirmed": True, "confirmation_token": checkout.token}
    async with fail_writes(db, "orders"):
        result = await chat.call("place_order", **confirmation)
        page = await chat.http.post(checkout["confirm_url"] + "?lang=en")
        response = await post_order(api)

    assert result.code == "unavailable"
    assert (page.status_code, OUTAGE_MESSAGE in page.text) == (503, True)
    assert (parse_problem(response), response.headers["retry-after"]) == ((503, "unavailable"), "60")
    assert "disk" not in page.text + response.text + str(result.data)
    (line,) = [record.getMessage() for record in caplog.records if record.name == outages.__name__]
    assert line.startswith("Outage: PostgreSQL's disk is full")
    assert "Dilnoza" not in caplog.text
    assert (await chat.call("place_order", **confirmation))["status"] == "received"


async def test_a_console_form_reports_an_outage_and_keeps_its_input(db, console):
    owner = await console()
    async with fail_writes(db, "staff"):
        response = await owner.post("/admin/staff/new", data={"name": "Sardor", "role": "operator"})
    assert (response.status_code, OUTAGE_MESSAGE in response.text, "Sardor" in response.text) == (503, True, True)


async def test_a_lost_connection_is_not_reported_as_a_running_import(context, db):
    async with context.pool.acquire() as writer:
        await execute_sql(
            db, "SELECT pg_terminate_backend($1, 60000)", await query_value(writer, "SELECT pg_backend_pid()")
        )
        with pytest.raises(ServiceUnavailableError) as raised:
            await acquire_catalog_lock(writer)
    assert raised.value.cause is OutageCause.UNREACHABLE


async def test_an_outage_in_a_copy_is_translated(context, db):
    async with fail_writes(db, "shop_secrets"):
        with pytest.raises(ServiceUnavailableError, match="disk is full"):
            async with context.pool.begin() as writer:
                await writer.raw.copy_records_to_table("shop_secrets", records=[("name", "value")])


async def test_commands_name_the_cause_in_one_line(config, db, limited_role, tmp_path):
    (catalog_file := tmp_path / "catalog.csv").write_text("sku,name_uz,price\nkettle,Choynak,90000\n")
    async with fail_writes(db, "products"):
        exit_code, _, errors = await run_naqd(config, "import", catalog_file)
    assert (exit_code, errors) == (1, "Error: The command failed: PostgreSQL's disk is full.\n")

    await limited_role.set_limit(0)
    exit_code, _, errors = await run_naqd(limited_role.config, "backup", tmp_path / "backup.zip")
    assert (exit_code, errors) == (1, "Error: The command failed: PostgreSQL has too many connections.\n")


async def test_exhausted_connections_fail_readiness_and_alert_the_owner_once(context, limited_role, telegram):
    async def run_probes(probe_count):
        for _ in range(probe_count):
            await monitor.check_readiness()

    await configure_shop(context, shop__language="en", **telegram.settings)
    async with open_context(limited_role.config) as limited_shop:
        monitor, probe = OutageMonitor(limited_shop), readiness.ReadinessProbe()
        assert await probe.find_outage(limited_shop, 60) is None

        await limited_role.set_limit(0)  # the pooled connections stay open
        assert await probe.find_outage(limited_shop, 60) is OutageCause.TOO_MANY_CONNECTIONS
        await run_probes(MIN_CONSECUTIVE_PROBES - 1)
        assert telegram.sent == []
        await run_probes(MIN_CONSECUTIVE_PROBES * 2)

        await limited_role.set_limit(-1)
        await run_probes(MIN_CONSECUTIVE_PROBES * 2)
    outage_alert, recovery_alert = telegram.sent
    assert "too many connections" in outage_alert
    assert recovery_alert == "The shop is taking orders again."


async def test_the_owner_sees_a_banner_while_the_disk_is_low(console, monkeypatch):
    owner = await console()
    for megabytes, is_expected in [(2100, False), (1900, True), (5000, False)]:
        set_free_space(monkeypatch, megabytes)
        assert (f"{megabytes} MB free" in (await owner.get("/admin/account")).text) == is_expected


async def test_low_disk_is_alerted_once_and_again_when_critical(context, telegram, monkeypatch, move_clock):
    await configure_shop(context, shop__language="en", **telegram.settings | {"telegram__alerts": ["orders"]})
    for megabytes in (5000, 1900, 1800, 400, 300):
        set_free_space(monkeypatch, megabytes)
        await check_alert_conditions(context)
        move_clock(SEND_INTERVAL + timedelta(minutes=1))
        await run_jobs(context)
    first_alert, second_alert = telegram.sent
    assert "1900 MB free" in first_alert
    assert "400 MB free" in second_alert
