import pytest

from shop.gateways.sms_segments import count_segments
from shop.i18n import LANGUAGES
from shop.notifications.sms_templates import DEFAULT_TEMPLATES, get_sms_template, preview_sms
from shop.settings.model import Settings


@pytest.mark.parametrize(
    ("text", "expected_count"),
    [
        ("a" * 160, 1),
        ("a" * 161, 2),
        ("a" * 306, 2),
        ("a" * 307, 3),
        ("[" * 80, 1),
        ("[" * 153, 3),
        ("я" * 70, 1),
        ("я" * 71, 2),
        ("a" * 149 + "ʻ", 3),
        ("🙂" * 36, 2),
    ],
    ids=lambda value: f"{value[-1]}{len(value)}" if isinstance(value, str) else None,
)
def test_segment_count_follows_gsm_7_and_ucs_2(text, expected_count):
    assert count_segments(text).count == expected_count


@pytest.mark.parametrize("language", LANGUAGES)
def test_default_templates_fit_one_segment(language):
    settings = Settings()
    for kind in DEFAULT_TEMPLATES:
        assert preview_sms(settings, get_sms_template(settings, kind, language)).segments.count == 1
