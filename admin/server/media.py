"""Serves stored pictures and videos. The in-chat app's sandboxed frame loads them cross-origin."""

from typing import Any, cast

from litestar import asgi
from litestar.types import Receive, Scope, Send
from starlette.responses import FileResponse, Response

from shop.media.store import MEDIA_TYPES, MediaStore

_HEADERS = {
    "Cache-Control": "public, max-age=31536000, immutable",
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "X-Content-Type-Options": "nosniff",
}


@asgi("/media", is_mount=True, copy_scope=False)
async def serve_media(scope: Scope, receive: Receive, send: Send) -> None:
    store = MediaStore(scope["litestar_app"].state.context.config.media_dir)
    if scope.get("method") not in {"GET", "HEAD"}:
        response = Response(status_code=405, headers={"Allow": "GET, HEAD"})
    elif path := store.find(scope["path"].strip("/")):
        # FileResponse supports Range requests, which Safari requires for video.
        response = FileResponse(path, headers=_HEADERS, media_type=MEDIA_TYPES[path.suffix])
    else:
        response = Response(status_code=404, headers={"Cache-Control": "no-store"})
    await cast(Any, response)(scope, receive, send)
