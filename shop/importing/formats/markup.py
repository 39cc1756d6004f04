"""Converts HTML descriptions to plain text."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser

from shop.catalog.limits import MAX_DESCRIPTION_LENGTH
from shop.i18n import LazyText
from shop.importing.report import ImportReport

_BLOCK_TAGS = {"p", "div", "br", "hr", "ul", "ol", "tr", "dt", "dd", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_HIDDEN_TAGS = {"script", "style", "title", "template", "iframe"}
_BLOCK_TAG_PATTERN = re.compile(r"<(p|div|br|li)\b", re.IGNORECASE)
_MAX_MARKUP_LENGTH = 200_000


class _TextExtractor(HTMLParser):
    def __init__(self, *, keeps_line_breaks: bool) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._keeps_line_breaks = keeps_line_breaks
        self._hidden_tag: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden_tag = tag
        self.parts.append("\n• " if tag == "li" else "\n" if tag in _BLOCK_TAGS else "")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_tag:
            self._hidden_tag = None
        self.parts.append("\n" if tag in _BLOCK_TAGS else " " if tag in {"td", "th"} else "")

    def handle_data(self, data: str) -> None:
        if not self._hidden_tag:
            self.parts.append(data if self._keeps_line_breaks else data.replace("\n", " ").replace("\r", " "))


def convert_html_to_text(markup: str) -> str:
    if "<" not in markup and "&" not in markup:
        return _normalize_whitespace(markup[:_MAX_MARKUP_LENGTH])
    extractor = _TextExtractor(keeps_line_breaks=not _BLOCK_TAG_PATTERN.search(markup))
    extractor.feed(markup[:_MAX_MARKUP_LENGTH].replace("<![", "<!"))  # HTMLParser fails on Word's marked sections
    extractor.close()
    return _normalize_whitespace("".join(extractor.parts))


def _normalize_whitespace(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.splitlines())
    return re.sub("•\n(?!•)", "• ", "\n".join(filter(None, lines)))


def build_description(markup: str, row_number: int, report: ImportReport, extra_lines: Iterable[str] = ()) -> str:
    """Convert `markup` and `extra_lines` to text, truncating it to `MAX_DESCRIPTION_LENGTH` with a warning."""
    text = "\n".join(filter(None, map(convert_html_to_text, (markup, *extra_lines))))
    if len(text) > MAX_DESCRIPTION_LENGTH:
        message = LazyText("The description is cut to {count} characters.", count=MAX_DESCRIPTION_LENGTH)
        report.add_warning(row_number, "", message)
    return text[:MAX_DESCRIPTION_LENGTH]
