"""Telling a translation that repeats itself from one whose source does."""

from collections.abc import Sequence

import regex

_MAX_REPEAT_WORDS = 10
_WORD = regex.compile(r"[\p{Han}\p{Co}]|(?:(?!\p{Han})[\p{L}\p{M}\p{N}_])+")


def get_forbidden_ngram_size(source: str, output: str) -> int:
    """If `output` loops, return the size of the token n-grams that a second search must not repeat; otherwise 0."""
    words = _find_words(output)
    if len(set(words)) == len(words):
        return 0
    source_words = _find_words(source)
    if len(source_words) == 1:
        return int(len(words) > 2 or len(words[0]) > 1)  # 妈妈 is one word
    if (repeat := _find_adjacent_repeat(words)) and not _find_adjacent_repeat(source_words):
        return 2 if len(repeat) <= 2 else 3
    return 3 if _count_repeated_ngrams(words, 3) > 2 * _count_repeated_ngrams(source_words, 2) + 1 else 0


def remove_repeated_ngrams(source: str, output: str) -> str:
    """Keep one copy of a phrase that still occurs twice in a row after the second search."""
    while (repeat := _find_adjacent_repeat(_find_words(output))) and not _find_adjacent_repeat(_find_words(source)):
        ends = [word.end() for word in _WORD.finditer(output)]
        output = output[: ends[repeat.start - 1]] + output[ends[repeat[-1]] :]
    return output


def _find_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _find_adjacent_repeat(words: Sequence[str]) -> range | None:
    """Return the words that repeat those just before them. One word must occur three times: `nous nous` is French."""
    for size in range(1, min(len(words) // 2, _MAX_REPEAT_WORDS) + 1):
        length = max(size, 2)
        if (start := bytes(map(str.__eq__, words, words[size:])).find(b"\1" * length)) >= 0:
            return range(start + size, start + size + length)
    return None


def _count_repeated_ngrams(words: Sequence[str], size: int) -> int:
    ngrams = list(zip(*(words[start:] for start in range(size)), strict=False))
    return len(ngrams) - len(set(ngrams))
