"""Which side of a pair a column's header or a file's suffix names: `fr`, `fra`, `French`, `text_fr`, `target`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from babel import Locale, localedata

from seq2seq_hf.data.settings import Languages
from seq2seq_hf.text.languages import base_language
from seq2seq_hf.text.typography import normalize

_ROLES = (
    {"source", "src", "input", "original", "front", "原文"},
    {"target", "tgt", "trg", "output", "reference", "back", "译文", "譯文"},
)
_GENERIC_ROLES = (
    {"sentence", "text", "word", "phrase", "term", "expression", "original text"},
    {"translation", "translated", "translated text", "translated sentence", "meaning"},
)
_FILLER = {"text", "texts", "sentence", "sentences", "word", "words", "phrase", "phrases", "translation"}
_REGIONAL = re.compile(r"([a-z]{2,3})[-_](?:[a-z]{2}|hans|hant|latn|cyrl|\d{3})|(.+?) ?\(.+\)")


def is_language(label: str) -> bool:
    """Whether a label is the code or the English name of any language."""
    names = Locale("en").languages
    return base_language(_normalize_label(label)) in names or _normalize_label(label).title() in names.values()


def is_role(label: str) -> bool:
    """Whether a label names a side and no language, as `src` does, although that is also a language's code."""
    return any(_normalize_label(label) in labels for labels in _ROLES)


def names_no_language(label: str) -> bool:
    """Whether a label could head sentences in any language, as `translation` and `non_english` could."""
    return _normalize_label(label).partition(" ")[0] in {"", "non", "foreign", "other", "translated", "meaning"}


def find_sides(labels: Sequence[str], languages: Languages) -> tuple[list[int], list[int]]:
    """The positions of the labels that name the source, and of those that name the target."""
    source, target = ([_score_label(label, side, languages) for label in labels] for side in (0, 1))
    return _find_best_matches(source), _find_best_matches(target)


def find_generic_sides(labels: Sequence[str]) -> tuple[list[int], list[int]]:
    """The same for a header such as `Sentence,Translation`. Either word alone could be data, so both are required."""
    names = [normalize(label).casefold().replace("_", " ").removesuffix("s") for label in labels]
    sources, targets = ([index for index, name in enumerate(names) if name in role] for role in _GENERIC_ROLES)
    return (sources, targets) if sources and targets else ([], [])


def _find_best_matches(scores: list[int]) -> list[int]:
    best = max(scores, default=0)
    return [position for position, score in enumerate(scores) if score == best > 0]


def _score_label(label: str, side: int, languages: Languages) -> int:
    """The very code beats the language, which beats a role: a `source` column may hold provenance."""
    plain, names = _normalize_label(label), _get_language_names(languages[side], languages)
    if plain == _normalize_label(languages[side]):
        return 4
    if plain in names or (plain.isalpha() and base_language(plain) in names):
        return 3
    regional = _REGIONAL.fullmatch(label.strip().lower())
    if regional and (regional[1] or regional[2]) in names and not plain.endswith(" id"):
        return 2
    return int(plain in _ROLES[side] or bool(regional and regional[2] in _ROLES[side]))


@cache
def _get_language_names(code: str, languages: Languages) -> set[str]:
    """A language's code, and its names in English and in both languages of the pair."""
    base = base_language(code)
    locales = filter(localedata.exists, {"en", *map(base_language, languages)})
    names = {base, *(_normalize_label(Locale(locale).languages.get(base, base)) for locale in locales)}
    return names | {"zh": {"mandarin", "汉语"}, "en": {"英文"}}.get(base, set())


def _normalize_label(label: str) -> str:
    """A label without case, accents, separators or filler such as "sentence"."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", normalize(label).casefold()))
    return " ".join(word for word in re.split(r"[\s_./:-]+", unaccented) if word and word not in _FILLER)
