import pytest
from pydantic import ValidationError

from shop.context import open_context
from shop.core.config import Config
from shop.core.signing import Signer


@pytest.mark.parametrize(
    ("raw_input", "origin"),
    [("https://Shop.example:443/", "https://shop.example"), ("http://127.0.0.1:8080", "http://127.0.0.1:8080")],
)
def test_the_public_url_is_normalized_to_an_origin(raw_input, origin):
    assert Config(public_url=raw_input).public_url == origin


def test_a_public_url_with_a_mistyped_port_is_refused():
    with pytest.raises(ValidationError, match="Port"):
        Config(public_url="https://shop.example:44e")


def test_the_log_level_is_case_insensitive():
    assert Config(log_level="INFO").log_level == "info"


async def test_a_guessed_secret_key_is_not_enough_to_sign_a_link(config, context):
    async with open_context(config.model_copy(update={"secret_key": "secret"})) as keyed:
        for signer in (Signer("secret"), context.signer):
            assert keyed.signer.verify("link", signer.sign("link", "1")) is None
