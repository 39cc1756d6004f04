"""Maps Uzbek, Russian and English column titles to template columns."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from shop.core.errors import InvalidArgumentError
from shop.core.text import normalize_text
from shop.i18n import LANGUAGES, JoinedText, LazyText
from shop.importing.report import AmbiguousColumn, ImportReport
from shop.importing.template import EXPORT_COLUMNS

IMPORTED_COLUMNS = tuple(column for column in EXPORT_COLUMNS if column != "available")
OPTION_COLUMNS = ("colour", "size")
SELECTABLE_COLUMNS = (*IMPORTED_COLUMNS, "name", "description", "currency", *OPTION_COLUMNS)

# Titles are transliterated to Latin, so one pattern covers both Uzbek alphabets. The first matching pattern wins.
# The title with the lowest rank gets the column (template titles have rank 0). A tie is reported as a question.
_PRODUCT = r"((mahsulot|tovar|maxsulot|product|item)(ning|lar)? )?"
_IMAGE_WORDS = r"foto\w*|izobrajeni\w+|kartink\w+|rasm\w*|surat\w*|images?|photos?|pictures?"
_COST_PATTERN = (
    r"(?=.*(tsen|nar[xh]|price|cost|sebest)).*\b(zakup|sebest|vxod|prixod|postav|minimaln|(?<!bez )dostavki"
    r"|tan ?nar[xh]|kirim|xarid|kelish|kelgan|olish|olingan|purchase|cost|supply"
    r"|oyiga|oylik|nasiya|muddatli|rassroch|v mesyats|monthly|per month|instalment|installment"
    r"|yetkazib berish nar|(shipping|delivery) price).*"
)
_WHOLESALE_PATTERN = re.compile(r"\b(opt|ulgurji|diler|wholesale|dealer)")
_DISCOUNT_PATTERN = re.compile(r"\b(so skidkoy|aktsi|chegirma(li|dagi)|aksiya|sale\b|discount)")
_OPTION_TITLE_PATTERN = re.compile(r"(?:характеристика: ?|v_)(.+)", re.IGNORECASE)  # MoySklad and Billz option columns
_TITLE_PATTERNS = [
    ("currency", 1, r"(valyuta(si)?|currency)\b.*"),
    ("parent", 1, r"kod tovara modifikatsii"),
    ("archived", 1, r"arxivniy"),
    ("old_price", 1, r"(price old|tsena staraya|chegirmasiz narxi?)\b.*"),
    ("old_price", 1, r"(staraya tsena|tsena (do|bez) skidki|(eski|avvalgi|oldingi) narxi?|old ?price)\b.*"),
    ("old_price", 1, r"(compare at|was|previous) price\b.*"),
    ("price", 2, _COST_PATTERN),
    ("price", 1, r".*\b(tsen[ai]|nar[xh](i|lar|lari)?|baho(si)?|prices?)\b.*"),
    ("price", 1, r"(rozn|roznitsa|roznichnaya|chakana|rrts|retail|naqd|nalichnie)( sum| som)?"),
    ("price", 1, r"(opt|optovaya|optom|ulgurji|wholesale)( sum| som)?"),
    ("price", 2, r"(stoimost|prays|qiymati?)\b.*"),
    ("sku", 1, rf"{_PRODUCT}(artikuli?|art|sku|article|vendor code|part (number|no))( tovara| kodi?| code| no)?"),
    ("sku", 1, r"nomenklatura artikul"),
    ("sku", 2, rf"{_PRODUCT}(kodi?|code|number)( tovara)?"),
    ("sku", 3, r"shtri[xh] ?kodi?|barcode|ean|id"),
    ("name_uz", 1, rf"{_PRODUCT}(nomi?|nomlanishi)|(naimenovanie|nazvanie) nomi?|mahsulot(lar)?( nomlari)?|maxsulot"),
    ("name_ru", 1, r"(polnoe )?(naimenovanie|nazvanie)( tovar\w*| produkt\w*)?|nomenklatura"),
    ("name_ru", 1, r"(naimenovanie|nazvanie) (tovar|produk|izdel|pozits|nomenkl|model|name).*|nomenklatura (ed|xar).*"),
    ("name_ru", 1, r"(rabochee|kratkoe|tovar) (naimenovanie|nazvanie)|(nomi?|name) (naimenovanie|nazvanie)"),
    ("name_ru", 1, r"(tsenovaya )?gruppa nomenklatura\b.*"),
    ("name_ru", 2, r"tovari?|produkt(siya)?|model"),
    ("name_en", 1, rf"{_PRODUCT}(name|title)"),
    ("name_en", 2, r"product|item"),
    ("description_uz", 1, rf"{_PRODUCT}(tavsifi?|tarifi?)"),
    ("description_ru", 1, r"opisanie( tovara)?"),
    ("description_en", 1, rf"{_PRODUCT}description"),
    ("stock", 1, rf"{_PRODUCT}(ostat(ok|ki)|qoldiq|qoldigi|soni|miqdori?|kol ?vo|kolichestvo)\b.*"),
    ("stock", 1, r"(stock|qty|quantity|inventory|on hand|in stock)\b.*|.* (ostatok|qoldiq|soni)"),
    ("stock", 2, r"nalichie|v nalichii|na sklade|omborda|mavjud(ligi)?|count|availability"),
    ("category", 1, rf"{_PRODUCT}(kategoriya(si)?|category|toifa(si)?|turkumi?)( tovara)?"),
    ("category", 1, r"nazvanie kategorii|kategoriya nomi"),
    ("category", 2, r"grupp[ai]( tovar\w*)?|razdel|guruhi?|bolimi?|group"),
    ("brand", 1, r"brendi?|brand|marka(si)?|torgovaya marka"),
    ("brand", 2, r"proizvoditel|ishlab chiqaruvchi|manufacturer|vendor"),
    ("images", 1, rf"(ssilk[ai] na )?({_IMAGE_WORDS})( urls?| link| ssilka)?"),
    ("options", 1, r"variant|xarakteristika"),
    ("colour", 1, r"tsvet|rangi?|colou?r"),
    ("size", 1, r"razmeri?|olchami?|size"),
]
_COMPILED_TITLE_PATTERNS = [(column, rank, re.compile(pattern)) for column, rank, pattern in _TITLE_PATTERNS]
_NON_STOCK_KEYWORDS = re.compile(
    r"\b(upak|v up\b|k[ao]rob|yashi|pachk|komplekte|blok|quti|pack|box|min|nesnij|zakaz|buyurtma|order"
    r"|status|rezerv|reserved|nachal|boshi|prixod|rasxod|kirim|chiqim|prodan|sotil|sold|summa|s[ou]m\b|uzs|value)"
)
_QUANTITY_KEYWORDS = re.compile(r"\b(soni|miqdori?|kol ?vo|kolichestvo|qty|quantity)\b")
_STOCK_KEYWORDS = re.compile(
    r"\b(tovar|ma[hx]sulot|product|item|sht|dona|ed\b|pcs|sklad|ombor|magazin|dokon|filial|stock|hand|invent"
    r"|ostat|qol[dg]|nalich|mavjud|bor\b|dostup|svobod|availab|fakt|tekush|obsh|vsego|jami|umumiy|total|na \d"
    r"|edinits|units|par\b|itogo|konets|prodaj|sotuv|haqiqiy|left|remain|warehouse)"
)
_UNCERTAIN_RANK = 9  # such a column is read only through an explicit override
_LANGUAGE_SUFFIX = re.compile(r" (na |in )?(?:(?P<uz>uz|uzb\w*|ozb\w*)|(?P<ru>ru|rus\w*)|(?P<en>en|eng\w*|angl\w*))$")
_IGNORED_TITLES = {"", "available", "№", "#", "№ п/п", "T/r", "Т/р", "N", "No"}
_TEMPLATE_TITLES = {column.replace("_", " "): column for column in IMPORTED_COLUMNS}


@dataclass(frozen=True)
class ColumnMapping:
    column: str
    rank: int
    detects_language: bool = False  # the title names no language, so it is detected per cell
    option: str = ""  # set if the column holds the values of this variant option


@lru_cache(maxsize=2000)
def match_column_title(title: str) -> ColumnMapping | None:
    if option_match := _OPTION_TITLE_PATTERN.fullmatch(title):
        return ColumnMapping("options", 1, option=option_match[1])
    normalized = normalize_text(title[:100])
    if normalized in _TEMPLATE_TITLES:
        is_generic_title = normalized in {"price", "stock"} and title != normalized
        return ColumnMapping(_TEMPLATE_TITLES[normalized], int(is_generic_title))
    language_match = _LANGUAGE_SUFFIX.search(normalized)
    normalized = normalized[: language_match.start()] if language_match else normalized
    for column, rank, pattern in _COMPILED_TITLE_PATTERNS:
        if pattern.fullmatch(normalized) and not (column == "stock" and _NON_STOCK_KEYWORDS.search(normalized)):
            if column == "stock" and _is_ambiguous_quantity(title):
                return ColumnMapping(column, _UNCERTAIN_RANK)
            if language_match and is_localized_column(column):
                return ColumnMapping(f"{column[:-2]}{language_match.lastgroup}", rank)
            return ColumnMapping(column, rank, is_localized_column(column))
    return None


def _is_ambiguous_quantity(title: str) -> bool:
    """Detect a quantity title with an unknown subject: `Sahifalar soni` is a page count, `Кол-во Чиланзар` is stock.

    Text after a bracket, comma, colon or slash is a unit or a location, and is not a subject.
    """
    subject, keyword_count = _QUANTITY_KEYWORDS.subn("", normalize_text(re.split("[(,:/]", title[:100])[0]))
    has_subject = keyword_count > 0 and re.search("[a-z]{3}", subject) is not None
    return has_subject and not _STOCK_KEYWORDS.search(normalize_text(title[:100]))


def is_localized_column(column: str) -> bool:
    return column.rpartition("_")[2] in LANGUAGES


def score_header(cells: list[str], overrides: dict[str, str]) -> int:
    """Count the distinct template columns that `cells` would map to as a header row."""
    columns = {mapping.column for cell in cells if cell and (mapping := match_column_title(cell))}
    return len(columns | {column for column, title in overrides.items() if title and title in cells})


def assign_columns(header: list[str], overrides: dict[str, str], report: ImportReport) -> dict[int, ColumnMapping]:
    """Return the mappings by column index, and add a question to `report` for each ambiguous column.

    `overrides` maps a field to its column title, or to an empty string to leave the field unmapped.
    """
    titles = _disambiguate_titles(header)
    mappings = {_get_title_index(title, titles): _map_override(column) for column, title in overrides.items() if title}
    candidates_by_column: dict[str, list[tuple[int, ColumnMapping]]] = {}
    for index, title in enumerate(header):
        mapping = match_column_title(title)
        if mapping and index not in mappings and not {mapping.column, mapping.column[:-3]} & overrides.keys():
            candidates_by_column.setdefault(mapping.column, []).append((index, mapping))
    best_ranks = {column: min(mapping.rank for _, mapping in items) for column, items in candidates_by_column.items()}
    has_explicit_name = any(column.startswith("name") and rank < 2 for column, rank in best_ranks.items())
    currency_candidates = candidates_by_column.pop("currency", [])
    for column, candidates in candidates_by_column.items():
        best_rank = best_ranks[column]
        if has_explicit_name and column.startswith("name") and best_rank >= 2:
            continue
        if column in {"price", "stock"}:  # a wrong choice is costly here, so ranks 0 and 1 count as a tie
            best_rank = max(best_rank, 1)
        best_candidates = [(index, mapping) for index, mapping in candidates if mapping.rank <= best_rank]
        if column == "images" or all(mapping.option for _, mapping in candidates):
            mappings.update(candidates)
        elif best_rank == _UNCERTAIN_RANK:
            _add_stock_question([titles[index] for index, _ in candidates], report)
        elif len(best_candidates) == 1 and not (column == "price" and _is_cost_price(header[best_candidates[0][0]])):
            mappings.update(best_candidates)
        else:
            _add_column_question(AmbiguousColumn(column, [titles[index] for index, _ in candidates]), report)
    mappings |= _map_dependent_columns(mappings, [index for index, _ in currency_candidates], titles, overrides)
    for index, mapping in mappings.items():
        if mapping.column in OPTION_COLUMNS:
            mappings[index] = replace(mapping, option=header[index])
    report.columns = {mapping.column: titles[index] for index, mapping in sorted(mappings.items())}
    if not (report.titles or report.questions):  # warn only for the first sheet
        warn_unmapped_columns([title for index, title in enumerate(titles) if index not in mappings], report)
    report.titles = list(filter(None, titles))
    return mappings


def _map_dependent_columns(
    mappings: dict[int, ColumnMapping], currency_indexes: list[int], titles: list[str], overrides: dict[str, str]
) -> dict[int, ColumnMapping]:
    """Map the currency, regular price and code columns, which depend on the assigned price and SKU columns."""
    indexes = {mapping.column: index for index, mapping in mappings.items()}
    unassigned = {index: match_column_title(title) for index, title in enumerate(titles) if index not in mappings}
    candidates = {index: mapping for index, mapping in unassigned.items() if mapping}
    dependent_mappings: dict[int, ColumnMapping] = {}
    if (price_index := indexes.get("price")) is not None:
        has_sole_currency = len(currency_indexes) == 1 and not _is_cost_price(titles[currency_indexes[0]])
        for index in currency_indexes:
            if has_sole_currency or index == price_index + 1:  # with several, each follows its price column
                dependent_mappings[index] = ColumnMapping("currency", 1)
        price_indexes = (index for index, mapping in candidates.items() if mapping.column == "price")
        retail_indexes = [index for index in price_indexes if not _is_non_retail_price(titles[index])]
        is_discounted = _DISCOUNT_PATTERN.search(normalize_text(titles[price_index])) is not None
        if is_discounted and len(retail_indexes) == 1 and "old_price" not in {*indexes, *overrides}:
            dependent_mappings[retail_indexes[0]] = ColumnMapping("regular_price", 1)
    code_indexes = [index for index, mapping in candidates.items() if (mapping.column, mapping.rank) == ("sku", 2)]
    if code_indexes and "sku" in indexes and ("parent" in indexes or "sku" not in overrides):
        dependent_mappings[code_indexes[0]] = ColumnMapping("code", 2)
    return dependent_mappings


def _rank_price_title(title: str) -> tuple[bool, bool]:
    """Sort key that puts the regular retail price first, because users copy the suggested option verbatim."""
    return _is_non_retail_price(title), _DISCOUNT_PATTERN.search(normalize_text(title)) is not None


def _is_non_retail_price(title: str) -> bool:
    return _is_cost_price(title) or _WHOLESALE_PATTERN.search(normalize_text(title)) is not None


def warn_unmapped_columns(titles: list[str], report: ImportReport) -> None:
    if unmapped := [title for title in titles if title not in _IGNORED_TITLES]:
        message = LazyText("These columns are not read: {titles}.", titles=format_titles(unmapped))
        report.add_file_warning(message)


def _is_cost_price(title: str) -> bool:
    return re.fullmatch(_COST_PATTERN, normalize_text(title)) is not None


def _disambiguate_titles(header: list[str]) -> list[str]:
    """Normalize whitespace, and append the column number to duplicate titles."""
    titles = [" ".join(title.split()) for title in header]
    return [
        f"{title} #{number}" if title and titles.count(title) > 1 else title for number, title in enumerate(titles, 1)
    ]


def _get_title_index(title: str, titles: list[str]) -> int:
    for index, other in enumerate(titles):
        if other.casefold() == title.casefold():
            return index
    message = LazyText("The file has no column “{title}”. It has: {titles}.", title=title, titles=format_titles(titles))
    raise InvalidArgumentError(message)


def _map_override(column: str) -> ColumnMapping:
    return ColumnMapping(f"{column}_uz", 0, True) if column in {"name", "description"} else ColumnMapping(column, 0)


def _add_column_question(question: AmbiguousColumn, report: ImportReport) -> None:
    report.questions.append(question)
    message = LazyText(
        'It is not clear which column is the {column}: {titles}. Choose with --column "{column}={first}".',
        column=question.field,
        titles=format_titles(question.titles),
        first=min(question.titles, key=_rank_price_title),
    )
    report.add_question(message)


def _add_stock_question(titles: list[str], report: ImportReport) -> None:
    report.questions.append(AmbiguousColumn("stock", titles))
    message = LazyText(
        'Is the stock in {titles}? If so, add --column "stock={first}"; if not, --column "stock=".',
        titles=format_titles(titles),
        first=titles[0],
    )
    report.add_question(message)


def format_titles(titles: list[str]) -> LazyText:
    return JoinedText(", ", [f"“{title}”" for title in titles if title])
