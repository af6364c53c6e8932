"""What a score hides: accuracy by word frequency, lost numbers and repetitions. After compare-mt (Neubig, 2019)."""

import bisect
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex

from seq2seq_hf.translation.segments import UNSPACED

_WORD = regex.compile(rf"[\w&&{UNSPACED.pattern}]|[\w--{UNSPACED.pattern}]+", regex.V1)
_GROUPED_NUMBER = regex.compile(r"(?<![\d.,])\d{1,3}(?:[ .,'’]\d{3})+(?!\d)")
_FREQUENCY_EDGES = (1, 2, 5, 20, 100)
_LENGTH_BUCKET_COUNT = 6
_MISSED_WORD_COUNT = 12


def split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case, without punctuation. In a script without spaces, each character."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def bucket_by_length(lengths: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the label and the row mask of each range of `lengths`. The ranges have about equally many rows."""
    edges = np.quantile(lengths, np.linspace(0, 1, _LENGTH_BUCKET_COUNT + 1)[1:], method="inverted_cdf")
    for low, high in pairwise([-1, *np.unique(edges).tolist()]):
        mask = (low < lengths) & (lengths <= high)
        yield _format_range(int(lengths[mask].min()), int(high)), mask


def measure_word_accuracy(references: Sequence[list[str]], translations: Sequence[list[str]]) -> dict[str, Any]:
    """Return the F1 of words by their frequency in `references`, and the words that are missed most often.

    A word matches if it is in both a translation and its reference, at any position.
    """
    reference_counts = Counter(word for words in references for word in words)
    translation_counts = Counter(word for words in translations for word in words)
    match_counts: Counter[str] = Counter()
    for reference, translation in zip(references, translations, strict=True):
        match_counts.update(Counter(reference) & Counter(translation))
    buckets: list[list[str]] = [[] for _ in _FREQUENCY_EDGES]
    for word, count in reference_counts.items():
        buckets[bisect.bisect(_FREQUENCY_EDGES, count) - 1].append(word)
    labels = [*(_format_range(low, high - 1) for low, high in pairwise(_FREQUENCY_EDGES)), f"{_FREQUENCY_EDGES[-1]}+"]

    def measure_bucket(label: str, words: list[str]) -> dict[str, Any]:
        expected, produced, matched = (
            sum(counts[word] for word in words) for counts in (reference_counts, translation_counts, match_counts)
        )
        return {"bucket": label, "words": expected, "f1": 200 * matched / (expected + produced)}

    return {
        "by_frequency": [measure_bucket(label, words) for label, words in zip(labels, buckets, strict=True) if words],
        "missed_words": [
            {"word": word, "missed": count, "expected": reference_counts[word]}
            for word, count in (reference_counts - match_counts).most_common(_MISSED_WORD_COUNT)
        ],
    }


def count_numbers(text: str) -> Counter[str]:
    """Count the numbers in `text`, spelled without group separators and with a decimal point."""
    text = _GROUPED_NUMBER.sub(lambda number: regex.sub(r"\D", "", number[0]), unicodedata.normalize("NFKC", text))
    return Counter(number.replace(",", ".") for number in regex.findall(r"\d+(?:[.,]\d+)*", text))


def count_repetitions(words: Sequence[str]) -> int:
    """Count repeated word trigrams, and words that follow themselves. A doubled character can be a word: 妈妈."""
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    doubled_count = sum(first == second and len(first) > 1 for first, second in pairwise(words))
    return len(trigrams) - len(set(trigrams)) + doubled_count


def _format_range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"
