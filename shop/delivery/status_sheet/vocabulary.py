"""Recognizes column titles, statuses and reasons in Uzbek, Russian and English."""

import re

from shop.core.text import build_name_key
from shop.i18n import LANGUAGES, LazyText
from shop.orders.delivery_reasons import FAILURE_REASONS, REFUSAL_REASONS


def _normalize_phrase(text: str) -> str:
    return build_name_key(text.replace("№", " ").replace("#", " ")).replace("yo", "e")


def _build_lookup(spellings: dict[str, str]) -> dict[str, str]:
    return {_normalize_phrase(word): code for code, words in spellings.items() for word in words.split(",")}


_COLUMNS_BY_TITLE = _build_lookup(
    {
        "order": "order, order id, order no, order number, client id, reference, заказ, номер заказа, id заказа, "
        "номер заказа клиента, код заказа, buyurtma, buyurtma raqami, buyurtma id",
        "tracking": "tracking, tracking number, tracking no, tracking code, track, waybill, awb, barcode, трек, "
        "трек-номер, трек-код, накладная, номер накладной, номер отправления, штрихкод, штрих-код, "
        "trek, trek-raqam, trek raqami, yuk xati, shtrix kod, joʻnatma raqami",
        "status": "status, state, outcome, result, delivery status, статус, состояние, результат, "
        "статус доставки, статус заказа, holat, holati, natija, yetkazish holati",
        "collected": "collected, amount collected, cash collected, paid, получено, собрано, оплачено, "
        "полученная сумма, сумма оплаты, olindi, olingan summa, toʻlandi, toʻlangan",
        "amount": "amount, sum, cash, cod, cod amount, сумма, наложенный платёж, сумма заказа, summa, summasi",
        "reason": "reason, comment, причина, причина возврата, комментарий, примечание, sabab, sababi, izoh",
    }
)
# Word prefixes for titles that have no exact match. The first match wins; "" means an ignored column.
_COLUMNS_BY_PREFIX = _build_lookup(
    {
        "": "date, time, fee, cost, payment, дата, время, стоимост, тариф, комис, оплаты, по накладн, "
        "sana, vaqt, narx, toʻlov",
        "reason": "reason, причин, sabab",
        "collected": "collected, собран, olingan",
        "amount": "наложен, naqd",
        "status": "status, статус, состояни, holat",
        "tracking": "track, waybill, barcode, трек, накладн, штрих, шпи, shtrix",
        "order": "order num, order no, order id, номер заказ, buyurtma raqam",
    }
)
_OUTCOMES_BY_STATUS = _build_lookup(
    {
        "delivered": "delivered, completed, доставлен, доставлено, доставлена, вручен, вручено, вручена, выдан, "
        "выдано, выполнен, yetkazildi, yetkazilgan, yetkazib berildi, topshirildi, етказилди",
        "refused": "refused, rejected, returned, return, returned to sender, отказ, отказ клиента, "
        "отказ получателя, возврат, возвращён, возвращено, возврат отправителю, rad etildi, rad etdi, "
        "qaytarildi, qaytdi, qaytarilgan",
        "failed": "failed, failed attempt, not delivered, undelivered, no answer, не доставлен, не доставлено, "
        "не вручен, не вручено, недозвон, неудачная попытка, yetkazilmadi, javob bermadi",
        "lost": "lost, утерян, утеряно, утеряна, потерян, потеряно, yoʻqoldi, yoʻqolgan",
        "partial": "partial, partly delivered, partially delivered, частично, частично доставлен, "
        "частично доставлено, доставлен частично, доставлено частично, частичный выкуп, qisman, qisman yetkazildi",
        "on_the_way": "in transit, on the way, out for delivery, new, accepted, picked up, postponed, в пути, "
        "в доставке, новый, принят, принято, на складе, у курьера, перенос, перенесён, yoʻlda, yangi, "
        "передан курьеру, передано курьеру, отправлен, отправлено, qabul qilindi, omborda, kuryerda, koʻchirildi",
    }
)
_CURRENCY_SUFFIX_PATTERN = re.compile(r" (uzs|sum|som|soum)$")
_TOTAL_LABELS = tuple(
    map(_normalize_phrase, ("total", "grand total", "subtotal", "sum", "итог", "всего", "jami", "hammasi"))
)


def match_column_title(title: str) -> str | None:
    return _COLUMNS_BY_TITLE.get(_CURRENCY_SUFFIX_PATTERN.sub("", _normalize_phrase(title[:100])))


def infer_column(title: str) -> str | None:
    """Match by word prefix, for a title such as “Текущий статус отправления”."""
    words = f" {_normalize_phrase(title[:100])}"
    return next((name for prefix, name in _COLUMNS_BY_PREFIX.items() if f" {prefix}" in words), None) or None


def parse_outcome(status: str) -> str | None:
    """Match whole phrases only, since “не доставлен” contains “доставлен”."""
    return _OUTCOMES_BY_STATUS.get(_normalize_phrase(status[:100]))


def parse_reason(text: str, outcome: str) -> str:
    """Return the reason code whose name in any language matches `text`, or `other`."""
    reasons = FAILURE_REASONS if outcome == "failed" else REFUSAL_REASONS
    key = _normalize_phrase(text[:100])
    return next((code for code, name in reasons.items() if key in _get_reason_keys(code, name)), "other")


def is_total_label(cell: str) -> bool:
    return _normalize_phrase(cell[:100]).startswith(_TOTAL_LABELS)


def _get_reason_keys(code: str, name: LazyText) -> set[str]:
    return {_normalize_phrase(code), *(_normalize_phrase(name.translate(language)) for language in LANGUAGES)}
