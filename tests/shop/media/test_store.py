import struct
import zlib

import pytest
from PIL import Image

from shop.core.errors import InvalidArgumentError
from shop.media.store import MediaStore
from tests.support.pictures import build_picture


def open_stored_picture(store, key, size):
    return Image.open(store.find(f"{key}-{size}.webp"))


def test_a_picture_is_stored_once_in_two_sizes_and_never_upscaled(tmp_path):
    store = MediaStore(tmp_path)
    key = store.add_picture(build_picture(size=(1000, 500)))
    assert store.add_picture(build_picture(size=(1000, 500))) == key
    assert [open_stored_picture(store, key, size).size for size in ("card", "full")] == [(480, 240), (1000, 500)]


def test_exif_orientation_is_applied_and_metadata_is_removed(tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A phone"
    store = MediaStore(tmp_path)
    picture = open_stored_picture(store, store.add_picture(build_picture(kind="JPEG", exif=exif)), "full")
    assert (picture.size, dict(picture.getexif())) == ((48, 64), {})


def test_an_oversized_picture_is_rejected_before_decoding(tmp_path):
    png = build_picture()
    header = b"IHDR" + struct.pack(">II", 9000, 9000) + png[24:29]
    with pytest.raises(InvalidArgumentError, match="megapixels"):
        MediaStore(tmp_path).add_picture(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.parametrize("data", [b"<svg onload='x()'/>", build_picture()[:60], b""])
def test_unsupported_files_are_rejected(tmp_path, data):
    for add_file in (MediaStore(tmp_path).add_picture, MediaStore(tmp_path).add_video):
        with pytest.raises(InvalidArgumentError):
            add_file(data)
    assert list(tmp_path.iterdir()) == []
