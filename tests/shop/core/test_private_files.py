import os
from io import BytesIO
from pathlib import Path

import pytest

from shop.core.actor import SYSTEM
from shop.core.private_files import is_stream, write_private_file
from shop.importing.importer import ImportOptions
from shop.importing.uploads import receive_upload


def test_a_failed_write_keeps_the_existing_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_bytes(b"previous")

    def write_and_fail():
        with write_private_file(path) as file:
            file.write(b"partial")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_and_fail()
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: b"previous"}


def test_a_symbolic_link_is_followed_to_a_name_of_maximum_length(tmp_path):
    link, target = tmp_path / "link", tmp_path / ("x" * 255)
    link.symlink_to(target)
    with write_private_file(link) as file:
        file.write(b"content")

    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"content", 0o600)


def test_pipes_devices_and_descriptors_are_streams(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "file").open("wb") as file:
        streams = [tmp_path / "pipe", Path(os.devnull), Path(f"/dev/fd/{file.fileno()}")]
        assert [path for path in [*streams, tmp_path / "file", tmp_path / "new"] if is_stream(path)] == streams


async def test_an_uploaded_spreadsheet_is_private(context):
    upload_id = await receive_upload(context, SYSTEM, "prices.csv", BytesIO(b"sku,price"), ImportOptions())

    path = context.config.media_dir / "uploads" / upload_id
    assert (path.parent.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
