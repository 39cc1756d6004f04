"""Rewrites the table of settings in docs/owner.md from the code.

uv run python -m tests.settings_reference
"""

import re
from pathlib import Path

from shop.i18n import get_translator
from shop.settings.model import SETTING_METADATA, Settings

MANUAL_PATH = Path(__file__).parents[1] / "docs" / "owner.md"
_TABLE_HEADER = "| Setting | Default | Meaning |\n|---|---|---|\n"
_EXCLUDED_PREFIXES = ("limits.", "sms.", "telegram.")


def _format_default(default):
    if isinstance(default, list):
        return ", ".join(map(str, default))
    return str(default).lower() if isinstance(default, bool) else "" if default == {} else str(default)


def render_settings_table():
    translate, rows = get_translator("en"), []
    for key, default in Settings().to_flat_dict().items():
        if not key.startswith(_EXCLUDED_PREFIXES):
            meaning = ". ".join(
                translate(text) for text in (SETTING_METADATA[key].label, SETTING_METADATA[key].help) if text
            )
            rows.append(f"| `{key}` | {_format_default(default)} | {meaning.removesuffix('.')} |\n")
    return _TABLE_HEADER + "".join(rows)


if __name__ == "__main__":
    MANUAL_PATH.write_text(
        re.sub(re.escape(_TABLE_HEADER) + r"(\|.*\n)*", lambda _: render_settings_table(), MANUAL_PATH.read_text())
    )
