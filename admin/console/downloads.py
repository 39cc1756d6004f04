"""File download responses."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from urllib.parse import quote

from litestar import Response
from litestar.response import Stream

from shop.spreadsheets.writing import MEDIA_TYPES, Rows, SheetFormat, stream_sheet


def build_download_response(content: bytes, filename: str, media_type: str = MEDIA_TYPES["xlsx"]) -> Response[bytes]:
    return Response(content, media_type=media_type, headers=_build_attachment_headers(filename))


def build_sheet_response(name: str, kind: SheetFormat, header: Sequence[str], batches: AsyncGenerator[Rows]) -> Stream:
    async def iter_chunks() -> AsyncIterator[bytes]:
        async with aclosing(batches):
            async for chunk in stream_sheet(kind, header, batches):
                yield chunk

    return Stream(iter_chunks(), media_type=MEDIA_TYPES[kind], headers=_build_attachment_headers(f"{name}.{kind}"))


def _build_attachment_headers(filename: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{quote(filename)}"', "cache-control": "no-store"}
