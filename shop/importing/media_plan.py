"""Plans the changes that an import makes to product pictures and videos."""

from dataclasses import dataclass, field
from typing import NamedTuple

from shop.catalog.limits import MAX_PICTURE_COUNT, MAX_URL_LENGTH
from shop.i18n import LazyText
from shop.importing.report import ImportReport
from shop.importing.template import CatalogRow
from shop.media.paths import extract_media_key
from shop.media.store import MediaStore

_MEDIA_KINDS = (("picture", "images", MAX_PICTURE_COUNT), ("video", "video", 1))


class MediaItem(NamedTuple):
    id: int | None
    kind: str
    key: str | None
    source_url: str


@dataclass
class MediaPlan:
    store: MediaStore | None  # None leaves all media unchanged
    report: ImportReport
    new_items: list[tuple[str, int, MediaItem]] = field(default_factory=list)  # product code, position, item
    positions: dict[int, int] = field(default_factory=dict)  # of retained items, by id
    removed_ids: list[int] = field(default_factory=list)
    fetch_count: int = 0

    def add_product(
        self, code: str, rows: list[CatalogRow], stored_media: list[tuple[int, str, str | None, str]]
    ) -> dict[str, tuple[object, object]]:
        """Plan the URLs of `rows` as the product's media. Return (old count, new count) for each changed column."""
        changes: dict[str, tuple[object, object]] = {}
        for kind, column, max_count in _MEDIA_KINDS if self.store else ():
            url_rows = {url: row.number for row in rows for url in getattr(row, column)}
            if not url_rows:
                continue
            old_items = [MediaItem(*item) for item in stored_media if item[1] == kind]
            items = (self._resolve_item(kind, column, url, number, old_items) for url, number in url_rows.items())
            new_items = list(dict.fromkeys(filter(None, items)))
            if len(new_items) > max_count:
                message = LazyText("Only the first {count} are kept.", count=max_count)
                self.report.add_warning(rows[0].number, column, message)
                del new_items[max_count:]
            # An unchanged feed must not revert later uploads or reordering by the owner.
            is_same_feed = {item.source_url for item in old_items} - {""} == set(list(url_rows)[:max_count])
            if new_items and new_items != old_items and not is_same_feed:
                self._replace_items(code, old_items, new_items)
                changes[column] = (len(old_items), len(new_items))
        return changes

    def _resolve_item(
        self, kind: str, column: str, url: str, row_number: int, old_items: list[MediaItem]
    ) -> MediaItem | None:
        key = extract_media_key(url)
        for item in old_items:
            if item.source_url == url or (key and item.key == key):
                return item
        if key and ("." in key) == (kind == "video") and self.store and self.store.has(key):
            return MediaItem(None, kind, key, "")
        is_http_url = url.lower().startswith(("http://", "https://")) and url.isprintable()
        if is_http_url and len(url) <= MAX_URL_LENGTH:
            return MediaItem(None, kind, None, url)
        message = LazyText("“{value}” is not a web address, so it is skipped.", value=url[:80])
        self.report.add_warning(row_number, column, message)
        return None

    def _replace_items(self, code: str, old_items: list[MediaItem], new_items: list[MediaItem]) -> None:
        self.removed_ids += [item.id for item in old_items if item.id and item not in new_items]
        for position, item in enumerate(new_items):
            if item.id:
                self.positions[item.id] = position
            else:
                self.new_items.append((code, position, item))
                self.fetch_count += item.key is None
