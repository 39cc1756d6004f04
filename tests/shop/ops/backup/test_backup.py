import asyncio
from functools import partial
from io import BytesIO
from unittest.mock import AsyncMock
from zipfile import ZipFile

import pytest

from migrations.apply import list_revisions, migrate_database
from shop.context import open_context
from shop.core.errors import DomainError
from shop.core.tasks import run_background_tasks
from shop.db.pool import ConnectionPool
from shop.events.schedule import is_worker_running
from shop.ops.backup.archive import verify_archive
from shop.ops.backup.create import create_backup
from shop.ops.backup.introspection import list_stored_columns
from shop.ops.backup.restore import restore_backup
from shop.ops.consistency import run_consistency_checks
from tests.support.databases import clone_database
from tests.support.factories import add_order, add_product, configure_shop
from tests.support.jobs import run_jobs
from tests.support.processes import NAQD, run_naqd
from tests.support.sql import execute_sql, query_rows, query_value
from tests.support.waiting import wait_until
from workers.main import run_worker
from workers.registry import PERIODIC_JOBS

SPECIAL_CHARACTERS = "Gʻulom\t\\N «Ўғли» 🙂"


@pytest.fixture
async def backup_file(context, tmp_path):
    await add_product(context, name=SPECIAL_CHARACTERS, stock=10_000)
    await add_order(context, address="two\nlines")
    await configure_shop(context, shop__name="Bozor")
    await run_jobs(context)
    picture = context.config.media_dir / "ab" / "picture.webp"
    picture.parent.mkdir(parents=True)
    picture.write_bytes(bytes(range(256)))
    await create_backup(context.config, tmp_path / "shop.zip")
    return tmp_path / "shop.zip"


async def restore_file(config, file):
    content = BytesIO(file.read_bytes())
    return await restore_backup(
        config, content, verify_archive(content), partial(migrate_database, config.database_url)
    )


async def dump_shop_state(config):
    """Rows, counters, constraints, triggers and files, read without the code under test."""
    async with ConnectionPool.open(config.database_url) as pool, pool.acquire() as db:
        tables = [row[0] for row in await query_rows(db, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        queries = [
            *(f"SELECT whole::text FROM {table} whole" for table in tables),
            "SELECT sequencename, last_value FROM pg_sequences",
            "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint",
            "SELECT tgrelid::regclass::text, tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal",
        ]
        rows_by_query = {query: sorted(map(tuple, await query_rows(db, query))) for query in queries}
    files = [path for path in config.media_dir.rglob("*") if path.is_file()]
    return rows_by_query | {path.relative_to(config.media_dir): path.read_bytes() for path in files}


async def test_restored_shop_is_identical_and_operational(config, backup_file, empty_config):
    await restore_file(empty_config, backup_file)

    assert await dump_shop_state(empty_config) == await dump_shop_state(config)
    assert backup_file.stat().st_mode & 0o077 == 0
    async with open_context(empty_config) as restored:
        await add_order(restored)
        assert await run_consistency_checks(restored.pool) == []


async def test_backup_is_consistent_under_concurrent_orders(context, backup_file, empty_config):
    async def place_orders_continuously():
        while True:
            placed.append(await add_order(context, channel="phone", via="staff"))

    placed = []
    async with run_background_tasks(place_orders_continuously(), place_orders_continuously()):
        before = await wait_until(lambda: len(placed))
        await create_backup(context.config, backup_file)
        assert len(placed) > before
    await restore_file(empty_config, backup_file)

    async with open_context(empty_config) as restored:
        assert await run_consistency_checks(restored.pool) == []


async def test_restore_rejects_a_non_empty_shop_without_changing_it(config, context, backup_file):
    await add_order(context)
    before = await dump_shop_state(config)

    with pytest.raises(DomainError, match="already has data"):
        await restore_file(config, backup_file)

    assert await dump_shop_state(config) == before


async def test_running_process_reloads_after_a_restore(context, backup_file, empty_config):
    async with (
        open_context(empty_config) as running,
        running.change_feed.run_in_background(),
        run_background_tasks(run_worker(empty_config)),
    ):
        await wait_until(lambda: has_heartbeat(running))
        await restore_file(empty_config, backup_file)
        await wait_until(lambda: running.settings.shop.name == "Bozor")
        assert running.signer.sign("link", "1") == context.signer.sign("link", "1")


async def test_restore_does_not_deadlock_with_a_running_job(backup_file, empty_config):
    async with ConnectionPool.open(empty_config.database_url) as pool, pool.acquire() as observer_db:
        first_table, *_, last_table = await list_stored_columns(observer_db)
        async with pool.begin() as job:
            await execute_sql(job, f"TABLE {last_table}")
            restore_task = asyncio.create_task(restore_file(empty_config, backup_file))
            lock_attempts_sql = """SELECT count(*) FROM pg_stat_activity
                       WHERE datname = current_database() AND query ~ '^(LOCK|ROLLBACK TO)'"""
            await wait_until(lambda: query_value(observer_db, lock_attempts_sql))
            await execute_sql(job, f"TABLE {first_table}")
    assert await restore_task == []


async def test_a_shop_that_has_only_run_and_been_visited_is_still_empty(
    config, context, db, chat, empty_config, tmp_path
):
    await chat.call("search_products", query="soat")
    await chat.order()
    await chat.call("get_order_status", order_id="12345678", phone_last4="1234")
    await wait_until(lambda: query_value(db, "SELECT count(*) FROM refusal_counts"))
    for job in PERIODIC_JOBS.values():
        await job.run(context)
    await run_jobs(context)
    async with open_context(empty_config) as other_context:
        await configure_shop(other_context, shop__name="Bozor")
    await create_backup(empty_config, tmp_path / "other.zip")

    await restore_file(config, tmp_path / "other.zip")

    async with open_context(config) as restored:
        assert restored.settings.shop.name == "Bozor"


async def test_restore_skips_an_unknown_table(config, db, backup_file, empty_config):
    await execute_sql(db, "CREATE TABLE mine (id serial); INSERT INTO mine DEFAULT VALUES")
    await create_backup(config, backup_file)

    assert await restore_file(empty_config, backup_file) == ["mine"]


async def has_heartbeat(context):
    async with context.pool.acquire() as db:
        return await is_worker_running(db)


def corrupt_byte(content):
    with ZipFile(BytesIO(content)) as archive:
        offset = archive.getinfo("tables/orders.tsv").header_offset + 80
    return content[:offset] + bytes([content[offset] ^ 0xFF]) + content[offset + 1 :]


async def test_a_damaged_or_foreign_file_is_refused(backup_file):
    content, foreign_zip = backup_file.read_bytes(), BytesIO()
    with ZipFile(foreign_zip, "w") as archive:
        archive.writestr("manifest.json", "{}")

    for damaged in (b"", content[:-100], corrupt_byte(content), foreign_zip.getvalue()):
        with pytest.raises(DomainError, match="not a Naqd backup, or is damaged"):
            verify_archive(BytesIO(damaged))


async def test_a_backup_of_an_earlier_schema_is_migrated(servers, config, empty_config, tmp_path, monkeypatch):
    # The version that wrote schema 0001 had no encryption step, and this one requires the current schema.
    monkeypatch.setattr("shop.ops.backup.create.encrypt_stored_credentials", AsyncMock())
    async with clone_database(servers, "template0") as url:
        await asyncio.to_thread(migrate_database, url, "0001")
        async with ConnectionPool.open(url) as pool, pool.acquire() as db:
            await execute_sql(db, """INSERT INTO settings VALUES ('shop.name', '"Eski"')""")
        await create_backup(config.model_copy(update={"database_url": url}), tmp_path / "old.zip")

    await restore_file(empty_config, tmp_path / "old.zip")

    async with open_context(empty_config) as restored, restored.pool.acquire() as db:
        assert restored.settings.shop.name == "Eski"
        assert await query_value(db, "TABLE alembic_version") == list_revisions()[-1]


async def test_the_commands_work_through_a_pipe_and_warn_of_a_changed_key(config, backup_file, empty_config):
    pipeline = 'NAQD_SECRET_KEY=old "$0" backup - | NAQD_DATA_DIR="$1" NAQD_DATABASE_URL="$2" "$0" restore -'
    code, output, errors = await run_naqd(
        config, empty_config.data_dir, empty_config.database_url, program=["sh", "-c", pipeline, *NAQD]
    )

    assert code == 0, errors
    assert "and 1 media files" in output
    assert "links given out earlier will not open" in errors
