import pytest

from tests.support.databases import clone_database
from tests.support.fake_providers import config, eskiz, receiver, telegram  # noqa: F401


@pytest.fixture
async def empty_config(servers, config, migrated_database, tmp_path):  # noqa: F811
    async with clone_database(servers, migrated_database) as url:
        yield config.model_copy(update={"data_dir": tmp_path / "elsewhere", "database_url": url})
