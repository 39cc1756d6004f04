import shutil
from datetime import timedelta
from io import BytesIO
from os import urandom
from types import SimpleNamespace

import pytest

from shop.ops.backup import nightly
from shop.ops.backup.archive import verify_archive
from shop.ops.backup.status import get_backup_status
from tests.support.factories import add_product, configure_shop
from tests.support.jobs import run_jobs
from tests.support.sql import execute_sql, query_value

MEGABYTE = 2**20


@pytest.fixture
def backup_directory(context):
    return context.config.data_dir / "backups"


@pytest.fixture
def run_night(context, move_clock, backup_directory):
    """Advance a day, run the nightly job, and return all files in the backup directory."""

    async def run_night():
        move_clock(timedelta(days=1))
        await nightly.enqueue_backup(context)
        await run_jobs(context)
        return sorted(backup_directory.glob("*"))

    return run_night


@pytest.fixture
def set_available_bytes(monkeypatch, backup_directory):
    """Simulate a 1000 MB disk on which the backup directory may hold `available_bytes` above the reserve."""

    def set_available_bytes(available_bytes):
        def get_disk_usage(_path):
            used_bytes = sum(path.stat().st_size for path in backup_directory.glob("*"))
            return SimpleNamespace(total=1000 * MEGABYTE, free=50 * MEGABYTE + available_bytes - used_bytes)

        monkeypatch.setattr(shutil, "disk_usage", get_disk_usage)

    set_available_bytes(500 * MEGABYTE)
    return set_available_bytes


pytestmark = pytest.mark.usefixtures("set_available_bytes")


async def test_seven_private_backups_are_kept_by_default(context, run_night, backup_directory):
    await add_product(context)
    (first_file,) = await run_night()
    manual_file = first_file.with_name("before-upgrade.zip")
    manual_file.touch()
    for _ in range(7):
        files = await run_night()

    assert (len(files), manual_file in files, first_file in files) == (8, True, False)
    assert verify_archive(BytesIO(files[-1].read_bytes())).tables["products"].rows == 1
    assert (backup_directory.stat().st_mode & 0o777, files[-1].stat().st_mode & 0o777) == (0o700, 0o600)


async def test_zero_disables_nightly_backups(context, run_night):
    await configure_shop(context, backup__keep_nightly=0)
    assert await run_night() == []


async def test_an_empty_shop_does_not_rotate_out_existing_backups(run_night, backup_directory):
    backup_directory.mkdir()
    existing_files = [backup_directory / f"naqd-nightly-2020-01-{day}-0300.zip" for day in range(10, 20)]
    for file in existing_files:
        file.touch()

    assert await run_night() == existing_files


@pytest.mark.parametrize("large_part", ["media", "tables"])
async def test_a_backup_stops_at_the_disk_reserve_and_keeps_the_previous_one(
    context, db, run_night, set_available_bytes, large_part
):
    await configure_shop(context, backup__keep_nightly=1, shop__language="en")
    previous_files = await run_night()
    if large_part == "media":
        context.config.media_dir.mkdir()
        (context.config.media_dir / "video.mp4").write_bytes(bytes(2 * MEGABYTE))
    else:
        await execute_sql(db, "CREATE TABLE padding AS SELECT $1::bytea AS data", urandom(2 * MEGABYTE))
    set_available_bytes(MEGABYTE)

    assert await run_night() == previous_files
    assert "would leave less than 50 MB free" in (await get_backup_status(db)).error

    set_available_bytes(10 * MEGABYTE)
    (new_file,) = await run_night()
    assert new_file not in previous_files
    assert (await get_backup_status(db)).error is None


async def test_the_temporary_file_of_a_killed_backup_is_deleted(run_night, backup_directory):
    backup_directory.mkdir()
    (backup_directory / ".naqd-nightly-2020-01-01-0300.zip.abc.unfinished").touch()

    assert [file.suffix for file in await run_night()] == [".zip"]


async def test_an_abandoned_job_is_retried_the_next_night_instead_of_duplicated(context, db, run_night):
    await nightly.enqueue_backup(context)
    await execute_sql(db, "UPDATE outbox SET attempts = 8, failed_at = created_at, last_error = 'TimeoutError'")

    assert len(await run_night()) == 1
    assert await query_value(db, "SELECT count(*) FROM outbox") == 0


async def test_the_home_page_shows_age_delay_and_failure(context, console, run_night, move_clock, set_available_bytes):
    async def get_home_page():
        return (await (await console("owner")).get("/admin")).text

    await configure_shop(context, shop__language="en")
    page = await get_home_page()
    assert ("No backup has been made yet." in page, "backup-alert" in page) == (True, False)
    move_clock(timedelta(hours=27))
    assert "The nightly backup is overdue" in await get_home_page()

    await run_night()
    move_clock(timedelta(hours=5))
    page = await get_home_page()
    assert ("Last backup: 5 h" in page, "backup-alert" in page) == (True, False)
    move_clock(timedelta(hours=22))
    assert "The nightly backup is overdue" in await get_home_page()

    set_available_bytes(0)
    await run_night()
    assert "The nightly backup failed: A backup in" in await get_home_page()
