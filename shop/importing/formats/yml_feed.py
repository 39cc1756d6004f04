"""SAX parser for Yandex YML feeds. It rejects entity declarations and never fetches a DTD."""

from dataclasses import dataclass, field
from html.entities import html5
from io import BytesIO
from typing import override
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException, sax

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.spreadsheets.cells import MAX_ROW_COUNT, build_row_limit_error

_MAX_NESTING_DEPTH = 50


@dataclass(slots=True)
class Offer:
    line_number: int
    fields: dict[str, str]  # XML attributes and the text of child elements
    pictures: list[str] = field(default_factory=list)
    params: dict[str, str] = field(default_factory=dict)


class YmlFeedParser(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.offers: list[Offer] = []
        self.categories: dict[str, str] = {}
        self.rates: dict[str, str] = {}  # by currency code: a rate to the base currency, or a bank code
        self._element_stack: list[tuple[str, dict[str, str]]] = []
        self._offer: Offer | None = None
        self._text_parts: list[str] = []
        self._field_depth = 0  # depth of the element whose text is being collected, or 0
        self._parser = sax.make_parser()

    def parse(self, data: bytes) -> None:
        # Feeds declare <!DOCTYPE yml_catalog SYSTEM "shops.dtd">. Allow that; SAX does not load external entities.
        self._parser.forbid_external = False
        self._parser.setContentHandler(self)
        try:
            self._parser.parse(BytesIO(data.lstrip()))
        except SAXParseException as error:
            line_number, reason = error.getLineNumber(), error.getMessage()
            message = LazyText("The XML is broken at line {line}: {reason}.", line=line_number, reason=reason)
            raise InvalidArgumentError(message) from None
        except DefusedXmlException:
            message = LazyText("The feed declares XML entities, which are never expanded. Remove them.")
            raise InvalidArgumentError(message) from None
        except LookupError, ValueError:
            raise InvalidArgumentError(LazyText("The feed's encoding is not supported. Save it as UTF-8.")) from None

    @override
    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if (not self._element_stack and name != "yml_catalog") or len(self._element_stack) > _MAX_NESTING_DEPTH:
            message = LazyText("This XML or HTML file is not a YML feed. Save a table as XLSX or CSV.")
            raise InvalidArgumentError(message)
        self._element_stack.append((name, dict(attrs.items())))
        if self._field_depth:
            self._text_parts.append(f"<{name}>")  # HTML that was not wrapped in CDATA
            if self._offer and name == "outlet" and attrs.get("instock", "").isdecimal():
                total_stock = int(self._offer.fields.get("instock", 0)) + int(attrs["instock"][:12])
                self._offer.fields["instock"] = str(total_stock)
        elif name == "offer":
            if len(self.offers) == MAX_ROW_COUNT:
                raise build_row_limit_error()
            fields = {key: value.strip() for key, value in attrs.items() if key != "instock"}
            self._offer = Offer(self._parser.getLineNumber(), fields)
            self.offers.append(self._offer)
        elif name == "currency" and not self._offer:
            self.rates[attrs.get("id", "")] = attrs.get("rate", "1")
        elif self._offer or name == "category":
            self._field_depth, self._text_parts = len(self._element_stack), []

    @override
    def characters(self, content: str) -> None:
        if self._field_depth:
            self._text_parts.append(content)

    @override
    def skippedEntity(self, name: str) -> None:
        self.characters(html5.get(f"{name};", ""))  # feeds use HTML entities such as &nbsp;

    @override
    def endElement(self, name: str) -> None:
        if len(self._element_stack) == self._field_depth:
            self._field_depth = 0
            if text := "".join(self._text_parts).strip():
                self._store_element(name, self._element_stack[-1][1], text)
        elif self._field_depth:
            self._text_parts.append(f"</{name}>")
        elif name == "offer":
            self._offer = None
        self._element_stack.pop()

    def _store_element(self, name: str, attributes: dict[str, str], text: str) -> None:
        if not self._offer:
            self.categories[attributes.get("id", "")] = text
        elif name == "picture":
            self._offer.pictures.append(text)
        elif name == "param":
            params, title = self._offer.params, attributes.get("name", "")
            value = f"{text} {attributes.get('unit', '')}".strip()
            params[title] = f"{params[title]}, {value}" if title in params else value
        elif name not in {"url", "instock"}:
            self._offer.fields.setdefault(name, text)
