from concurrent.futures import ThreadPoolExecutor

import pytest

from shop.core.config import Config
from shop.core.encryption import CredentialCipher
from shop.core.errors import AppError

PLAINTEXT = "парол: 🙂.fernet:"
STRONG_KEY = "0123456789abcdef" * 2


@pytest.fixture
def create_cipher(tmp_path):
    return lambda host, secret_key="": CredentialCipher(Config(data_dir=tmp_path / host, secret_key=secret_key))


def test_concurrent_writers_agree_on_one_private_key_file(create_cipher, tmp_path):
    with ThreadPoolExecutor(8) as executor:
        ciphertexts = list(executor.map(lambda _: create_cipher("a").encrypt(PLAINTEXT), range(8)))

    assert {create_cipher("a").decrypt(ciphertext) for ciphertext in ciphertexts} == {PLAINTEXT}
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    assert modes == {"a": 0o700, "credentials.key": 0o600}


@pytest.mark.parametrize(("secret_key", "expected"), [("", None), ("short", None), (STRONG_KEY, PLAINTEXT)])
def test_another_host_decrypts_only_with_a_strong_shared_secret_key(create_cipher, secret_key, expected):
    ciphertext = create_cipher("a", secret_key).encrypt(PLAINTEXT)

    assert create_cipher("b", secret_key).decrypt(ciphertext) == expected
    assert create_cipher("a", "changed" * 5).decrypt(ciphertext) == PLAINTEXT


def test_reencrypt_adds_a_new_secret_key_and_keeps_unreadable_values(create_cipher):
    ciphertext = create_cipher("a").encrypt(PLAINTEXT)
    shared_ciphertext = create_cipher("a", STRONG_KEY).reencrypt(ciphertext)

    assert create_cipher("b", STRONG_KEY).decrypt(shared_ciphertext) == PLAINTEXT
    assert create_cipher("a", STRONG_KEY).reencrypt(shared_ciphertext) == shared_ciphertext
    assert create_cipher("b", STRONG_KEY).reencrypt(ciphertext) == ciphertext


def test_a_truncated_key_file_is_never_used_as_a_key(create_cipher, tmp_path):
    ciphertext = create_cipher("a").encrypt(PLAINTEXT)
    (tmp_path / "a" / "credentials.key").write_text("")

    assert create_cipher("a").decrypt(ciphertext) is None
    with pytest.raises(AppError, match="is damaged"):
        create_cipher("a").encrypt(PLAINTEXT)
