from tests.admin.api.conftest import api  # noqa: F401
from tests.support.fake_providers import config, telegram  # noqa: F401
