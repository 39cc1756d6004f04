"""Maps settings to form inputs by their types, so a new setting needs no code here."""

from dataclasses import dataclass, field
from datetime import time
from hashlib import sha256
from typing import Annotated, Any, Literal, get_args, get_origin

from admin.console.forms import FormData
from shop.core.money import format_thousands
from shop.geo.regions import REGIONS
from shop.i18n import LANGUAGE_NAMES, LANGUAGES, LazyText
from shop.settings.delivery import RegionTerms
from shop.settings.fields import SettingMetadata
from shop.settings.model import SETTING_METADATA, Settings

Kind = Literal["switch", "choice", "choices", "number", "money", "time", "line", "list", "text", "secret"]

_MONEY_KEYS = {"delivery.fee", "delivery.free_from", "limits.order_total"}
_MAX_VALUE = 10**15
_OPTION_NAMES: dict[str, LazyText | str] = {
    **{str(code): name for code, name in LANGUAGE_NAMES.items()},
    "mon": LazyText("Monday"),
    "tue": LazyText("Tuesday"),
    "wed": LazyText("Wednesday"),
    "thu": LazyText("Thursday"),
    "fri": LazyText("Friday"),
    "sat": LazyText("Saturday"),
    "sun": LazyText("Sunday"),
}


@dataclass(frozen=True)
class Input:
    path: str  # a setting's key, or a nested path inside its value
    kind: Kind
    value: Any
    options: dict[str, LazyText | str] = field(default_factory=dict)
    may_be_blank: bool = False
    is_unreadable: bool = False  # a secret that is stored but cannot be decrypted

    @property
    def text(self) -> str:
        """The value that the browser submits if the input is not edited."""
        if self.value is None or self.kind == "secret":
            return ""
        match self.kind:
            case "switch":
                return "1" if self.value else ""
            case "number" | "money":
                return format_thousands(self.value)
            case "time":
                return f"{self.value:%H:%M}"
            case "list":
                return ", ".join(map(str, self.value))
            case "choices":
                return ", ".join(option for option in self.options if option in self.value)
        return str(self.value)

    @property
    def fingerprint(self) -> str:
        return compute_fingerprint(self.text)

    def get_submitted_text(self, form: FormData) -> str:
        return ", ".join(form.get_all(self.path))

    def parse_value(self, form: FormData) -> object:
        if self.may_be_blank and not self.get_submitted_text(form).strip():
            return None
        match self.kind:
            case "switch":
                return form.get_flag(self.path)
            case "number":
                return form.get_integer(self.path, high=_MAX_VALUE)
            case "money":
                return form.get_money(self.path, high=_MAX_VALUE)
            case "time":
                return form.get_time(self.path)
        return self.get_submitted_text(form)


@dataclass(frozen=True)
class Setting:
    key: str
    metadata: SettingMetadata
    layout: Literal["single", "languages", "regions"]
    inputs: list[Input]


def compute_fingerprint(text: str) -> str:
    """Hash an input's text, to detect on submission whether it was edited."""
    return sha256(ascii(text.strip().splitlines()).encode()).hexdigest()[:16]


def list_section_settings(settings: Settings, section: str) -> list[Setting]:
    values = getattr(settings, section)
    return [
        _build_setting(f"{section}.{name}", field_info.annotation, getattr(values, name))
        for name, field_info in type(values).model_fields.items()
        if f"{section}.{name}" in SETTING_METADATA
    ]


def _build_setting(key: str, annotation: Any, value: Any) -> Setting:
    metadata = SETTING_METADATA[key]
    if key == "delivery.regions":
        by_region = (_build_region_inputs(f"{key}.{code}", value.get(code, RegionTerms())) for code in REGIONS)
        return Setting(key, metadata, "regions", [field_input for terms in by_region for field_input in terms])
    if annotation == dict[str, str]:
        texts = [Input(f"{key}.{language}", "text", value.get(language)) for language in LANGUAGES]
        return Setting(key, metadata, "languages", texts)
    options = {option: _OPTION_NAMES.get(option, option) for option in _list_options(annotation)}
    return Setting(key, metadata, "single", [Input(key, _infer_input_kind(key, value, bool(options)), value, options)])


def _build_region_inputs(path: str, terms: RegionTerms) -> list[Input]:
    return [
        Input(f"{path}.served", "switch", terms.served),
        Input(f"{path}.fee", "money", terms.fee, may_be_blank=True),
        Input(f"{path}.days", "line", terms.days, may_be_blank=True),
    ]


def _infer_input_kind(key: str, value: object, has_options: bool) -> Kind:
    match value:
        case _ if SETTING_METADATA[key].secret:
            return "secret"
        case bool():
            return "switch"
        case int():
            return "money" if key in _MONEY_KEYS else "number"
        case time():
            return "time"
        case tuple():
            return "choices" if has_options else "list"
    return "choice" if has_options else "line"


def _list_options(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) in (tuple, Annotated):
        return _list_options(get_args(annotation)[0])
    return get_args(annotation) if get_origin(annotation) is Literal else ()
