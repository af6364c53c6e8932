"""Spans of a sentence that are copied instead of translated: addresses, placeholders, codes, numbers and names.

The model reads a marker for each span, and has learned to write that marker where the span belongs. The patterns use
only syntax that JavaScript shares. Each alternative starts only where a run of its characters does, which keeps the
search linear.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from seq2seq_hf.text.numbers import build_number_patterns, convert_clock, convert_number, convert_scaled
from seq2seq_hf.text.profile import LanguageProfile, Masking

# Private-use characters, each one token. Any that a user types is a symbol, so it is itself copied.
MARKERS = "".join(chr(0xE001 + index) for index in range(8))
NUMBER_FLAG = "\ue000"  # precedes a number's marker in the source, since numbers and names differ in grammar

_URL_CHARACTER = r"""[^\s<>"“”«»()\[\]\p{Script=Han}\p{Co}，。！？；：、（）]"""
_URL_PART = rf"{_URL_CHARACTER}|(?<=[/=#_])\p{{Script=Han}}+|\({_URL_CHARACTER}*\)|\[{_URL_CHARACTER}*\]"
_URL_TAIL = rf"(?:{_URL_PART})*(?<![.,;:!?'’…*])"
_START = r"(?<![\p{LC}\d])"
TAG = r"</?[A-Za-z][^<>]{0,500}>"
EMOTICON = r"(?<!\S)(?:[:;=]-?[)(DP]+|<3)(?![\p{L}\d])"
CITATION = r"\[\d[\d, –-]{0,20}\]"
EMOJI_PART = "\\p{Emoji_Modifier}\ufe0f\u200d\U000e0020-\U000e007f"
_PATTERNS = {
    "address": [
        rf"(?<![A-Za-z\d])(?:[A-Za-z]{{2,8}}://|[wW]{{3}}\.|mailto:){_URL_TAIL}",
        r"(?<![\p{LC}\d_.+%'-])[\p{LC}\d_][\p{LC}\d_.+%'-]*@[\p{LC}\d-]+(?:\.[\p{LC}\d-]+)+",
        r"(?<![\p{LC}\d_./-])(?:[A-Za-z\d_.-]+/){0,20}[A-Za-z\d_-]{2,}\.(?:[A-Za-z\d_-]+\.)*(?![ap]m\b)"  # domain, file
        rf"[a-z][a-z\d]{{1,4}}(?![\p{{LC}}\d])(?:/{_URL_TAIL})?",
        r"(?<!\S)(?:[~.]?/|[A-Z]:\\)[\p{LC}\d_./\\-]+(?<!\.)",  # path
        r"(?<![\p{LC}\d_.\\-])[\p{LC}\d_.-]+(?:\\[\p{LC}\d_.-]+)+(?<!\.)|(?<![^\s(])\.[a-z]{3,20}(?!\p{LC})",
        r"(?<![\p{LC}\d_./-])(?:[a-z]\.[a-z]{3,4}|[a-z\d_]{3,}\.[ch])(?![\p{LC}\d'’])",  # a.txt, main.c
        r"(?<![\d+(])(?:(?:\+\d{1,3} ?)?\(\d{2,4}\) ?\d{2,4}|\+\d{1,3} \d{1,4}|0\d{1,4}(?= \d\d))(?:[ .-]\d{2,8})+",
    ],
    "placeholder": [
        r"\{\{[^{}]{1,100}\}\}|[$%#]?\{(?:[^\s{}\p{Co}]{0,50}| [\p{LC}\d_.]{1,50} )\}|\[[A-Z_]{2,50}\]|(?<!\d)%%",
        r"(?<!\d)%(?:[A-Z_]{2,50}%?|(?:\d\$|\([\p{LC}\d_]{1,50}\))?[-+0]?\d{0,2}(?:\.\d)?[hlz]{0,2}[sdifuxc@](?!\p{Ll})|\d\d?)",
        rf"{_START}\$[A-Za-z_][A-Za-z\d_]*|(?<!_)__[\p{{LC}}\d_]{{1,50}}__",
        rf"(?<!\p{{LC}})`[^`]{{1,200}}`|{TAG}|{CITATION}|&#?[A-Za-z\d]{{2,8}};",
    ],
    "code": [
        r"(?<![\p{LC}\d-])(?:[@#]|--(?=[a-z]))[\p{LC}_][\p{LC}\d_-]*",  # handle, hashtag, flag
        rf"{_START}(?:[A-Z](?:#|\+\+)|[A-Z]+&[A-Z]+|[A-Z]{{2,}}\.[A-Z]{{2,4}})(?!\p{{LC}})",  # C++, R&D, ASP.NET
        r"(?<![\p{LC}\d_])[\p{LC}\d]+_+[\p{LC}\d][\p{LC}\d_]*",  # snake_case
        r"(?<![\p{LC}\d\p{Sc}])(?=\p{Lu}+-\d|\p{LC}+\d|\d+(?![AP]M)\p{Lu}|\d+(?!h\d)\p{Ll}+\d)[\p{LC}\d]+"  # A380, 4K
        r"(?:[-./:](?=\p{Lu}*\d|\p{Lu}+(?!\p{LC}))[\p{LC}\d]+)*",
    ],
}
_SYMBOL = r"\p{So}\p{Sm}\p{Co}\p{No}\p{Extended_Pictographic}*"
_SYMBOLS = rf"{EMOTICON}|(?!°)[{_SYMBOL}][{_SYMBOL}\p{{M}}{EMOJI_PART}]*"
_MAY_HAVE_SPAN = regex.compile(r"""[^\p{L} .,:;!?'"’“”„«»()，。：；！？、（）-]|\.\p{L}|[:;-][-()DP]""")
WORD = regex.compile(r"\p{LC}[\p{LC}\p{M}]*")  # only scripts with capitals have names to tell
_NAME = regex.compile(rf"(?:O['’](?=\p{{Lu}}))?{WORD.pattern}(?:-\p{{Lu}}\p{{Ll}}+)*")
_LETTER_RUN = regex.compile(rf"{WORD.pattern}|[\p{{Lo}}\p{{Lm}}\p{{M}}]+")
_CASED = regex.compile(r"\p{LC}")
_MARKER = regex.compile(rf"( ?)(?:{NUMBER_FLAG}[^{NUMBER_FLAG}{MARKERS}]*?)?([{MARKERS}])( ?)")
_FINAL_PUNCTUATION = regex.compile(r"(?r)[\s\p{Terminal_Punctuation}\p{Pf}\p{Pe}\"]*$")


class Span(NamedTuple):
    """`copy` is the span's text as the target language writes it."""

    start: int
    end: int
    kind: str
    copy: str

    @property
    def is_number(self) -> bool:
        return self.kind in ("number", "affixed_number", "currency")


@functools.cache
def build_span_pattern(source: str, target: str) -> regex.Pattern[str]:
    """Compile one named group for each kind of span, for two base language codes."""
    patterns = {kind: "|".join(alternatives) for kind, alternatives in _PATTERNS.items()}
    patterns |= build_number_patterns(source, target) | {"symbol": _SYMBOLS}
    return regex.compile("|".join(f"(?<{name}>{pattern})" for name, pattern in patterns.items()))


def find_spans(text: str, source: LanguageProfile, target: LanguageProfile) -> list[Span]:
    """Return the spans that a pattern identifies, of the kinds that the corpus of `source` copies."""
    if not _MAY_HAVE_SPAN.search(text):  # most sentences, at a twentieth of the cost
        return []
    spans = []
    for match in build_span_pattern(source.language, target.language).finditer(text):
        kind, copy, following = str(match.lastgroup), match[0], text[match.end() : match.end() + 60]
        if kind == "clock":
            kind, copy = "number", convert_clock(copy, target.language)
        elif kind == "scaled":
            kind, copy = "number", convert_scaled(copy, target.language)
        elif kind == "number":
            kind = "affixed_number" if _CASED.match(following) else kind
            copy = convert_number(copy, following, source, target)
        if kind in source.masking.kinds:
            spans.append(Span(*match.span(), kind, copy))
    return spans


def find_names(text: str, source: LanguageProfile, alphabet: frozenset[str]) -> list[Span]:
    """Return the unknown capitalized words, and the words in characters that are not in the model's `alphabet`."""
    masking, matches = source.masking, []
    if masking.names != "none" and not (text.isupper() and source.typography.capitalizes):
        words = list(_NAME.finditer(text))[masking.names == "inner" :]
        any_case = bool(source.typography.simplified)  # a Latin word in Chinese text
        matches = [word for word in words if (any_case or not word[0].islower()) and _is_unknown(word[0], masking)]
    if masking.kinds and not alphabet.issuperset(text):
        for word in _LETTER_RUN.finditer(text):
            letters = word[0].translate(source.typography.simplification_table).lower()
            if 2 * sum(letter in alphabet for letter in letters) < len(letters) or (
                word[0].istitle() and not alphabet.issuperset(letters)
            ):
                matches.append(word)
    return [Span(*match.span(), "name", match[0]) for match in matches]


def _is_unknown(name: str, masking: Masking) -> bool:
    for word in name.lower().split("-"):
        # Where every noun has a capital, as in German, a word that ends in a known noun is a compound.
        endings = range(3, min(len(word), 60) - 3) if masking.capitalizes_nouns else ()
        if word not in masking.usual_forms and not any(
            masking.usual_forms.get(word[i:], "").istitle() for i in endings
        ):
            return True
    return False


def merge_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """Sort `spans`, and merge those that touch, and neighbours such as `Zoë Łukasik` that are no numbers."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        last = merged[-1] if merged else None
        if last and text[last.end : span.start] in (("",) if span.is_number or last.is_number else ("", " ", "-")):
            tail = text[last.end : span.start] + span.copy if span.start >= last.end else text[last.end : span.end]
            merged[-1] = last._replace(end=max(last.end, span.end), copy=last.copy + tail)
        else:
            merged.append(span)
    return merged


def mask_spans(text: str, spans: Sequence[Span], markers: Sequence[str]) -> str:
    """Replace `spans[i]` by `markers[i]`. A space separates a marker from a word that touches it, as after a tag."""
    for span, marker in sorted(zip(spans, markers, strict=False), reverse=True):
        left, right = _find_attached_words(text, span)
        text = text[: span.start] + " " * left + marker + " " * right + text[span.end :]
    return text


def restore_spans(output: str, text: str, spans: Sequence[Span]) -> str:
    """Replace the markers in `output` by the copies of the `spans` of `text`, each exactly once."""
    for span, marker in zip(spans, MARKERS, strict=False):
        if marker not in output:
            output = _insert_marker(output, marker, span.start / max(len(text) - span.end + span.start, 1))
    unused, pieces = dict(zip(MARKERS, spans, strict=False)), _MARKER.split(output)
    restored, copy_end = pieces[0].replace(NUMBER_FLAG, ""), -1
    for before, marker, after, following in zip(*(pieces[offset::4] for offset in range(1, 5)), strict=True):
        following = following.replace(NUMBER_FLAG, "")
        if marker not in unused:
            restored += after + following
            continue
        span = unused.pop(marker)
        left, right = _find_attached_words(text, span)
        # A copy must not run into a word or into other digits. Only a number takes a suffix, as in `2nd`.
        joins_left = regex.search(r"(?:[\p{LC}\d]|\d[.,])$", restored[-2:]) and span.copy[0].isalnum()
        takes_suffix = span.is_number and span.copy[-1].isdigit()
        joins_right = regex.match(r"[.,]?\d" if takes_suffix else r"[\p{LC}\d]", following) and span.copy[-1].isalnum()
        restored += "" if left else before or " " * bool(joins_left or len(restored) == copy_end)
        restored += span.copy
        copy_end = len(restored)
        restored += ("" if right else after or " " * bool(joins_right)) + following
    return restored


def _insert_marker(output: str, marker: str, fraction: float) -> str:
    """Insert at the word boundary that is nearest to `fraction` of the length, before any final punctuation."""
    end = _FINAL_PUNCTUATION.search(output).start()  # type: ignore[union-attr]
    boundaries = [0, *(space.start() for space in regex.finditer(" |(?<=[，、])", output[:end])), end]
    index = min(boundaries, key=lambda boundary: abs(boundary - fraction * end))
    return f"{output[:index]} {marker}{output[index:]}" if index else f"{marker} {output}".strip()


def _find_attached_words(text: str, span: Span) -> tuple[bool, bool]:
    if span.is_number:
        return False, False
    return bool(span.start and _CASED.match(text, span.start - 1)), bool(_CASED.match(text, span.end))
