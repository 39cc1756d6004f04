from datetime import datetime

import pytest

from shop.core.clock import TASHKENT
from shop.core.errors import DomainError
from shop.settings.model import SETTING_METADATA, Settings
from shop.settings.store import apply_changes
from tests.support.factories import configure_shop
from tests.support.sql import query_rows


def parse_local_datetime(text):
    return datetime.fromisoformat(text).replace(tzinfo=TASHKENT)


def test_every_setting_is_described():
    assert Settings().to_flat_dict().keys() == SETTING_METADATA.keys()


@pytest.mark.parametrize(
    ("key", "raw_input", "stored"),
    [
        ("delivery.fee", "25 000", 25_000),
        ("delivery.fee", "25.000", 25_000),
        ("limits.order_total", "1,250,000", 1_250_000),
        ("delivery.days", "2 – 4", "2-4"),
        ("delivery.days", 2, "2"),
        ("ai.paused", "Yes", True),
        ("calls.opens", "8:30", "08:30:00"),
        ("calls.closed_weekdays", "Saturday, sun", ["sat", "sun"]),
        ("calls.closed_days", "2027-03-09 21/3 1.9.", ["09.03.2027", "21.03", "01.09"]),
        ("calls.closed_days", "08-03 29.02 10/03/27", ["08.03", "29.02", "10.03.2027"]),
        ("shop.phone", "(71) 200-00-00", "+998 71 200 00 00"),
        ("shop.phone", "1234", "1234"),
        ("shop.email", "salom@do-kon.co.uz", "salom@do-kon.co.uz"),
        ("shop.telegram", "https://t.me/dokon_uz", "https://t.me/dokon_uz"),
        ("reviewer.phone", "00 000 00 07", "+998000000007"),
        ("ai.openai_ranges", '{"prefixes": [{"ipv4Prefix": "203.0.113.0/28"}]}', ["203.0.113.0/28"]),
        ("shop.returns", "None", {"uz": "None", "ru": "None", "en": "None"}),
    ],
)
def test_raw_input_is_normalized(key, raw_input, stored):
    settings = apply_changes(Settings(), {key: raw_input})
    assert settings.to_flat_dict()[key] == stored
    assert apply_changes(settings, {}) == settings


@pytest.mark.parametrize(
    ("key", "raw_input", "cause"),
    [
        ("delivery.fees", "1", "nearest is delivery.fee"),
        ("delivery.fee", "-1", "delivery.fee"),
        ("delivery.fee", "25.5", "delivery.fee"),
        ("delivery.days", "3-1", "range"),
        ("delivery.regions.Tashkent.fee", "1", "More than one region"),
        ("calls.closes", "08:00", "start before they end"),
        ("calls.closed_weekdays", "mon tue wed thu fri sat sun", "working day"),
        ("calls.closed_weekdays", "sat-sun", "sat-sun is not one of"),
        ("calls.closed_days", "30.02", "30.02"),
        ("ai.claude_ranges", "nonsense", "ai.claude_ranges"),
        ("reviewer.phone", "90 000 00 00", "real number"),
        ("shop.phone", "12", "nine digits"),
        ("shop.email", "salom@dokon", "an address such as"),
        ("shop.telegram", "bizning doʻkon", "t.me link"),
        ("shop.name", " ", "shop.name"),
        ("shop.name.uz", "Doʻkon", "not written as this setting needs"),
        ("ai.paused", "ha", "must be true or false"),
        ("calls.closes", "24:00", "from 00:00 to 23:59"),
        ("delivery.regions.Nukus", "50000", "fee, days and served"),
        ("delivery.regions.Nukus.price", "50000", "fee, days and served"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(key, raw_input, cause):
    with pytest.raises(DomainError, match=cause):
        apply_changes(Settings(), {key: raw_input})


def test_updating_a_region_by_name_preserves_its_other_fields():
    settings = apply_changes(Settings(), {"delivery.regions.UZ-XO.fee": "50000"})
    delivery = apply_changes(settings, {"delivery.regions.Xorazm.days": "5", "delivery.free_from": 10**6}).delivery
    assert (delivery.get_fee("UZ-XO"), delivery.get_days("UZ-XO")) == (50_000, "5")
    assert (delivery.get_fee("UZ-SA", 999_999), delivery.get_fee("UZ-XO", 10**6)) == (30_000, 0)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2027-03-04 12:00", "2027-03-04 12:00"),
        ("2027-03-04 03:00", "2027-03-04 09:00"),
        ("2027-03-04 20:00", "2027-03-05 09:00"),
        ("2027-03-06 21:00", "2027-03-09 09:00"),  # a Sunday, then the 8th of March
    ],
)
def test_the_next_calling_time_respects_hours_and_closed_days(now, expected):
    calls = apply_changes(Settings(), {"calls.closed_weekdays": "sun"}).calls
    assert calls.get_next_calling_time(parse_local_datetime(now)) == parse_local_datetime(expected)


async def test_a_change_records_events_with_the_new_terms(context, db):
    before = context.settings.shop.terms_version
    await configure_shop(context, delivery__fee=1, shop__terms="New terms")
    events = {row.data.get("key", row.code): row.data for row in await query_rows(db, "SELECT code, data FROM events")}
    assert events["delivery.fee"] == {"key": "delivery.fee", "was": 30_000, "now": 1}
    assert events["settings.terms_changed"]["version"] == context.settings.shop.terms_version != before
    assert events["settings.terms_changed"]["texts"]["terms"]["uz"] == "New terms"


@pytest.mark.parametrize("key", ["telegram.token", "telegram.chat_id", "sms.api_url", "sms.confirmed"])
def test_a_gateways_setting_is_refused_in_the_owners_language(key):
    with pytest.raises(DomainError) as raised:
        apply_changes(Settings(), {key: "{wrong}"})
    assert raised.value.message.translate("ru") != raised.value.message.translate("en")
