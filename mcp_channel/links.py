"""Paths of the public pages that tool results link to."""

from urllib.parse import quote

TERMS_PATH = "/terms"
PRIVACY_PATH = "/privacy"


def build_product_path(code: str) -> str:
    return f"/p/{quote(code, safe='')}"
