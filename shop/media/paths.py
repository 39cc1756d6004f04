"""URL paths of stored media. A key is a content hash, so the content at a path never changes."""

import re
from typing import Literal

_KEY_PATTERN = re.compile(r"(?:^|/media/)([0-9a-f]{32}(?:\.mp4|\.webm)?)(?:-(?:card|full)\.webp)?$")


def build_picture_path(key: str, size: Literal["card", "full"]) -> str:
    return f"/media/{key}-{size}.webp"


def build_video_path(key: str) -> str:
    return f"/media/{key}"


def extract_media_key(url: str) -> str | None:
    """Return the key if `url` is a bare key or a media URL of any origin."""
    match = _KEY_PATTERN.search(url)
    return match[1] if match else None
