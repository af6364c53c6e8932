"""Projecting inline markup from a source text onto its translation, by word alignment (as Bergamot does).

Each span gets the contiguous target words that align best with its source words. A child is projected inside its
parent and siblings exclude each other, so the result nests whatever the alignment is.
"""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from seq2seq_hf.documents.units import Span

type Offsets = tuple[int, int]

_WORD = regex.compile(r"[\p{L}\p{N}\p{Co}]")
_MIN_WEIGHT = 0.45  # a target word with less of its alignment in a span counts against that span


class SentenceAlignment(NamedTuple):
    """The soft word alignment of one sentence. Offsets are characters of the whole source and translation."""

    source_words: Sequence[Offsets]
    target_words: Sequence[Offsets]
    weights: np.ndarray  # (target_words, source_words)


class AlignedText(NamedTuple):
    text: str
    sentences: Sequence[SentenceAlignment] = ()


def project_spans(source: str, spans: list[Span], translation: AlignedText) -> list[Span]:
    """Return `spans` of `source` with offsets into `translation.text`, in text order."""
    return _Projector(source, translation).project_siblings(spans, (0, len(source)), (0, len(translation.text)))


class _Projector:
    def __init__(self, source: str, translation: AlignedText) -> None:
        self._source, self._target = source, translation.text
        sentences = [sentence for sentence in translation.sentences if sentence.weights.size]
        self._sentences = [self._sharpen_alignment(sentence) for sentence in sentences]
        self._sentence_ends = [sentence.source_words[-1][1] for sentence in sentences]

    def project_siblings(self, spans: list[Span], source_bounds: Offsets, target_bounds: Offsets) -> list[Span]:
        """Project `spans`, which lie in `source_bounds`, to disjoint ranges in `target_bounds`."""
        pairs = [(span, self._score_words(span.start, span.end, target_bounds)) for span in spans if span.closing]
        pairs.sort(key=lambda pair: -max((score for _, score in pair[1]), default=0.0))
        offset = target_bounds[0]
        is_taken = bytearray(target_bounds[1] - offset)
        projected = []
        for span, scored_words in pairs:
            if (span.start, span.end) == source_bounds and len(pairs) == 1:
                start, end = target_bounds
            elif not self._source[span.start : span.end].strip():
                start = end = self._locate_anchor(span.start, source_bounds, target_bounds)
            else:
                start, end = self._select_range(span, scored_words, is_taken, offset)
            is_taken[start - offset : end - offset] = b"\1" * (end - start)
            children = self.project_siblings(span.children, (span.start, span.end), (start, end))
            projected.append(Span(start, end, span.opening, span.closing, children))
        # Anchors keep their order, which timestamps require.
        anchors = [span for span in spans if not span.closing]
        positions = sorted(self._locate_anchor(span.start, source_bounds, target_bounds) for span in anchors)
        projected += [Span(start, start, span.opening) for span, start in zip(anchors, positions, strict=True)]
        projected.sort(key=lambda span: (span.start, span.end))
        for previous, span in itertools.pairwise(projected):
            if span.start < previous.end:  # only an empty span can lie inside a sibling
                _move_empty_span(span, previous.end)
        return projected

    def _sharpen_alignment(self, sentence: SentenceAlignment) -> SentenceAlignment:
        """Return `sentence` with rows that sum to one, after evidence from the words themselves."""
        source = np.array([self._source[start:end] for start, end in sentence.source_words])
        target = np.array([self._target[start:end] for start, end in sentence.target_words])
        weights = sentence.weights + 1e-4  # (target, source)
        weights = weights * np.where(_is_word(target)[:, None] == _is_word(source), 1.0, 0.05)
        # A copied name, number or placeholder aligns with itself; attention chooses among its occurrences.
        is_letter = np.strings.isupper(source) & (np.strings.str_len(source) == 1)  # `A` and `I` are ordinary words
        is_copy = (target[:, None] == source) & ~np.strings.islower(source) & ~is_letter
        weights = np.where(is_copy, 100 * weights + 5, weights * np.where(is_copy.any(axis=0), 0.2, 1.0))
        # Balancing the columns moves weight to source words that attention passed over.
        weights = weights / weights.sum(axis=1, keepdims=True)
        weights = weights / np.sqrt(weights.sum(axis=0))
        return sentence._replace(weights=weights / weights.sum(axis=1, keepdims=True))

    def _score_words(self, start: int, end: int, target_bounds: Offsets) -> list[tuple[Offsets, float]]:
        """Score the target words in `target_bounds`: positive if they translate `source[start:end]`."""
        scored_words: list[tuple[Offsets, float]] = []
        for index in range(bisect.bisect_right(self._sentence_ends, start), len(self._sentences)):
            source_words, target_words, weights = self._sentences[index]
            if source_words[0][0] >= end:
                break
            is_inside = [word_start < end and word_end > start for word_start, word_end in source_words]
            scores = (weights @ is_inside - _MIN_WEIGHT).tolist()
            scored_words += [
                ((max(word_start, target_bounds[0]), min(word_end, target_bounds[1])), score)
                for (word_start, word_end), score in zip(target_words, scores, strict=True)
                if word_start < target_bounds[1] and word_end > target_bounds[0]
            ]
        return scored_words

    def _select_range(
        self, span: Span, scored_words: list[tuple[Offsets, float]], is_taken: bytearray, offset: int
    ) -> Offsets:
        """Return the free run of words with the highest total score (Kadane's algorithm), or an empty range."""
        content = self._source[span.start : span.end].strip()
        best_range, best_score = None, -np.inf
        run_start, run_score, previous_end = 0, -np.inf, offset
        for (start, end), score in scored_words:
            if 1 in is_taken[min(previous_end, start) - offset : end - offset]:
                run_score = -np.inf
            previous_end = end
            if 1 in is_taken[start - offset : end - offset]:
                continue
            # Punctuation is at an edge of the target range only if it is at that edge of the source range.
            is_word = _WORD.search(self._target, start, end)
            if run_score <= 0 and (is_word or not _WORD.match(content)):
                run_start, run_score = start, 0.0
            run_score += score
            if run_score > best_score and (is_word or not _WORD.match(content[-1:])):
                best_range, best_score = (run_start, end), run_score
        is_partial_word = self._is_inside_word(span.start) or self._is_inside_word(span.end)
        if best_range and not is_partial_word:
            return best_range
        # Part of a word, or text that the model did not read such as an emoji, is located verbatim.
        estimate = span.start * len(self._target) // len(self._source)
        estimate = min(max(estimate, offset), offset + len(is_taken))
        start, end = best_range or (max(offset, estimate - 200), min(offset + len(is_taken), estimate + 200))
        start = self._target.find(content, start, end)
        if start >= 0 and 1 not in is_taken[start - offset : start + len(content) - offset]:
            return start, start + len(content)
        position = scored_words[-1][0][1] if scored_words else estimate
        return best_range or (position, position)

    def _locate_anchor(self, position: int, source_bounds: Offsets, target_bounds: Offsets) -> int:
        """Return the target offset after the translation of the word before `position`."""
        if position <= source_bounds[0] or position >= source_bounds[1]:
            return target_bounds[position > source_bounds[0]]
        word_end = position
        while word_end > source_bounds[0] and self._source[word_end - 1].isspace():
            word_end -= 1
        scored_words = self._score_words(word_end - 1, word_end, target_bounds)
        if not scored_words:
            estimate = position * len(self._target) // len(self._source)
            return min(max(estimate, target_bounds[0]), target_bounds[1])
        (_, end), _ = max(scored_words, key=lambda scored_word: scored_word[1])
        return end + (word_end < position and end < target_bounds[1] and self._target[end] == " ")

    def _is_inside_word(self, position: int) -> bool:
        neighbours = self._source[max(position - 1, 0) : position + 1]
        return len(neighbours) == 2 and neighbours.isalnum() and max(neighbours) < "\u2e80"  # CJK has no word breaks


def _is_word(words: np.ndarray) -> np.ndarray:
    return np.array([_WORD.search(word) is not None for word in words.tolist()])


def _move_empty_span(span: Span, position: int) -> None:
    span.start = span.end = position
    for child in span.children:
        _move_empty_span(child, position)
