import asyncio

import pytest

from shop.core import tasks
from shop.db.change_feed import ChangeFeed
from shop.search.engine import SearchEngine
from shop.search.service import SearchService
from tests.support.factories import add_product
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def _restart_quickly(monkeypatch):
    monkeypatch.setattr(tasks, "MIN_RESTART_SECONDS", 0.01)


def fail_once(monkeypatch, owner, name):
    original = getattr(owner, name)

    def raise_error(*_args):
        monkeypatch.setattr(owner, name, original)
        raise RuntimeError

    monkeypatch.setattr(owner, name, raise_error)


async def test_a_failing_loop_is_logged_and_restarted_with_backoff(caplog):
    errors, recovered = [ValueError(), KeyError()], asyncio.Event()

    async def run_loop():
        if errors:
            raise errors.pop(0)
        recovered.set()
        await asyncio.Event().wait()

    async with tasks.run_supervised(run_loop):
        await wait_until(recovered.is_set)

    assert [(record.exc_info[0], record.args[1]) for record in caplog.records] == [(ValueError, 0.01), (KeyError, 0.02)]
    assert "run_loop" in caplog.text


async def test_a_failing_one_off_task_is_logged_while_its_block_runs(caplog):
    async def raise_error():
        raise ValueError

    async with tasks.run_background_tasks(raise_error()):
        await wait_until(lambda: caplog.records)
    assert caplog.records[0].exc_info[0] is ValueError


async def test_the_change_feed_survives_an_unexpected_error(context, monkeypatch, caplog):
    fail_once(monkeypatch, ChangeFeed, "_send_heartbeat")
    async with context.change_feed.run_in_background():
        await wait_until(lambda: context.change_feed._heartbeat_at > 0)
    assert "ChangeFeed._listen failed" in caplog.text


async def test_the_indexer_survives_an_unexpected_error(context, monkeypatch, caplog):
    monkeypatch.setattr("shop.search.sync.MAX_INLINE_INDEXING_COUNT", 0)
    await add_product(context)
    fail_once(monkeypatch, SearchEngine, "index_next")
    search_service = SearchService(context)
    async with context.change_feed.run_in_background(), search_service.run_background_tasks():
        await wait_until(lambda: search_service.is_ready)
    assert "run_indexing_loop failed" in caplog.text
