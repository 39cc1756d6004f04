"""The messages that the source marks for translation, and the catalog's entries for them."""

from pathlib import Path

from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from shop.i18n import LOCALES_DIRECTORY

ROOT = Path(__file__).parents[2]
_METHODS = [("**.py", "python"), ("**/templates/**.html", "jinja2.ext:babel_extract"), ("**.js", "javascript")]
_OPTIONS = {"**.js": {"parse_template_string": True}, "**/templates/**.html": {"silent": "false"}}
_KEYWORDS = {"_": None, "LazyText": None, "ngettext": (1, 2)}


def extract_messages():
    """{message: the files that use it}; a plural is a pair."""
    paths_by_message = {}
    for package in ("shop", "mcp_channel", "admin", "workers", "migrations"):
        for path, _, message, _, _ in extract_from_dir(ROOT / package, _METHODS, _OPTIONS, _KEYWORDS):
            paths_by_message.setdefault(message, []).append(f"{package}/{path}")
    return paths_by_message


def iter_catalog_entries(language):
    """(file name, entry)"""
    for path in sorted((LOCALES_DIRECTORY / language).glob("*.po")):
        with path.open("rb") as file:
            yield from ((path.name, entry) for entry in read_po(file, locale=language) if entry.id)
