from tests.support.fake_providers import config, eskiz, receiver, run_with_expired_timeout, telegram  # noqa: F401
