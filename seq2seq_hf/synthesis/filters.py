"""Detection of teacher output that a student should not learn."""

import unicodedata
from enum import StrEnum

from seq2seq_hf.translation.loops import get_forbidden_ngram_size

# Limits on len(translation) / len(source). The slack exempts short sentences, whose ratio varies widely.
_MIN_LENGTH_RATIO, _MAX_LENGTH_RATIO, _LENGTH_SLACK = 0.5, 2.5, 15
_WIDE_CHARACTER_LENGTH = 3  # a CJK character carries about as much as three letters
_MAX_COPIED_WORDS = 2  # names and loanwords are often the same in both languages


class DropReason(StrEnum):
    EMPTY = "empty"
    LOOPING = "looping"
    TRUNCATED = "truncated"
    UNTRANSLATED = "untranslated"
    UNKNOWN_TOKEN = "unknown token"
    TOO_LONG = "too long"


def find_defect(source: str, translation: str) -> DropReason | None:
    """Return the reason to drop a pair, or None to keep it."""
    source_length, translation_length = _compute_length(source), _compute_length(translation)
    if not any(map(str.isalnum, translation)):
        return DropReason.EMPTY
    if (
        get_forbidden_ngram_size(source, translation)
        or translation_length > _MAX_LENGTH_RATIO * source_length + _LENGTH_SLACK
    ):
        return DropReason.LOOPING
    if translation_length < _MIN_LENGTH_RATIO * (source_length - _LENGTH_SLACK):
        return DropReason.TRUNCATED
    if translation.casefold() == source.casefold() and len(source.split()) > _MAX_COPIED_WORDS:
        return DropReason.UNTRANSLATED
    return None


def _compute_length(text: str) -> int:
    """Return a length in characters that is comparable across scripts."""
    return sum(_WIDE_CHARACTER_LENGTH if unicodedata.east_asian_width(character) == "W" else 1 for character in text)
