"""The pages' stylesheet, script and icon."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from litestar import Request, Response

from mcp_channel.pages.methods import get_or_head

_STATIC_DIRECTORY = Path(__file__).parent / "static"
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".png": "image/png", ".svg": "image/svg+xml"}
_FILES = {
    "/shop.css": "shop.css",
    "/copy.js": "copy.js",
    "/icon.svg": "icon.svg",
    "/icon.png": "icon.png",
    "/favicon.ico": "icon.png",
}


@cache
def _read_asset(path: str) -> bytes:
    return (_STATIC_DIRECTORY / _FILES[path]).read_bytes()


@cache
def build_asset_url(path: str) -> str:
    """Append a content hash to `path`, so that a cached copy is never stale."""
    return f"{path}?v={sha256(_read_asset(path)).hexdigest()[:8]}"


@get_or_head(list(_FILES))
async def serve_asset(request: Request[Any, Any, Any]) -> Response[bytes]:
    path = request.scope["path_template"]
    media_type = _MEDIA_TYPES[Path(_FILES[path]).suffix]
    return Response(_read_asset(path), media_type=media_type, headers={"cache-control": "public, max-age=86400"})
