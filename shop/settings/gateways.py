"""Settings of the SMS and Telegram gateways. Each is disabled until its credentials are set."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from shop.core import clock
from shop.i18n import LazyText
from shop.settings.calls import TimeOfDay
from shop.settings.fields import (
    CommaSeparated,
    Count,
    SettingMetadata,
    SettingsSection,
    SingleLineText,
    Translated,
    require_pattern,
)

SmsKind = Literal["unreached", "confirmed", "on_its_way"]
AlertKind = Literal["orders", "calls", "caps", "stock", "jobs", "summary"]
SMS_SLOT = re.compile(r"\{(order|amount|shop)\}")
MAX_SMS_LENGTH = 500


def _validate_placeholders(texts: dict[str, str]) -> dict[str, str]:
    for text in texts.values():
        if len(text) > MAX_SMS_LENGTH:
            raise ValueError(LazyText("must be at most {count} characters", count=MAX_SMS_LENGTH))
        if unknown_placeholder := re.search(r"\{[^{}\s]*\}?|\}", SMS_SLOT.sub("", text)):
            raise ValueError(
                LazyText(
                    "{typed} is not one of {choices}", typed=unknown_placeholder[0], choices="{order}, {amount}, {shop}"
                )
            )
    return texts


SmsTemplate = Annotated[Translated, AfterValidator(_validate_placeholders)]
ApiUrl = Annotated[
    SingleLineText,
    Field(min_length=1),
    require_pattern(r"https?://[\w.:\[\]-]+[\w./-]*", LazyText("must be an http or https address")),
    AfterValidator(lambda url: url.rstrip("/")),
]
BotToken = Annotated[
    SingleLineText,
    require_pattern(r"[0-9]+:[A-Za-z0-9_-]+", LazyText("must be as BotFather gave it: 123456:ABC-xyz")),
]
ChatId = Annotated[
    SingleLineText,
    AfterValidator(lambda raw_value: raw_value.replace("−", "-").replace("–", "-").replace(" ", "")),
    require_pattern(r"-?[0-9]{1,19}|@\w+", LazyText("must be a number such as -1001234567890, or @channel")),
]


class SmsSettings(SettingsSection):
    email: Annotated[SingleLineText, SettingMetadata(LazyText("Eskiz email"))] = ""
    password: Annotated[SingleLineText, SettingMetadata(LazyText("Eskiz API password"), secret=True)] = Field(
        default="", repr=False
    )
    sender: Annotated[SingleLineText, Field(min_length=1), SettingMetadata(LazyText("Sender name"))] = "4546"
    api_url: Annotated[ApiUrl, SettingMetadata(LazyText("Eskiz's API address"))] = "https://notify.eskiz.uz/api"
    kinds: Annotated[tuple[SmsKind, ...], CommaSeparated, SettingMetadata(LazyText("Messages to send"))] = get_args(
        SmsKind
    )
    per_day: Annotated[Count, SettingMetadata(LazyText("SMS in a day"))] = 1000
    earliest: Annotated[TimeOfDay, SettingMetadata(LazyText("Not before"))] = time(8)
    latest: Annotated[TimeOfDay, SettingMetadata(LazyText("Not after"))] = time(21)
    unreached: Annotated[SmsTemplate, SettingMetadata(LazyText("We could not reach you"))] = Field(default={})
    confirmed: Annotated[SmsTemplate, SettingMetadata(LazyText("Order confirmed"))] = Field(default={})
    on_its_way: Annotated[SmsTemplate, SettingMetadata(LazyText("Order on its way"))] = Field(default={})

    @model_validator(mode="after")
    def _validate_sending_hours(self) -> Self:
        if self.earliest >= self.latest:
            raise ValueError(LazyText("the sending hours must start before they end"))
        return self

    @property
    def is_enabled(self) -> bool:
        return bool(self.email and self.password)

    def get_next_sending_time(self, timestamp: datetime) -> datetime:
        day = clock.get_local_date(timestamp)
        if timestamp >= clock.combine_local_datetime(day, self.latest):
            day += timedelta(days=1)
        return max(timestamp, clock.combine_local_datetime(day, self.earliest))


class TelegramSettings(SettingsSection):
    token: Annotated[BotToken, SettingMetadata(LazyText("Bot token"), secret=True)] = Field(default="", repr=False)
    chat_id: Annotated[ChatId, SettingMetadata(LazyText("Chat id"))] = ""
    api_url: Annotated[ApiUrl, SettingMetadata(LazyText("Telegram's API address"))] = "https://api.telegram.org"
    alerts: Annotated[tuple[AlertKind, ...], CommaSeparated, SettingMetadata(LazyText("Alerts to send"))] = get_args(
        AlertKind
    )
    call_wait_minutes: Annotated[
        int, Field(ge=1, le=1440), SettingMetadata(LazyText("A call is late after, minutes"))
    ] = 15
    summary_at: Annotated[TimeOfDay, SettingMetadata(LazyText("Time of the daily summary"))] = time(21)

    @property
    def is_enabled(self) -> bool:
        return bool(self.token and self.chat_id)

    def is_alert_enabled(self, kind: AlertKind) -> bool:
        return self.is_enabled and kind in self.alerts
