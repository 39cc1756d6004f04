"""Settings for the shop's identity, stock warnings, data retention and backups."""

import json
import re
from functools import cached_property
from hashlib import sha256
from typing import Annotated

from pydantic import AfterValidator, Field

from shop.core.phones import format_phone, normalize_phone
from shop.i18n import Language, LazyText
from shop.settings.fields import (
    Count,
    SettingMetadata,
    SettingsSection,
    SingleLineText,
    Translated,
    require_pattern,
)

_DEFAULT_TEXT = LazyText("Leave it empty to use the standard text.")


def _normalize_contact_phone(raw_phone: str) -> str:
    """Normalize for a tel: link. A call center may have a four-digit short number."""
    if number := normalize_phone(raw_phone):
        return format_phone(number)
    if raw_phone and not re.fullmatch("[0-9]{4}", raw_phone):
        raise ValueError(LazyText("must be +998 and nine digits, or a short number of four"))
    return raw_phone


Phone = Annotated[SingleLineText, AfterValidator(_normalize_contact_phone)]
Email = Annotated[
    SingleLineText,
    require_pattern(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", LazyText("must be an address such as info@dokon.uz")),
]
TelegramName = Annotated[
    SingleLineText,
    require_pattern(r"(?a)(@|(https?://)?(t|telegram)\.me/)?\+?[\w-]{4,}/?", LazyText("must be @name or a t.me link")),
]


class ShopSettings(SettingsSection):
    name: Annotated[SingleLineText, Field(min_length=1), SettingMetadata(LazyText("Shop name"))] = "Naqd shop"
    legal_name: Annotated[SingleLineText, SettingMetadata(LazyText("Legal name"))] = ""
    tax_id: Annotated[SingleLineText, SettingMetadata(LazyText("Tax id (STIR)"))] = ""
    phone: Annotated[Phone, SettingMetadata(LazyText("Phone for shoppers"))] = ""
    email: Annotated[Email, SettingMetadata(LazyText("Email for shoppers"))] = ""
    telegram: Annotated[TelegramName, SettingMetadata(LazyText("Telegram for shoppers"))] = ""
    address: Annotated[SingleLineText, SettingMetadata(LazyText("Shop address"))] = ""
    language: Annotated[
        Language,
        SettingMetadata(LazyText("Shop language"), LazyText("Used when a shopper's language is not known.")),
    ] = "uz"
    returns: Annotated[Translated, SettingMetadata(LazyText("Returns policy"), _DEFAULT_TEXT)] = Field(default={})
    terms: Annotated[Translated, SettingMetadata(LazyText("Terms of sale"), _DEFAULT_TEXT)] = Field(default={})
    privacy: Annotated[Translated, SettingMetadata(LazyText("Privacy policy"), _DEFAULT_TEXT)] = Field(default={})

    @property
    def accepted_terms(self) -> dict[str, object]:
        """What a shopper accepts by confirming an order."""
        return self.model_dump(include={"legal_name", "tax_id", "returns", "terms", "privacy"})

    @cached_property
    def terms_version(self) -> str:
        return sha256(json.dumps(self.accepted_terms, sort_keys=True).encode()).hexdigest()[:12]

    @property
    def contacts(self) -> dict[str, str]:
        contacts = {"phone": self.phone, "email": self.email, "telegram": self.telegram, "address": self.address}
        return {kind: contact for kind, contact in contacts.items() if contact}


class StockSettings(SettingsSection):
    low_at: Annotated[
        Count,
        SettingMetadata(LazyText("Low stock"), LazyText("Warn when this many units or fewer are left.")),
    ] = 3


class PrivacySettings(SettingsSection):
    retention_days: Annotated[
        int,
        Field(ge=0, le=36_500),
        SettingMetadata(
            LazyText("Keep personal data, days"),
            LazyText("Closed orders are anonymised after this. 0 keeps them."),
        ),
    ] = 0


class BackupSettings(SettingsSection):
    keep_nightly: Annotated[
        Count, SettingMetadata(LazyText("Nightly backups to keep"), LazyText("0 turns nightly backups off."))
    ] = 7
