"""Noticing a text that is in another of a translator's languages than its source language."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import regex
from tokenizers import Tokenizer

from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.text.languages import script_of

_RANK_OFFSET = 3  # of the Zipf-Mandelbrot law, by which probability is proportional to 1 / (rank + offset)
_UNLISTED_RANK = 6000
_MIN_LOG_ODDS = 5.5
_MIN_LOG_ODDS_PER_WORD = 0.8
_MIN_SCRIPT_FRACTION = 0.8
_MIN_CASED_LETTERS = 5  # "OK" or "PDF" alone is at home in any language
_SCRIPT_PROPERTIES = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Hang", "Han"]}
_WORD = regex.compile(  # excludes the parts of addresses, identifiers and placeholders
    r"[\p{Lo}\p{M}]++|(?<![\p{LC}\d_./@#%{$-])\p{LC}[\p{LC}\p{M}'’-]*+(?![\d_/@}]|\.\p{LC})"
)


class TokenFrequencies:
    """A unigram model of each language, from the frequency ranks that a model's shortlists record."""

    def __init__(self, tokenizer: Tokenizer, shortlists: Mapping[str, Shortlist]) -> None:
        self._tokenizer = tokenizer
        self._common_ids = {language: shortlist.common for language, shortlist in shortlists.items()}

    @cached_property
    def _log_probabilities(self) -> dict[str, np.ndarray]:
        tables = {}
        for language, common_ids in self._common_ids.items():
            ranks = np.full(max(self._tokenizer.get_vocab_size(), int(common_ids.max()) + 1), _UNLISTED_RANK)
            ranks[common_ids] = np.arange(len(common_ids))
            weights = 1 / (ranks + _RANK_OFFSET)
            tables[language] = np.log(weights / weights.sum())
        return tables

    def score_text(self, text: str) -> dict[str, float]:
        """Return the log-probability of `text` in each language that has a shortlist."""
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return {language: float(table[ids].sum()) for language, table in self._log_probabilities.items()}


def detect_other_language(
    text: str, source: str, candidates: Sequence[str], frequencies: Sequence[TokenFrequencies]
) -> str | None:
    """Return the language of `candidates` that `text` is clearly in, if that is not `source`."""
    words = _WORD.findall(text)
    letters = "".join(words)
    if len(letters) < (_MIN_CASED_LETTERS if letters.lower() != letters.upper() else 1):
        return None
    if _get_script_fraction(letters, source) < 1 - _MIN_SCRIPT_FRACTION:
        candidates = [code for code in candidates if _get_script_fraction(letters, code) >= _MIN_SCRIPT_FRACTION]
        if len(candidates) < 2:
            return next(iter(candidates), None)
        scores = _score_languages(words, candidates, frequencies)
        return max(scores, key=scores.__getitem__, default=None)
    same_script = [code for code in candidates if _get_script_pattern(code) == _get_script_pattern(source)]
    scores = _score_languages(words, [source, *same_script], frequencies)
    if source not in scores:
        return None
    language = max(scores, key=scores.__getitem__)
    min_log_odds = max(_MIN_LOG_ODDS, _MIN_LOG_ODDS_PER_WORD * len(words))
    return language if scores[language] - scores[source] >= min_log_odds else None


def _score_languages(
    words: list[str], languages: Sequence[str], frequencies: Sequence[TokenFrequencies]
) -> dict[str, float]:
    if all(map(str.isupper, words)):
        words = [word.lower() for word in words]
    # A capitalized word after the first may be a name, which says nothing of the sentence's language.
    text = " ".join(word for index, word in enumerate(words) if not index or not word[0].isupper())
    scores = {code: score for table in reversed(frequencies) for code, score in table.score_text(text).items()}
    return {code: scores[code] for code in languages if code in scores}


def _get_script_fraction(letters: str, language: str) -> float:
    pattern = _get_script_pattern(language)
    # Counted in UTF-8 bytes, a Chinese character weighs as much as three Latin letters.
    return 1 - len(pattern.sub("", letters).encode()) / len(letters.encode()) if pattern else 0.5


@cache
def _get_script_pattern(language: str) -> regex.Pattern[str] | None:
    script = script_of(language)
    try:
        properties = "".join(rf"\p{{Script={name}}}" for name in _SCRIPT_PROPERTIES.get(script or "", [script]))
        return regex.compile(rf"[{properties}\p{{M}}'’-]+")
    except regex.error:  # the code is no known language
        return None
