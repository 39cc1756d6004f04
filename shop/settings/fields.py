"""Field types of settings. Each accepts both JSON data and the text that an owner would enter."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from shop.core.text import sanitize_text
from shop.i18n import LANGUAGES, LazyText


class SettingsSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


@dataclass(frozen=True)
class SettingMetadata:
    """Annotates a setting for the console. A secret one is stored encrypted and never shown again."""

    label: LazyText
    help: LazyText | None = None
    secret: bool = False


def require_pattern(pattern: str, message: LazyText) -> AfterValidator:
    """Accept an empty string or a full match of `pattern`."""

    def validate_value(value: str) -> str:
        if value and not re.fullmatch(pattern, value):
            raise ValueError(message)
        return value

    return AfterValidator(validate_value)


def _strip_thousands_separators(value: Any) -> Any:
    is_grouped = isinstance(value, str) and re.fullmatch(r"\s*\d{1,3}([\s,._]\d{3})+\s*", value)
    return re.sub(r"\D", "", value) if is_grouped else value


def _split_items(value: Any) -> Any:
    return re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value


def _expand_to_all_languages(value: Any) -> Any:
    return dict.fromkeys(LANGUAGES, value) if isinstance(value, str) else value


def _validate_translations(texts: dict[str, str]) -> dict[str, str]:
    if unknown := texts.keys() - LANGUAGES:
        raise ValueError(LazyText("{typed} is not one of {choices}", typed=min(unknown), choices=", ".join(LANGUAGES)))
    return {language: sanitize_text(text, max_length=30_000, multiline=True) for language, text in texts.items()}


CommaSeparated = BeforeValidator(_split_items)  # a list, or a string of items separated by commas or spaces
BlankIsNone = BeforeValidator(lambda value: None if value in ("", "none", "null") else value)
Count = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(_strip_thousands_separators)]
SingleLineText = Annotated[str, AfterValidator(lambda text: sanitize_text(text, max_length=300))]
Translated = Annotated[
    dict[str, str], BeforeValidator(_expand_to_all_languages), AfterValidator(_validate_translations)
]
