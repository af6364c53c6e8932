"""Find where a translation has the spans of its source, so that training can mask both with one marker."""

from collections.abc import Iterator, Sequence

import regex

from seq2seq_hf.text.numbers import MONTH
from seq2seq_hf.text.profile import LanguageProfile
from seq2seq_hf.text.spans import Span, find_spans

_BARE_NUMBERS = [  # the coarsest first: 17:30 is also 17 and 30
    regex.compile(rf"(?:{MONTH})(*SKIP)(*FAIL)|{pattern}")
    for pattern in (
        r"\d+点\d+分?|\d+(?:(?:[.,:/–-]| ?h ?| (?=\d{3}(?!\d)))\d+)*",
        r"\d+(?:(?:[.,]| (?=\d{3}(?!\d)))\d+)*",
    )
]
_TIME = regex.compile(r"(?<![\d:])(\d\d?)(?:(?:[:.]| ?h ?| heures? )(\d\d)| ?h\b| heures?)?(?!\d)")
_MERIDIEM = regex.compile(r"(?i)\d ?[ap]\.?m\b")
_NEXT_WORD = regex.compile(r"[ -]?(\p{LC}+|\p{Lo}{1,4})")
_CHINESE_SCALE = regex.compile("[万亿]")
_SEPARATOR = regex.compile(r"[\d\s.,:/–-]")


def align_spans(
    text: str, spans: Sequence[Span], translation: str, source: LanguageProfile, target: LanguageProfile
) -> list[tuple[Span, Span]]:
    """Pair each of the `spans` of `text` with the part of `translation` that its copy can replace, if there is one."""
    pairs: list[tuple[Span, Span]] = []
    target_spans = find_spans(translation, target, source) if any(span.is_number for span in spans) else []
    for span in sorted(spans, key=lambda span: span.start - span.end):  # the longest first: 5 must not take 5:30
        original = text[span.start : span.end]
        candidates = (
            _find_numbers(original, span.copy, translation, target_spans, target)
            if span.is_number
            else _find_occurrences(original, translation)
        )
        for start, end in candidates:
            if not any(start < other.end and other.start < end for _, other in pairs):
                pairs.append((span, span._replace(start=start, end=end)))
                break
    return sorted(pairs)


def _find_occurrences(original: str, translation: str) -> Iterator[tuple[int, int]]:
    start = translation.find(original)
    while start >= 0:
        end = start + len(original)
        edges = translation[start - 1 : start + 1] if start else "", translation[end - 1 : end + 1]
        if not any(regex.fullmatch(r"[\p{LC}\d]{2}", edge) for edge in edges):
            yield start, end
        start = translation.find(original, end)


def _find_numbers(
    original: str, copy: str, translation: str, target_spans: Sequence[Span], target: LanguageProfile
) -> Iterator[tuple[int, int]]:
    """A match covers the unit exactly if the copy has one. Otherwise the model would learn to drop or repeat it."""
    if _MERIDIEM.search(original) and copy != original:
        hour, minute = (*regex.findall(r"\d+", copy), "00")[:2]
        for time in _TIME.finditer(translation):
            is_same_time = int(time[1]) % 12 == int(hour) % 12 and (time[2] or "00") == minute
            if is_same_time and not _MERIDIEM.match(translation, time.end() - 1):
                yield time.span()
        return
    keys = {_split_number(original), _split_number(copy)}
    for start, end, _, reverse_copy in target_spans:
        if not keys.isdisjoint({_split_number(translation[start:end]), _split_number(reverse_copy)}):
            yield start, end
    digits, unit = _split_number(copy)
    scaled = {start for start, end, _, other in target_spans if _CHINESE_SCALE.search(translation[start:end] + other)}
    for number in (match for pattern in _BARE_NUMBERS for match in pattern.finditer(translation)):
        if _split_number(number[0])[0] != digits or number.start() in scaled:
            continue
        if not unit:
            yield number.span()
        elif (
            not regex.search("^[-−]|[/²³]", copy)
            and (end := _skip_unit(translation, number.end(), target)) > number.end()
        ):
            yield number.start(), end


def _skip_unit(text: str, index: int, profile: LanguageProfile) -> int:
    """Return the index after the unit words, such as `per cent` or `公里`, that start at `index`."""
    if word := _NEXT_WORD.match(text, index):
        lengths = range(len(word[1]), 0, -1) if profile.language == "zh" else [len(word[1])]
        for length in lengths:
            if word[1][:length].lower() in profile.numbers.units:
                end = word.start(1) + length
                # `per` and `pour` continue a unit only as its first word.
                is_complete = profile.language == "zh" or regex.match(r" (?:per|pour)\b", text[end : end + 6])
                return end if is_complete else _skip_unit(text, end, profile)
    return index


def _split_number(number: str) -> tuple[str, str]:
    """Return the digits, and the sign and unit in a canonical order."""
    sign = "-" * number.startswith(("-", "−"))
    return "".join(filter(str.isdecimal, number)), sign + "".join(sorted(_SEPARATOR.sub("", number.lstrip("−"))))
