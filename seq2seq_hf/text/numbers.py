"""Find a number with its unit, and write it so that it has the same value in the target language.

Whatever is ambiguous, such as the 1.8 of a version or the 12.05 of a date, stays as typed.
"""

from decimal import Decimal

import regex

from seq2seq_hf.text.profile import LanguageProfile, NumberFormat

_WORD_END = r"(?![\p{LC}\d'’])"
_AMOUNT = r"(?:\d{1,3}(?: \d{3})+(?!\d)|\d+)(?:(?:[.,:/–-]| x )\d+)*"
_UNIT = (
    r"(?:(?:[kMGTmµμcdn]?(?:g|m|l|L|W|Wh|V|Hz|B|J|Pa|mol|cal|bps|bit)|[mµμn]s|[mk]Ah?|K[Bgm]|[KMGT]iB|mcg|mmHg|IU|ppm"
    rf"|mph|kph|rpm|psi|dpi|px|ft|lbs?|oz|°[CF]?)[²³]?(?:/(?:[hs]|[kmd]?[glLm])[²³]?)?{_WORD_END}|[%‰℃]|[kM]?\p{{Sc}}(?!\d))"
)
# Units that a space tells from a plural or a code, attached scales, and an inch mark that closes no quotation.
_SUFFIX = rf"""(?: (?:[st]|[kMGT]o|bn)|[kKM]|bn){_WORD_END}|"(?<!(?:^|[\s(])"[^"]{{0,300}}")"""
_SCALE_WORD = r"[ -]?(?:hundred )?(?:thousand|[mM]illion|[bB]illion|[tT]rillion)"
_CURRENCY = r"(?:(?<!\p{LC})[A-Z]{1,3})?\p{Sc} ?"
_NUMBER = (
    r"(?:(?<![\p{LC}\d%).,/-])[-−–+])?"
    rf"(?:{_CURRENCY})?(?:(?<![^\s(\p{{Sc}}])\.)?"
    rf"{_AMOUNT}(?:,[-–](?!\d))?(?: ?{_UNIT}|{_SUFFIX})?"
)
_MERIDIEM = r""" ?[apAP](?:\.[mM](?:\.(?!["”)]*$))?|[mM])(?!\p{LC})"""
_CLOCK = rf"(?<!\d (?:to|and|or|until) )(?:1[0-2]|0?[1-9])(?:[:.][0-5]\d)?{_MERIDIEM}"
_ENGLISH_SCALE = rf"(?:{_SCALE_WORD}| ?bn|k|(?<=\p{{Sc}}[\d.,]{{1,20}})[KmMB]){_WORD_END}"
_DECIMAL = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,12})?"
_HAN_SCALE = (  # not in words such as 万圣节 (Halloween) and 千克 (kilogram)
    r" ?[多余]?(?:[十百千]?[万萬](?![圣聖一岁歲能维事达科豪花有物])[亿億]?|[十百千]?[亿億]"
    r"|千(?![克米瓦卡焦伏赫兆字升帕牛])|百(?![分货科度]))"
)
_SCALED = {  # Chinese counts in ten thousands, so no word-for-word translation of 500万 keeps its value
    ("en", "zh"): rf"(?:{_DECIMAL}[-–])?{_DECIMAL}{_ENGLISH_SCALE}",
    ("zh", "en"): rf"(?:{_DECIMAL}[-–~])?(?:{_DECIMAL}{_HAN_SCALE}){{1,4}}(?:\d{{1,7}}(?![\d.,年月]))?",
}
MONTH = r"(?:1[0-2]|0?[1-9]) ?月|\d\d世纪\d0年代"  # written with digits in Chinese, and in words elsewhere
_EXPONENTS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12, "bn": 9, "k": 3, "m": 6, "b": 9}
_EXPONENTS |= {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_TARGET_SCALES = {"en": {12: " trillion", 9: " billion", 6: " million"}, "zh": {12: "万亿", 8: "亿", 4: "万"}}
_CHINESE_CURRENCIES = {"$": "美元", "€": "欧元", "£": "英镑"}

_DIGITS = regex.compile(r"\.?\d+(?:[., ]\d+)*")
_RANGE_END = rf"(?: (?:\p{{L}}{{1,4}}|[-–]) |[到至])\p{{Sc}}?(?={_DECIMAL})"
_NEXT_UNIT = regex.compile(rf"(?:{_RANGE_END}{_AMOUNT})?[ -]?(?:{_UNIT}|(\p{{L}}+))")
_SCALED_TERM = regex.compile(rf"({_DECIMAL})(\D*)")


def build_number_patterns(source: str, target: str) -> dict[str, str]:
    """Return the patterns of the numbers that are converted, and of all others, by group name."""
    patterns = {"month": MONTH} if source == "zh" else {}
    # Most languages put the currency of `$5 million` after the scale. As a kind of its own, it is left to a model whose
    # corpus has taught it that.
    scaled = _SCALED.get((source, target), rf"{_AMOUNT}{_SCALE_WORD}{_WORD_END}")
    patterns["currency"] = rf"{_CURRENCY}(?={scaled})"
    if (source, target) in _SCALED:
        patterns["scaled"] = r"(?:(?<![\p{LC}\d-])[-−])?" + _SCALED[source, target]
    if source == "en" and target not in ("en", "zh"):
        # The start of a range has no a.m. or p.m. to convert by, so a range stays as typed.
        return patterns | {"clock": _CLOCK, "number": f"{_NUMBER}(?:{_MERIDIEM})?"}
    return patterns | {"number": _NUMBER}


def convert_clock(time: str, target: str) -> str:
    """Write `5:30 p.m.` on the 24-hour clock."""
    hour, minute = (*regex.findall(r"\d+", time), "00")[:2]
    hour = int(hour) % 12 + 12 * ("p" in time.lower())
    return f"{hour} h {minute}".removesuffix(" 00") if target == "fr" else f"{hour}:{minute}"


def convert_scaled(number: str, target: str) -> str:
    """Write `3-5 million`, `1亿2000万` or `3万5` with the scales of `target`."""
    sign = number[0] if number[0] in "-−" else ""
    *low, high = regex.split(r"(?<=\d)[-–~](?=\d)", number)
    total, exponents = Decimal(), []
    for digits, scale in _SCALED_TERM.findall(high):
        if words := regex.findall("|".join(_EXPONENTS), scale.lower()):
            exponents.append(sum(_EXPONENTS[word] for word in words))
        else:
            exponents.append(exponents[-1] - 1 if len(digits) == 1 else 0)
        total += _parse_decimal(digits).scaleb(exponents[-1])
    values = [_scale_range_start(start.lstrip("-−"), exponents[0], total) for start in low]
    return sign + "-".join(_format_scaled(value, target) for value in [*values, total])


def convert_number(number: str, following: str, source: LanguageProfile, target: LanguageProfile) -> str:
    """Give `number` the separators of `target`. The text `following` it tells a quantity from a label."""
    scaled = _SCALED.get((source.language, target.language))
    if scaled and regex.fullmatch(_DECIMAL, number) and (end := regex.match(rf"{_RANGE_END}({scaled})", following)):
        joined = convert_scaled(f"{number}-{end[1]}", target.language)  # the 3 of `3 to 5 million`
        if (start := joined.partition("-")[0]) != _format_scaled(_parse_decimal(number), target.language):
            return start
    if target.language == "zh" and number[0] in _CHINESE_CURRENCIES and regex.fullmatch(r".[\d.,]{2,}", number):
        number = number[1:] + _CHINESE_CURRENCIES[number[0]]  # `$1` is also a placeholder
    if not (source.numbers.decimal and target.numbers.decimal) or ":" in number or number.isdecimal():
        return number
    unit = _NEXT_UNIT.match(following)
    has_unit = bool(unit and (not unit[1] or unit[1].lower() in source.numbers.units))
    has_unit = has_unit or regex.search(r"[^\d., /–-]", number) is not None
    return _DIGITS.sub(
        lambda digits: _convert_separators(digits[0], source.numbers, target.numbers, has_unit, bool(unit)), number
    )


def _convert_separators(digits: str, source: NumberFormat, target: NumberFormat, has_unit: bool, has_noun: bool) -> str:
    separators = list(dict.fromkeys(regex.findall(r"\D", digits)))
    is_grouped = regex.fullmatch(r"[1-9]\d{0,2}(?:\D\d{3})+", digits) is not None
    group_count = len(regex.findall(r"\D", digits))
    group = decimal = "\0"
    if len(separators) == 2 and separators[1] != " ":  # 1.188,50 is unambiguous in any language
        group, decimal = separators
    elif separators == [source.decimal]:
        if has_unit or is_grouped or source.decimal == ",":  # labels are written with points
            decimal = source.decimal
    elif len(separators) == 1 and is_grouped:
        is_usual = separators == [source.group] and not (source.group == "." and group_count == 3)  # an IP address
        is_count = separators == [" "] and has_noun and group_count == 1  # no telephone number
        if has_unit or is_usual or is_count or digits.endswith("000"):
            group = separators[0]
    pattern = rf"(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{decimal}]\d+)?"
    if not regex.fullmatch(pattern, digits):
        return digits
    return digits.translate({ord(group): target.group, ord(decimal): target.decimal})


def _parse_decimal(digits: str) -> Decimal:
    return Decimal(digits.replace(",", ""))


def _scale_range_start(digits: str, exponent: int, end: Decimal) -> Decimal:
    """In `800 to 2 million` and `2010 to 5 million`, the scale belongs to the second number alone."""
    value = _parse_decimal(digits)
    return value.scaleb(exponent) if value.scaleb(exponent) < end else value


def _format_scaled(value: Decimal, language: str) -> str:
    for exponent, word in _TARGET_SCALES[language].items():
        if value >= 10**exponent:
            return f"{value.scaleb(-exponent).normalize():f}{word}"
    return f"{value.normalize():,f}"
