"""Faults of a whole corpus that no rule for single pairs can see: wrong language labels, and misaligned sides."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import batched, pairwise
from statistics import correlation, fmean, median, pstdev

import regex
from babel import localedata

from seq2seq_hf.data.languages import is_role
from seq2seq_hf.data.pairs import PackedPairs
from seq2seq_hf.data.report import Pair, Report
from seq2seq_hf.data.settings import Cleaning, Languages
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.languages import base_language, language_name, script_of

# Languages that share a script are told apart by words that are common in one and rare in the others.
_COMMON_WORDS = {
    "en": "the|you|and|that|this|with|have|what|are|it|of|she|my|is|to|not",
    "fr": "je|vous|est|les|pas|une|et|nous|elle|dans|pour|le|au|avec|suis",
    "de": "ich|ist|nicht|das|der|und|sie|ein|eine|zu|wir|mit|auf|den|hat",
    "es": "el|los|las|y|por|una|está|qué|yo|muy|pero|del|con|es",
    "it": "che|di|è|sono|per|gli|della|ho|io|questo|non",
    "pt": "não|você|uma|um|é|eu|com|os|ele|ela|em",
    "nl": "het|een|ik|niet|van|zijn|dat|hij|voor|heb",
}
_UNICODE_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Hiragana", "Katakana"], "Kore": ["Hangul"]}
_SAMPLE_ROWS = 300
_WINDOW_ROWS = 100
_MAX_WINDOWS = 100
_MIN_ROWS = 20
_SHIFTS = (-3, -2, -1, 1, 2, 3)


def require_distinct_languages(languages: Sequence[str]) -> Languages:
    """Refuse two spellings of one code, such as `en` and `EN`. Variants such as `en-US` and `en-GB` are distinct."""
    source, target = languages
    if len({(base_language(code), *regex.split("[-_]", code.lower())[1:]) for code in languages}) == 1:
        raise UserError(f"source {source!r} and target {target!r} are one language. Give each side a code of its own.")
    return source, target


def check_languages(
    pairs: PackedPairs, languages: Languages, cleaning: Cleaning, reorder_columns: bool, report: Report
) -> None:
    """Exchange the sides of `pairs` if their scripts show them to be swapped, and refuse other wrong labels."""
    sample = pairs.take(range(0, len(pairs), len(pairs) // _SAMPLE_ROWS + 1))
    sides = [[pair.source.lower() for pair in sample], [pair.target.lower() for pair in sample]]
    script_patterns = [_build_script_pattern(code) for code in languages]
    word_patterns = [_build_word_pattern(code) for code in languages]
    is_swapped = len(sample) >= 3 and _measure_swap(sides, word_patterns) > 0.4
    if _measure_swap(sides, script_patterns) > 0.7 or (is_swapped and reorder_columns):
        pairs.swap_sides()
        sides.reverse()
        report.warnings.append(f"{pairs.name} has {languages[1]} before {languages[0]}, so its sides were swapped.")
        is_swapped = False
    problems = [problem for side in (0, 1) if (problem := _describe_wrong_language(sides[side], languages[side]))]
    if is_swapped:
        problem = (
            f"{pairs.name} looks swapped: its {languages[0]} side reads like {languages[1]}, or the reverse. "
            "Exchange --source and --target, or the columns (--columns 2,1)."
        )
    elif problems:
        problem = f"{pairs.name}: {'; '.join(problems)}. Check the source and target languages."
    else:
        return
    _refuse_or_warn(problem, "refuse_wrong_language", cleaning, report)


def check_alignment(pairs: PackedPairs, cleaning: Cleaning, report: Report) -> None:
    if pair := _find_misalignment(pairs):
        problem = (
            f"{pair.file} looks misaligned by line {pair.line:,}: from there the two sides stop matching in length "
            "and punctuation. Look for a lost or split line."
        )
        _refuse_or_warn(problem, "refuse_misaligned", cleaning, report)


def _refuse_or_warn(problem: str, rule: str, cleaning: Cleaning, report: Report) -> None:
    if getattr(cleaning, rule):
        raise UserError(f"{problem} To use it as it is, set cleaning.{rule}=false, or pass --no-clean.")
    report.warnings.append(problem)


def _measure_swap(sides: list[list[str]], patterns: list[str | None]) -> float:
    """Return by how much each language's pattern matches the other side more often than its own, summed: -2 to 2."""
    return sum(
        _measure_matches(sides[1 - side], pattern) - _measure_matches(sides[side], pattern)
        for side, pattern in enumerate(patterns)
        if pattern
    )


def _measure_matches(texts: list[str], pattern: str) -> float:
    return fmean(map(bool, map(regex.compile(pattern).search, texts)))


def _describe_wrong_language(texts: list[str], code: str) -> str | None:
    texts = [text for text in texts if regex.search(r"\p{L}", text)]
    if len(texts) >= 3 and (pattern := _build_script_pattern(code)) and _measure_matches(texts, pattern) < 0.1:
        return f"its {code} side, such as {texts[0][:30]!r}, is not in the script of {language_name(code)}"
    if len(texts) >= _MIN_ROWS and base_language(code) in _COMMON_WORDS:
        fractions = {other: _measure_matches(texts, _build_word_pattern(other) or "") for other in _COMMON_WORDS}
        best = max(fractions, key=fractions.__getitem__)
        if fractions[best] > 0.5 and fractions[base_language(code)] < 0.1:
            return f"its {code} side, such as {texts[0][:30]!r}, reads like {language_name(best)}"
    return None


@cache
def _build_script_pattern(code: str) -> str | None:
    """Return a pattern for the scripts that a language is written in, or None for a label such as `src` or `date`."""
    language = base_language(code)
    if is_role(code) or not localedata.exists(language):
        return None
    locales = [name for name in localedata.locale_identifiers() if name.startswith(f"{language}_")]
    locales = [name for name in locales if not name.startswith("zh_Latn")]  # pinyin must be asked for by its tag
    stated, usual = (regex.findall(r"(?i)[-_]([a-z]{4})(?![a-z])", text) for text in (code, " ".join(locales)))
    scripts = {script.title() for script in stated or [*usual, script_of(code)] if script}
    names = [name for script in scripts for name in _UNICODE_SCRIPTS.get(script, [script])]
    patterns = [rf"\p{{Script={name}}}" for name in names if _is_unicode_script(name)]
    return "|".join(patterns) or None


def _is_unicode_script(name: str) -> bool:
    try:
        return bool(regex.compile(rf"\p{{Script={name}}}"))
    except regex.error:  # a style such as Aran, or no script at all
        return False


def _build_word_pattern(code: str) -> str | None:
    words = _COMMON_WORDS.get(base_language(code))
    return words and rf"\b(?:{words})\b"


def _find_misalignment(pairs: PackedPairs) -> Pair | None:
    """Return the end of the first of two consecutive sampled windows that are misaligned. One alone may be chance."""
    if (row_count := len(pairs)) < _MIN_ROWS:
        return None
    size = min(_WINDOW_ROWS, row_count)
    starts = range(0, row_count - size + 1, max(size, row_count // _MAX_WINDOWS))
    windows = list(batched(pairs.take(start + offset for start in starts for offset in range(size)), size))
    verdicts = [(window[-1], verdict) for window in windows if (verdict := _is_misaligned(window)) is not None]
    neighbours = pairwise(verdicts * 2 if len(windows) == 1 else verdicts)
    return next((end for (end, first), (_, second) in neighbours if first and second), None)


def _is_misaligned(window: Sequence[Pair]) -> bool | None:
    """None if the window cannot tell, as where a file is sorted by length and has no questions."""
    sources, targets = [pair.source for pair in window], [pair.target for pair in window]
    lengths = [[math.log(len(text) + 5) for text in side] for side in (sources, targets)]
    questions = [[float(text.endswith(("?", "？", "؟"))) for text in side] for side in (sources, targets)]
    usual = median(lengths[1]) - median(lengths[0])

    def mismatch(shift: int) -> float:
        return fmean(
            abs(lengths[1][row + shift] - lengths[0][row] - usual) + abs(questions[1][row + shift] - questions[0][row])
            for row in range(max(_SHIFTS), len(window) - max(_SHIFTS))
        )

    if min(map(mismatch, _SHIFTS)) < 0.8 * mismatch(0) - 1 / len(window):
        return True
    agreements = [correlation(*sides) for sides in (lengths, questions) if min(map(pstdev, sides)) > 0.2]
    return max(agreements) < 0.3 if agreements else None
