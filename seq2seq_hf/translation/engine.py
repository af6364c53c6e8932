"""Translating segments: batching them, searching, and repairing what the model got wrong."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from seq2seq_hf.text.tokenizer import level_of, tokens_of
from seq2seq_hf.translation.alignment import copy_unknowns
from seq2seq_hf.translation.backend import Backend, Sources
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.loops import get_forbidden_ngram_size, remove_repeated_ngrams
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.search import Hypothesis, Trace, search
from seq2seq_hf.translation.segments import Segment, Segmenter


class Output(NamedTuple):
    text: str
    tokens: list[str]
    score: float
    trace: Trace | None


@dataclass(eq=False)
class Engine:
    """One direction of one model."""

    get_backend: Callable[[], Backend]
    config: Mapping[str, Any]
    tokenizer: Tokenizer
    """With no padding or truncation, and used by no transformers tokenizer, which would change its settings."""
    direction: Direction
    pruning_threshold: float = math.inf
    thread_count: int = 1

    def __post_init__(self) -> None:
        self.segmenter = Segmenter(self.direction.rules, self.tokenizer)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.tokenizer.encode_special_tokens = True  # which a pickled tokenizer forgets

    def translate(self, segments: Sequence[Segment], decoding: Decoding, with_trace: bool = False) -> list[Output]:
        """Return the best translation of each segment."""
        best = [hypotheses[0] for hypotheses in self._search(segments, decoding, self.pruning_threshold, with_trace)]
        loop_sizes: dict[int, int] = {}
        if self.direction.rules.source.masking.kinds:  # otherwise the text is no prose, and may repeat as it likes
            for index, (segment, hypothesis) in enumerate(zip(segments, best, strict=True)):
                if size := get_forbidden_ngram_size(segment.marked, self.tokenizer.decode(hypothesis.ids)):
                    loop_sizes[index] = size
        # Forbidding repeats everywhere would cost time and good translations, so only loops are searched again.
        # Short runs of characters cannot be forbidden at all.
        for size in () if level_of(self.tokenizer) == "character" else set(loop_sizes.values()):
            indices = [index for index in loop_sizes if loop_sizes[index] == size]
            stricter = replace(decoding, no_repeat_ngram_size=min(size, decoding.no_repeat_ngram_size or size))
            retried = self._search([segments[index] for index in indices], stricter, self.pruning_threshold, with_trace)
            for index, hypotheses in zip(indices, retried, strict=True):
                best[index] = hypotheses[0]
        return [self._build_output(segments[index], one, index in loop_sizes) for index, one in enumerate(best)]

    def find_alternatives(self, segments: Sequence[Segment], decoding: Decoding) -> list[list[Output]]:
        """Return as many translations of each segment as there are beams."""
        results = zip(segments, self._search(segments, decoding, math.inf, with_trace=False), strict=True)
        return [[self._build_output(segment, one) for one in hypotheses] for segment, hypotheses in results]

    def _search(
        self, segments: Sequence[Segment], decoding: Decoding, pruning_threshold: float, with_trace: bool
    ) -> list[list[Hypothesis]]:
        if not segments:
            return []
        backend, with_trace = self.get_backend(), with_trace or self.direction.unknown_id is not None
        sources = sorted(dict.fromkeys(tuple(segment.ids) for segment in segments), key=len, reverse=True)
        batches = list(_split_batches(sources, backend.batch_token_count / math.sqrt(decoding.num_beams)))

        def search_batch(batch: Sources) -> list[list[Hypothesis]]:
            return search(backend, batch, self.direction, decoding, pruning_threshold, with_trace)

        if backend.is_single_threaded and (thread_count := min(self.thread_count, len(batches))) > 1:
            with ThreadPoolExecutor(thread_count) as executor:  # no thread outlives the call, so forking is safe
                results = list(executor.map(search_batch, batches))
        else:
            results = list(map(search_batch, batches))
        by_source = dict(zip(sources, (hypotheses for batch in results for hypotheses in batch), strict=True))
        return [by_source[tuple(segment.ids)] for segment in segments]

    def _build_output(self, segment: Segment, hypothesis: Hypothesis, has_looped: bool = False) -> Output:
        tokens = tokens_of(hypothesis.ids, self.tokenizer)
        if hypothesis.trace and self.direction.unknown_id in hypothesis.ids:
            tokens = copy_unknowns(segment, tokens, hypothesis.trace.attention, self.tokenizer)
        text = self.tokenizer.decoder.decode(tokens)
        text = self.segmenter.restore(segment, remove_repeated_ngrams(segment.marked, text) if has_looped else text)
        return Output(text, tokens, hypothesis.score, hypothesis.trace)


def _split_batches(sources: Sources, token_count: float) -> Iterator[Sources]:
    """Split `sources`, longest first, into batches of about `token_count` tokens with padding."""
    start = 0
    while start < len(sources):
        stop = start + math.ceil(token_count / len(sources[start]))
        yield sources[start:stop]
        start = stop
