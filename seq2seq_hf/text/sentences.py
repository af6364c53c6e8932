"""Split a line into the pieces that a sentence-level model can translate. Joined, the pieces give the line back.

The rules are conservative: a model copes with two sentences at once better than with half of one.
"""

import itertools
from collections.abc import Callable, Iterator

import regex

from seq2seq_hf.text.spans import CITATION, EMOJI_PART, build_span_pattern

_ABBREVIATIONS = (
    "Mr Mrs Ms Messrs Dr Prof St Ste Mt Ft Sr Sra Jr Gen Gov Sen Rep Rev Hon Lt Col Sgt Capt Cpl Maj Adm Det Insp "
    "Supt Pres Inc Ltd Co Corp Bros Dept Univ Ave Rd Blvd Nos Fig Vol vol Ch Sec Art pp vs cf etc approx al ed "
    "Jan Feb Apr Aug Sep Sept Oct Okt Nov Dec Dez MM Mme Mlle Me Mgr av apr env ex Hr Fr Frl Nr Str Abs Abb Bd Dipl "
    "Ing Tel Mio Mrd bzw ca evtl ggf inkl sog usw vgl zzgl geb bspw"
)
_OPENERS = "The This That These There It He She We They You I My Our His Her Their Many Some But If In Please What How"
_CLOSERS = rf"""(?:["'’”“)\]」』）*_]| ?»(?!\p{{L}})|</[a-z]{{1,10}}>|{CITATION}){{0,20}}"""
_ABBREVIATION = rf"(?<![\p{{L}}\d'’])(?:\p{{LC}}|Ph\.D|{_ABBREVIATIONS.replace(' ', '|')})"
SENTENCE_END = (
    rf"(?:(?<!{_ABBREVIATION})(?!(?<=No)\. \d)\.|\.(?= (?:{_OPENERS.replace(' ', '|')}) )"
    r"|(?![.。！？])[\p{Sentence_Terminal}…])"
    rf"{_CLOSERS}\s+(?![\s»\p{{Terminal_Punctuation}}])|[。！？](?![。！？])(?:[”’」』）)]|{CITATION}){{0,20}}\s*"
)
_SENTENCE_END = regex.compile(SENTENCE_END)
_ORDINAL = regex.compile(r"(?<![\d.,:])\d{1,3}$")
ORDINAL_POINT_LANGUAGES = ("de", "cs", "da", "et", "fi", "hr", "hu", "is", "lv", "nb", "pl", "sk", "sl", "sr", "tr")
_LIST_NUMBER = regex.compile(r"\s*(?:\d{1,3}|[IVX]{1,4})")
CLAUSE_BREAKS = [  # the strongest first
    r"[;:]\s+|\s[-–—]{1,2}\s+|[；：]",
    r""",["”]?\s+|[，、]""",
    r"\s+",
    rf"(?<=[^\u200d])(?![\p{{M}}{EMOJI_PART}])",
]
_CLAUSE_BREAKS = [regex.compile(pattern) for pattern in CLAUSE_BREAKS]
_WINDOW_CHARACTERS = 2000


def split_sentences(line: str, language: str) -> list[str]:
    """`language` is a base language code."""
    ends, is_lowercase = [], line.islower()
    for match in _SENTENCE_END.finditer(line):
        start, end = match.span()
        is_ordinal = match[0].rstrip() == "." and (
            (start < 20 and _LIST_NUMBER.fullmatch(line, 0, start))
            or (language in ORDINAL_POINT_LANGUAGES and _ORDINAL.search(line[max(start - 4, 0) : start]))
        )
        continues = line[end : end + 1].islower() and not is_lowercase and line[start] not in "。！？"
        if end < len(line) and not (is_ordinal or continues):
            ends.append(end)
    if ends:
        is_inside = _locate_spans(line, language)
        ends = [end for end in ends if not is_inside[end]]
    return [line[start:end] for start, end in itertools.pairwise([0, *ends, len(line)])]


def split_clauses(sentence: str, language: str, measure_load: Callable[[str], float]) -> Iterator[str]:
    """Split a sentence that is too long for the model, at the strongest break near the middle, recursively.

    `measure_load` returns a text's size relative to the model's limit. Above 1 the text is split at punctuation, and
    above 1.5 anywhere outside a span.
    """
    is_inside = _locate_spans(sentence, language)
    ranges = [(0, len(sentence))]
    while ranges:
        start, end = ranges.pop()
        load = measure_load(sentence[start:end]) if end - start <= _WINDOW_CHARACTERS else 2
        patterns = _CLAUSE_BREAKS[: 0 if load <= 1 else 2 if load <= 1.5 else None]
        window_end = min(end, start + _WINDOW_CHARACTERS)
        margin = (window_end - start) // 8  # a break near either end would leave a fragment
        for pattern in patterns:
            breaks = (match.end() for match in pattern.finditer(sentence, start + margin, window_end - margin))
            if candidates := [index for index in breaks if start < index < end and not is_inside[index]]:
                cut = min(candidates, key=lambda index: abs(2 * index - start - window_end))
                break
        else:  # one span fills the middle
            cut = is_inside.find(0, (start + window_end + 1) // 2) if load > 1.5 else end
            cut = is_inside.rfind(0, start, end) if load > 1.5 and cut >= end else cut
        if start < cut < end:
            ranges += [(cut, end), (start, cut)]
        else:
            yield sentence[start:end]


def build_uncut_pattern(language: str) -> regex.Pattern[str]:
    """Return the pattern of the spans that no cut may divide, whatever the target language."""
    return build_span_pattern(language, "en" if language == "zh" else "")


def _locate_spans(text: str, language: str) -> bytearray:
    """Return 1 for each index at which a cut would divide a span."""
    is_inside = bytearray(len(text) + 1)
    for match in build_uncut_pattern(language).finditer(text):
        is_inside[match.start() + 1 : match.end()] = b"\1" * (len(match[0]) - 1)
    return is_inside
