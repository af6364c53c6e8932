"""Greedy, beam and sampling search in one loop, in NumPy, over any backend.

It finds what `generate()` finds. It is faster because a row leaves the batch as soon as it is finished or pruned,
and because the bookkeeping is done on a few candidates.
"""

import math
from typing import NamedTuple

import numpy as np

from seq2seq_hf.sampling import draw, select_top
from seq2seq_hf.translation.backend import Backend, Sources
from seq2seq_hf.translation.constraints import Constraints, penalize_repeats
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.options import Decoding

_MAX_ARGMAX_PASSES = 8


class Trace(NamedTuple):
    """What the model computed for each token of a hypothesis, the end token included."""

    log_probs: np.ndarray  # (target,)
    attention: np.ndarray  # (target, source); a diagonal prior if the model has no attention


class Hypothesis(NamedTuple):
    ids: list[int]  # without the start and the end token
    score: float  # the log-probability, normalized by length
    trace: Trace | None = None


class _Finished(NamedTuple):
    score: float
    ids: list[int]
    candidate: int  # the end token's index in its step's flattened candidates


class Beams:
    """The unfinished rows of a batch, grouped by sentence, and each sentence's best finished hypotheses."""

    def __init__(self, count: int, direction: Direction, decoding: Decoding, pruning_threshold: float) -> None:
        self.sentences = np.arange(count)  # (rows,)
        self.generated_ids = np.full((count, 1), direction.start_id, np.int32)  # (rows, length)
        self.finished: list[list[_Finished]] = [[] for _ in range(count)]
        self._totals = np.zeros(count, np.float32)  # (rows,) log-probabilities
        self._best_scores = np.full(count, -math.inf)  # of each sentence's finished hypotheses
        self._worst_scores = np.full(count, -math.inf)  # once it has one for each beam
        self._width, self._length_penalty = decoding.num_beams, decoding.length_penalty
        self._end_id, self._threshold = direction.end_id, pruning_threshold

    def advance(self, scores: np.ndarray, token_ids: np.ndarray) -> np.ndarray:
        """Extend each row by its candidates, both `(rows, k)`. Return each new row's flat index among them."""
        count, width, divisor = token_ids.shape[1], self._width, self.generated_ids.shape[1] ** self._length_penalty
        totals, token_ids = (self._totals[:, None] + scores).ravel(), token_ids.ravel()
        sentences = self.sentences.repeat(count)
        order = np.lexsort((-totals, sentences))  # which leaves `sentences` as it is
        is_end = token_ids[order] == self._end_id
        for rank in is_end.nonzero()[0].tolist():
            candidate, sentence = order[rank], sentences[rank]
            if (rank < width or sentences[rank - width] != sentence) and totals[candidate] > -math.inf:
                ids = self.generated_ids[candidate // count, 1:].tolist()
                self._finish(sentence, _Finished(float(totals[candidate] / divisor), ids, candidate))
        kept = order[~is_end]
        if width > 1:
            kept = kept[self._compute_keep_mask(sentences[kept], totals[kept], divisor)]
        self.sentences, self._totals = sentences[kept], totals[kept]
        self.generated_ids = np.concatenate(
            [self.generated_ids[kept // count], token_ids[kept, None]], 1, dtype=np.int32
        )
        return kept

    def _compute_keep_mask(self, sentences: np.ndarray, totals: np.ndarray, divisor: float) -> np.ndarray:
        first = sentences.searchsorted(sentences)  # where each candidate's sentence begins
        leading = totals[first]  # each sentence's best unfinished total
        minimum = np.maximum(leading - self._threshold, self._best_scores[sentences] * divisor - self._threshold / 3)
        can_improve = leading > self._worst_scores[sentences] * divisor
        return can_improve & (totals > minimum) & (np.arange(len(first)) - first < self._width)

    def _finish(self, sentence: int, hypothesis: _Finished) -> None:
        hypotheses = sorted([*self.finished[sentence], hypothesis], key=lambda other: -other.score)[: self._width]
        self.finished[sentence], self._best_scores[sentence] = hypotheses, hypotheses[0].score
        if len(hypotheses) == self._width:
            self._worst_scores[sentence] = hypotheses[-1].score


class _StepRecord(NamedTuple):
    log_probs: np.ndarray  # (rows, k), of the candidates
    attention: np.ndarray | None  # (rows, source)
    origins: np.ndarray  # (rows,): each row's flat index among the previous step's candidates


def search(
    backend: Backend,
    sources: Sources,
    direction: Direction,
    decoding: Decoding,
    pruning_threshold: float = math.inf,
    with_trace: bool = False,
) -> list[list[Hypothesis]]:
    """Return the best hypotheses for each source, best first.

    Args:
        pruning_threshold: Drop a beam once its log-probability is this far behind the best one's, or a third as far
            behind a finished hypothesis of the same score and its own length.
        with_trace: Record each token's log-probability and attention.
    """
    decoder = backend.encode_source(sources, direction, decoding)
    constraints = Constraints(direction, sources, decoder.reserved_columns, decoding.max_new_tokens)
    # Each sentence draws from a stream of its own, so neither its neighbours nor other threads change its result.
    streams = [np.random.default_rng([decoding.seed or 0, *source]) for source in sources if decoding.do_sample]
    beams = Beams(len(sources), direction, decoding, pruning_threshold)
    origins, count, records = np.arange(len(sources)), 1, []
    while len(sentences := beams.sentences):
        token_ids, parents = beams.generated_ids[:, -1].copy(), (origins // count).astype(np.int32)
        step = decoder.decode_step(token_ids, parents, sentences, with_trace)
        scores = penalize_repeats(step, beams.generated_ids, decoding)
        scores = scores.copy() if with_trace else scores  # a trace records the model's own scores
        constraints.apply(scores, beams.generated_ids, sentences)
        rows = np.arange(len(sentences))[:, None]
        if decoding.do_sample:
            uniforms = np.array([streams[sentence].random() for sentence in sentences])
            columns = draw(scores, uniforms, decoding.temperature, decoding.top_k, decoding.top_p)[:, None]
        elif decoding.num_beams == 1:
            columns = scores.argmax(axis=1, keepdims=True)
        else:  # a row has one end token, so with one more candidate it can always fill every beam
            top_scores, columns = _select_candidates(scores, decoding.num_beams + 1)
        if with_trace:
            records.append(_StepRecord(step.log_probs[rows, columns], step.attention, origins))
        top_scores = top_scores if decoding.num_beams > 1 else step.log_probs[rows, columns]
        origins, count = beams.advance(top_scores, step.token_ids[rows, columns]), columns.shape[1]
    results = []
    for sentence, (source, finished) in enumerate(zip(sources, beams.finished, strict=True)):
        # Nothing finishes if every token is forbidden, or if the weights are not finite.
        finished = finished or [_Finished(-math.inf, [], sentence * count)]
        traces = (_backtrack(records, one, len(source)) if with_trace else None for one in finished)
        results.append([Hypothesis(one.ids, one.score, trace) for one, trace in zip(finished, traces, strict=True)])
    return results


def _select_candidates(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`select_top`, which may overwrite `scores`. A few passes of argmax are faster than one partition."""
    if count > min(_MAX_ARGMAX_PASSES, scores.shape[1]):
        return select_top(scores, count)
    flat_scores, offsets = scores.reshape(-1), np.arange(0, scores.size, scores.shape[1])
    top_scores, indices = np.empty((count, len(scores)), np.float32), np.empty((count, len(scores)), int)
    for rank in range(count):
        indices[rank] = best = flat_scores.reshape(scores.shape).argmax(axis=1) + offsets
        top_scores[rank] = flat_scores[best]
        flat_scores[best] = -math.inf
    return top_scores.T, (indices - offsets).T


def _backtrack(records: list[_StepRecord], hypothesis: _Finished, source_length: int) -> Trace:
    target_length, candidate = len(hypothesis.ids) + 1, hypothesis.candidate
    diagonal = np.linspace(0, source_length - 1, target_length)[:, None] - np.arange(source_length)
    log_probs, attention = np.empty(target_length), np.exp(-abs(diagonal))
    for position in reversed(range(target_length)):
        record = records[position]
        row, rank = divmod(candidate, record.log_probs.shape[1])
        log_probs[position], candidate = record.log_probs[row, rank], record.origins[row]
        if record.attention is not None:
            attention[position] = record.attention[row, :source_length]
    return Trace(log_probs, attention / attention.sum(axis=1, keepdims=True))
