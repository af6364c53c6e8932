"""What the search may write next. Together these make sure that output is neither empty, endless nor invented."""

import math
from collections.abc import Sequence

import numpy as np

from seq2seq_hf.text.profile import LONG_SENTENCE
from seq2seq_hf.translation.backend import Sources, Step
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.options import Decoding


class Constraints:
    """The rules for one batch of sources.

    A translation's length stays within what the training corpus showed for its source's, it holds no control token,
    and it uses only its source's markers, each at most once.
    """

    def __init__(
        self, direction: Direction, sources: Sources, reserved_columns: np.ndarray, max_new_tokens: int | None = None
    ) -> None:
        self._end_column, self._banned_columns = reserved_columns[0], reserved_columns[1:]
        self._marker_ids = direction.marker_ids
        marker_ids = self._marker_ids.tolist()
        self._has_marker = np.array([[marker in source for marker in marker_ids] for source in map(set, sources)])
        self._has_markers = bool(self._has_marker.any())
        self._min_lengths, self._max_lengths = compute_length_limits(direction, sources)
        if max_new_tokens:
            self._max_lengths = self._max_lengths.clip(max=max_new_tokens + 1)
            self._min_lengths = np.minimum(self._min_lengths, self._max_lengths)
        self._unbounded_lengths = range(self._min_lengths.max(), self._max_lengths.min())

    def apply(self, scores: np.ndarray, generated_ids: np.ndarray, sentences: np.ndarray) -> None:
        """Lower `scores` `(rows, columns)` in place. Row `r` has `generated_ids[r]` for source `sentences[r]`."""
        if self._has_markers:
            rows, markers = self._has_marker[sentences].nonzero()
            is_unused = (generated_ids[rows] != self._marker_ids[markers, None]).all(axis=1)
            allowed = rows[is_unused], self._banned_columns[markers[is_unused]]
            allowed_scores = scores[allowed]
        scores[:, self._banned_columns] = -math.inf
        if self._has_markers:
            scores[allowed] = allowed_scores
        length = generated_ids.shape[1]  # with the start token, which stands in for the token to come
        if length in self._unbounded_lengths:
            return
        scores[length < self._min_lengths[sentences], self._end_column] = -math.inf
        if (too_long := (length >= self._max_lengths[sentences]).nonzero()[0]).size:
            end_scores = scores[too_long, self._end_column]
            scores[too_long] = -math.inf
            scores[too_long, self._end_column] = end_scores


def compute_length_limits(direction: Direction, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and the maximum length of each source's translation. All lengths count the end token."""
    limits, lengths = direction.rules.source.lengths, np.array(list(map(len, sources)))
    translated_lengths = lengths - [_count_shown_tokens(source, direction) for source in sources]
    min_ratios = np.where(
        translated_lengths >= LONG_SENTENCE, max(limits.min_ratio, limits.long_ratio), limits.min_ratio
    )
    min_lengths = np.maximum(np.floor(min_ratios * translated_lengths) - 1, 2)
    return min_lengths.astype(int), np.ceil(limits.max_ratio * lengths).astype(int) + 4


def _count_shown_tokens(source: Sequence[int], direction: Direction) -> int:
    """Count the tokens from each number's flag up to its marker, which alone stands for them in the translation."""
    count, is_shown = 0, False
    if direction.number_flag_id in source:
        marker_ids = direction.marker_ids.tolist()
        for token in source:
            is_shown = token == direction.number_flag_id or (is_shown and token not in marker_ids)
            count += is_shown
    return count


def penalize_repeats(step: Step, generated_ids: np.ndarray, decoding: Decoding) -> np.ndarray:
    """Return the step's scores after `repetition_penalty` and `no_repeat_ngram_size`, as `generate()` applies them."""
    scores, penalty, size = step.log_probs, decoding.repetition_penalty, decoding.no_repeat_ngram_size
    if penalty != 1:
        scores = scores if decoding.num_beams > 1 else step.logits
        penalized = np.where(scores < 0, scores * penalty, scores / penalty)
        scores = np.where(_find_tokens(step.token_ids, generated_ids), penalized, scores)
    if 0 < size <= generated_ids.shape[1]:
        ngrams = np.lib.stride_tricks.sliding_window_view(generated_ids, size, axis=1)  # (rows, ngrams, size)
        has_prefix = (ngrams[..., :-1] == generated_ids[:, None, generated_ids.shape[1] - size + 1 :]).all(axis=2)
        banned_ids = np.where(has_prefix, ngrams[..., -1], generated_ids[:, :1])  # the start token is banned anyway
        scores = np.where(_find_tokens(step.token_ids, banned_ids), -math.inf, scores)
    return scores


def _find_tokens(token_ids: np.ndarray, searched_ids: np.ndarray) -> np.ndarray:
    """Return whether each of `token_ids` `(rows, columns)` is in the same row of `searched_ids`."""
    rows = np.arange(len(token_ids))[:, None]
    is_searched = np.zeros((len(rows), max(token_ids.max(), searched_ids.max()) + 1), bool)
    is_searched[rows, searched_ids] = True
    return is_searched[rows, token_ids]
