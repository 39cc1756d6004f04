"""Static files, served from memory under content-hashed URLs so that browsers can cache them indefinitely."""

import gzip
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from mimetypes import guess_type
from pathlib import Path
from typing import Any

from litestar import Request, Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

_ROOT = Path(__file__).parent


@dataclass
class _Asset:
    content: bytes

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()[:12]

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content)


def build_asset_url(name: str) -> str:
    """`name` is "<section>/<file>"."""
    return f"/admin/static/{_load_assets()[name].digest}/{name}"


@get("/static/{digest:str}/{name:path}", opt={"permission": "public"})
async def serve_static_file(
    request: Request[Any, Any, Any], digest: FromPath[str], name: FromPath[str]
) -> Response[bytes]:
    asset = _load_assets().get(name.lstrip("/"))
    if asset is None:
        raise NotFoundException
    cache_control = "public, max-age=31536000, immutable" if digest == asset.digest else "no-store"
    headers = {"cache-control": cache_control, "vary": "accept-encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
    content = asset.compressed if "content-encoding" in headers else asset.content
    return Response(content, media_type=guess_type(name)[0] or "application/octet-stream", headers=headers)


@cache
def _load_assets() -> dict[str, _Asset]:
    bundles = {
        f"console.{extension}": b"\n".join(path.read_bytes() for path in sorted(_ROOT.glob(f"static/*.{extension}")))
        for extension in ("css", "js")
    }
    section_assets = {f"{path.parents[1].name}/{path.name}": path.read_bytes() for path in _ROOT.glob("*/static/*.*")}
    return {name: _Asset(content) for name, content in (bundles | section_assets).items()}
