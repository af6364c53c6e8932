"""Format an integer as digits, words, a month or a weekday, with CLDR's data."""

import re
from functools import cache

from babel import Locale
from babel.dates import get_day_names, get_month_names
from babel.numbers import format_decimal
from unicode_rbnf import RbnfEngine

# Style -> language -> CLDR rule set for numbers in words.
_RULESETS = {
    "words": {"en": "cardinal", "fr": "cardinal-masculine", "de": "numbering", "zh": "cardinal"},
    "count": {"en": "cardinal-verbose", "zh": "cardinal"},
    "feminine": {"fr": "cardinal-feminine"},
    "ordinal": {"en": "ordinal", "fr": "ordinal-masculine", "de": "ordinal", "zh": "ordinal"},
    "ordinal_feminine": {"fr": "ordinal-feminine"},
    "year": {"en": "numbering-year", "fr": "cardinal-masculine", "de": "numbering-year"},
}
_ENGLISH_ORDINAL_SUFFIXES = {"one": "st", "two": "nd", "few": "rd", "other": "th"}
_load_engine = cache(RbnfEngine.for_language)


def spell_number(number: int, style: str, language: str) -> str:
    """Return `number` in words. The style `count` is British in English (with "and") and uses 两 in Chinese."""
    text = _load_engine(language).format_number(number, ruleset_names=[f"spellout-{_RULESETS[style][language]}"]).text
    # CLDR has the 1990 French spelling and 兆; "vingt et un" and 万亿 are more frequent in real text.
    text = text.replace("-et-", " et ").replace("兆", "万亿").replace(",", "")
    # CLDR omits the plural of "deux cents" and "quatre-vingts" before a scale noun.
    text = re.sub(r"( cent|quatre-vingt)(?= [mb]illi)", r"\1s", text)
    return re.sub("^二(?=百|$)|(?<![十零])二(?=[千万亿])", "两", text) if style == "count" else text


@cache
def format_number(number: int, style: str, language: str) -> str:
    """Return `number` in `style`; README.md lists the styles."""
    match style:
        case "":
            return str(number)
        case "padded":
            return f"{number:02}"
        case "grouped":
            return format_decimal(number, locale=language)
        case "tenths":
            return format_decimal(number / 10, "#,##0.0", locale=language)
        case "hundredths":
            return format_decimal(number / 100, "#,##0.00", locale=language)
        case "nth" if language == "en":
            return f"{number}{_ENGLISH_ORDINAL_SUFFIXES[Locale('en').ordinal_form(number)]}"
        case "nth" | "nth_feminine" if language == "fr":
            return f"{number}e" if number > 1 else "1er" if style == "nth" else "1re"
        case "day" if language == "fr":
            return "1er" if number == 1 else str(number)
        case "year" if language == "zh":
            return "".join(spell_number(int(digit), "words", language) for digit in str(number))
        case "month" | "month_short":
            return get_month_names("wide" if style == "month" else "abbreviated", locale=language)[number]
        case "weekday" | "weekday_short":
            return get_day_names("wide" if style == "weekday" else "abbreviated", locale=language)[number]
        case _:
            return spell_number(number, style, language)
