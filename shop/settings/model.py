"""The settings model. A key is a section and a field, such as `limits.order_total`."""

from pydantic import Field

from shop.settings.calls import CallSettings
from shop.settings.delivery import DeliverySettings
from shop.settings.fields import SettingMetadata, SettingsSection
from shop.settings.gateways import SmsSettings, TelegramSettings
from shop.settings.ordering import AiSettings, Limits, PhoneSettings, ReviewerSettings
from shop.settings.shop import BackupSettings, PrivacySettings, ShopSettings, StockSettings


class Settings(SettingsSection):
    shop: ShopSettings = Field(default_factory=ShopSettings)
    delivery: DeliverySettings = Field(default_factory=DeliverySettings)
    calls: CallSettings = Field(default_factory=CallSettings)
    limits: Limits = Field(default_factory=Limits)
    ai: AiSettings = Field(default_factory=AiSettings)
    reviewer: ReviewerSettings = Field(default_factory=ReviewerSettings)
    phones: PhoneSettings = Field(default_factory=PhoneSettings)
    stock: StockSettings = Field(default_factory=StockSettings)
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    backup: BackupSettings = Field(default_factory=BackupSettings)
    sms: SmsSettings = Field(default_factory=SmsSettings)
    telegram: TelegramSettings = Field(default_factory=TelegramSettings)

    def to_flat_dict(self) -> dict[str, object]:
        """Return every value by key as JSON data, secrets included."""
        sections = self.model_dump(mode="json")
        return {f"{name}.{field}": value for name, fields in sections.items() for field, value in fields.items()}


SETTING_METADATA: dict[str, SettingMetadata] = {
    f"{name}.{field}": metadata
    for name, section in Settings.__annotations__.items()
    for field, field_info in section.model_fields.items()
    for metadata in field_info.metadata
    if isinstance(metadata, SettingMetadata)
}
