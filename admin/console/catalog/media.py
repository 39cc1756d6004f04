"""Media uploads, and the list of imported media that could not be fetched."""

import asyncio

from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.catalog.editing import MediaDraft
from shop.catalog.media_fetching import (
    count_unfetched_media,
    delete_failed_fetches,
    list_failed_fetches,
    retry_failed_fetches,
)
from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.media.store import MAX_VIDEO_MEGABYTES, MediaStore


@declare_action("/products/media", "catalog.write", request_max_body_size=(MAX_VIDEO_MEGABYTES + 1) << 20)
async def upload_media(request: ConsoleRequest) -> ConsoleResponse:
    """Store the file and render its tile for the editor. It is linked to a product when the product is saved."""
    store, item = MediaStore(request.context.config.media_dir), None
    with request.form.capture_errors():
        if not (files := request.form.get_files("file")):
            raise InvalidArgumentError(LazyText("Choose a file."))
        is_video = files[0].content_type.startswith("video/")
        key = await asyncio.to_thread(store.add_video if is_video else store.add_picture, await files[0].read())
        item = MediaDraft(None, "video" if is_video else "picture", key)
    return request.render("catalog/upload_media_result.html", item=item)


@declare_page("/products/pictures", "catalog.write")
async def list_fetch_failures(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        unfetched = await count_unfetched_media(db)
        rows = await list_failed_fetches(db, decode_cursor(request, int) or 0, PAGE_SIZE + 1)
    page = paginate_rows(request, rows, lambda row: row.id)
    return request.render("catalog/fetch_failures.html", page=page, unfetched=unfetched)


@declare_action("/products/pictures", "catalog.write")
async def resolve_fetch_failures(request: ConsoleRequest) -> ConsoleResponse:
    should_retry = request.form.get_choice("do", ("retry", "delete")) == "retry"
    async with request.context.pool.begin() as db:
        await (retry_failed_fetches if should_retry else delete_failed_fetches)(db)
    return request.redirect("/admin/products/pictures")


ROUTES = [upload_media, list_fetch_failures, resolve_fetch_failures]
