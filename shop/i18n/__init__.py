"""One catalog of messages for the chat, the view, pages, the console and SMS.

Source text is English, with `str.format` fields. These forms mark it for extraction:

    _ = get_translator(language); _("Hello, {name}", name=name)   also in templates and scripts
    _.ngettext("{count} order", "{count} orders", count)          plural
    LazyText("Only {count} left", count=3)                        translated when it is displayed

Translations are in locales/<language>/<area>.po. All areas share one namespace.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path
from typing import Literal, get_args

Language = Literal["uz", "ru", "en"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
LANGUAGE_NAMES: dict[Language, str] = {"uz": "Oʻzbekcha", "ru": "Русский", "en": "English"}
_BY_CODE: dict[str, Language] = {language: language for language in LANGUAGES}
_MAX_TAGS_LENGTH = 1000  # bounds the size of a cache key
LOCALES_DIRECTORY = Path(__file__).parent / "locales"


class LazyText:
    """A message that is translated once the reader's language is known. Fields may be `LazyText` too."""

    __slots__ = ("fields", "source")

    def __init__(self, source: str, /, **fields: object) -> None:
        self.source = source
        self.fields = fields

    def translate(self, language: Language) -> str:
        return get_translator(language).format_message(self.source, self.fields)

    def __str__(self) -> str:
        return self.translate("en")


class JoinedText(LazyText):
    """Several messages joined by a separator."""

    __slots__ = ()

    def __init__(self, separator: str, parts: Iterable[LazyText | str]) -> None:
        super().__init__(separator, **{str(index): part for index, part in enumerate(parts)})

    def translate(self, language: Language) -> str:
        return self.source.join(str(_translate_value(part, language)) for part in self.fields.values())


class Translator:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._catalog = _load_catalog(language)
        self._translate = lru_cache(maxsize=10_000)(self._catalog.gettext)

    def __call__(self, message: str | LazyText, /, **fields: object) -> str:
        if isinstance(message, LazyText):
            return message.translate(self.language)
        return self.format_message(message, fields)

    def format_message(self, message: str, fields: dict[str, object]) -> str:
        return self._substitute_fields(self._translate(message), fields)

    def ngettext(self, one: str, many: str, count: int, /, **fields: object) -> str:
        return self._substitute_fields(self._catalog.ngettext(one, many, count), {"count": count, **fields})

    def _substitute_fields(self, template: str, fields: dict[str, object]) -> str:
        if not fields:
            return template
        return template.format_map({name: _translate_value(value, self.language) for name, value in fields.items()})


@cache
def get_translator(language: Language) -> Translator:
    return Translator(language)


def parse_language_tag(tags: str | None) -> Language | None:
    """Return the supported language with the highest `q` in an Accept-Language header or locale tag."""
    return _negotiate_language(tags[:_MAX_TAGS_LENGTH]) if tags else None


@lru_cache(maxsize=1000)
def _negotiate_language(tags: str) -> Language | None:
    from werkzeug.http import parse_accept_header  # slow to import, and only the web server needs it

    for tag, quality in parse_accept_header(tags):  # sorted by descending quality
        if quality > 0 and (language := _BY_CODE.get(tag[:2].lower())):
            return language
    return None


def select_translation(texts: dict[str, str], language: Language) -> str:
    """Return the text in `language`, falling back to the first non-empty one in `LANGUAGES` order."""
    return texts.get(language) or next(filter(None, map(texts.get, LANGUAGES)), "")


def _translate_value(value: object, language: Language) -> object:
    return value.translate(language) if isinstance(value, LazyText) else value


def _load_catalog(language: Language) -> GNUTranslations:
    from babel.messages import Catalog, mofile, pofile  # slow to import, and most commands never need it

    merged = Catalog(locale=language, fuzzy=False)
    for path in sorted((LOCALES_DIRECTORY / language).glob("*.po")):
        with path.open("rb") as file:
            for message in pofile.read_po(file, locale=language, abort_invalid=True):
                if message.id:
                    merged[message.id] = message
    compiled = BytesIO()
    mofile.write_mo(compiled, merged)
    compiled.seek(0)
    return GNUTranslations(compiled)
