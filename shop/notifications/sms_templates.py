"""SMS rendering. A message contains only the owner's text, the order number and the amount, never shopper input."""

from dataclasses import dataclass

from shop.gateways.sms_segments import SmsSegments, count_segments, replace_typographic_characters
from shop.i18n import Language, LazyText
from shop.settings.gateways import SMS_SLOT, SmsKind
from shop.settings.model import Settings

DEFAULT_TEMPLATES: dict[SmsKind, LazyText] = {
    "unreached": LazyText("{shop}: we could not reach you about order {order}. We will call again."),
    "confirmed": LazyText("{shop}: order {order} is confirmed. Pay {amount} UZS on delivery."),
    "on_its_way": LazyText("{shop}: order {order} is on its way. Please have {amount} UZS ready."),
}


@dataclass(frozen=True, slots=True)
class SmsPreview:
    text: str
    segments: SmsSegments


def get_sms_template(settings: Settings, kind: SmsKind, language: Language) -> str:
    overrides: dict[str, str] = getattr(settings.sms, kind)
    return overrides.get(language) or DEFAULT_TEMPLATES[kind].translate(language)


def render_sms(settings: Settings, template: str, order_id: int, amount: int) -> str:
    """Numbers have no separators, so that they match the placeholders of an approved pattern."""
    values = {"shop": settings.shop.name, "order": str(order_id), "amount": str(amount)}
    return replace_typographic_characters(SMS_SLOT.sub(lambda match: values[match[1]], template))


def preview_sms(settings: Settings, template: str) -> SmsPreview:
    example = render_sms(settings, template, order_id=12345678, amount=1_250_000)
    return SmsPreview(example, count_segments(example))
