"""A content-addressed file store: several machines can share its directory, and HTTP caches never go stale."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from secrets import token_hex

from shop.core.errors import InvalidArgumentError
from shop.http.download import build_file_size_error
from shop.i18n import LazyText

MAX_PICTURE_MEGABYTES = 20
MAX_VIDEO_MEGABYTES = 50
MEDIA_TYPES = {".webp": "image/webp", ".mp4": "video/mp4", ".webm": "video/webm"}

_FILE_NAME_PATTERN = re.compile(r"[0-9a-f]{32}(-card\.webp|-full\.webp|\.mp4|\.webm)")
_MP4_BRANDS = (b"iso", b"mp4", b"avc", b"M4V", b"MSN", b"das", b"qt ")


@dataclass(frozen=True)
class MediaStore:
    """`add_picture` and `add_video` block on CPU and disk: call them in a thread."""

    directory: Path

    def add_picture(self, data: bytes) -> str:
        """Store the picture in the card and full sizes, and return its key."""
        from shop.media.pictures import encode_sizes  # deferred, so that Pillow loads only when needed

        _check_size(data, MAX_PICTURE_MEGABYTES)
        key = _compute_digest(data)
        if not self.has(key):
            for size, encoded in encode_sizes(data).items():
                self._write_file(f"{key}-{size}.webp", encoded)
        return key

    def add_video(self, data: bytes) -> str:
        _check_size(data, MAX_VIDEO_MEGABYTES)
        if data[4:8] == b"ftyp" and data[8:11] in _MP4_BRANDS:
            key = f"{_compute_digest(data)}.mp4"
        elif data.startswith(b"\x1a\x45\xdf\xa3") and b"webm" in data[:64]:
            key = f"{_compute_digest(data)}.webm"
        else:
            raise InvalidArgumentError(LazyText("This is not an MP4 or WebM video."))
        if not self.has(key):
            self._write_file(key, data)
        return key

    def has(self, key: str) -> bool:
        return self.find(key if "." in key else f"{key}-card.webp") is not None  # the card size is written last

    def find(self, file_name: str) -> Path | None:
        return (
            path
            if _FILE_NAME_PATTERN.fullmatch(file_name) and (path := self._build_path(file_name)).is_file()
            else None
        )

    def _build_path(self, file_name: str) -> Path:
        return self.directory / file_name[:2] / file_name

    def _write_file(self, file_name: str, data: bytes) -> None:
        path = self._build_path(file_name)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_name(f".{token_hex(8)}")
        try:
            temporary_path.write_bytes(data)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def _check_size(data: bytes, megabytes: int) -> None:
    if len(data) > megabytes << 20:
        raise build_file_size_error(megabytes)


def _compute_digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]
