"""Delivery settings: served regions, fees and delivery times."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from shop.geo.regions import REGIONS, parse_region
from shop.i18n import LazyText
from shop.settings.fields import BlankIsNone, Count, SettingMetadata, SettingsSection


def _parse_day_range(raw_value: str) -> str:
    days = re.fullmatch(r"\s*([0-9]{1,2})\s*(?:[-–—]\s*([0-9]{1,2})\s*)?", raw_value)
    if not days or int(days[1]) > int(days[2] or days[1]):
        raise ValueError(LazyText("must be a number of days or a range, such as 2 or 1-3"))
    return "-".join(filter(None, days.groups()))


Days = Annotated[str, AfterValidator(_parse_day_range)]


class RegionTerms(SettingsSection):
    served: bool = True
    fee: Annotated[Count | None, BlankIsNone] = None
    days: Annotated[Days | None, BlankIsNone] = None


_DEFAULT_TERMS = RegionTerms()


class DeliverySettings(SettingsSection):
    fee: Annotated[Count, SettingMetadata(LazyText("Delivery fee"))] = 30_000
    days: Annotated[Days, SettingMetadata(LazyText("Delivery time, days"))] = "1-3"
    free_from: Annotated[
        Count,
        SettingMetadata(LazyText("Free delivery from"), LazyText("Goods worth this much ship free. 0 turns it off.")),
    ] = 0
    regions: Annotated[
        dict[Annotated[str, AfterValidator(parse_region)], RegionTerms],
        SettingMetadata(LazyText("Fee and days by region")),
    ] = Field(default={})

    @property
    def served_regions(self) -> list[str]:
        return [code for code in REGIONS if self.is_served(code)]

    def is_served(self, region: str) -> bool:
        return self.regions.get(region, _DEFAULT_TERMS).served

    def get_fee(self, region: str | None, items_total: int = 0) -> int:
        if 0 < self.free_from <= items_total:
            return 0
        regional_fee = self.regions.get(region or "", _DEFAULT_TERMS).fee
        return self.fee if regional_fee is None else regional_fee

    def get_days(self, region: str | None) -> str:
        return self.regions.get(region or "", _DEFAULT_TERMS).days or self.days
