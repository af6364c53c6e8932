"""Translating the plain texts of document units with one engine, sentence by sentence."""

import bisect
import dataclasses
import itertools
from collections.abc import Sequence

from seq2seq_hf.documents.projection import AlignedText, SentenceAlignment
from seq2seq_hf.documents.units import PLACEHOLDER, Unit, serialize_parts
from seq2seq_hf.translation.details import align_words, explain
from seq2seq_hf.translation.engine import Engine, Output
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.results import Sentence
from seq2seq_hf.translation.segments import Segment, join


def translate_unit_texts(engine: Engine, decoding: Decoding, units: Sequence[Unit]) -> list[AlignedText]:
    """Translate the text of `units`. Alignment takes time, so only sentences with markup get one."""
    splits = [_SplitUnit(engine, unit) for unit in units]
    segments = [segment for split in splits for segment in split.segments]
    flags = [flag for split in splits for flag in split.find_marked_segments()]
    sentences = iter(align_words(engine, list(itertools.compress(segments, flags)), decoding))
    outputs = iter(engine.translate([item for item, flag in zip(segments, flags, strict=True) if not flag], decoding))
    results = (next(sentences) if flag else next(outputs) for flag in flags)
    return [split.join_results(list(itertools.islice(results, len(split.segments)))) for split in splits]


def explain_unit_texts(
    engine: Engine, decoding: Decoding, units: Sequence[Unit]
) -> list[tuple[AlignedText, list[Sentence]]]:
    """Like `translate_unit_texts`, and also return the details of each unit's sentences."""
    splits = [_SplitUnit(engine, unit) for unit in units]
    sentences = iter(explain(engine, [segment for split in splits for segment in split.segments], decoding))
    groups = [list(itertools.islice(sentences, len(split.segments))) for split in splits]
    return [
        (split.join_results(group), [_expand_placeholders(sentence, unit) for sentence in group])
        for unit, split, group in zip(units, splits, groups, strict=True)
    ]


class _SplitUnit:
    """A unit's text as the pieces that the segmenter makes of it."""

    def __init__(self, engine: Engine, unit: Unit) -> None:
        self._spans = unit.spans
        self._pieces = engine.segmenter.split(unit.text)
        self.segments = [piece for piece in self._pieces if isinstance(piece, Segment)]
        self._starts = _find_offsets(unit.text, [segment.source for segment in self.segments]) if unit.spans else []

    def find_marked_segments(self) -> list[bool]:
        """Return, for each segment, whether a span overlaps it or an anchor follows it."""
        flags = [False] * len(self.segments)
        for span in self._spans:
            first = max(bisect.bisect_right(self._starts, span.start - (span.start == span.end)) - 1, 0)
            for index in range(first, bisect.bisect_left(self._starts, span.end)):
                flags[index] = True
        return flags

    def join_results(self, results: Sequence[Sentence | Output]) -> AlignedText:
        translation = join(self._pieces, (result.text for result in results))
        if not self._spans:
            return AlignedText(translation)
        target_starts = _find_offsets(translation, [result.text for result in results])
        alignments = [
            SentenceAlignment(
                [(source_start + start, source_start + end) for start, end in result.source_spans],
                [(target_start + start, target_start + end) for start, end in result.word_spans],
                result.alignment,
            )
            for result, source_start, target_start in zip(results, self._starts, target_starts, strict=True)
            if isinstance(result, Sentence)
        ]
        return AlignedText(translation, alignments)


def _find_offsets(text: str, substrings: Sequence[str]) -> list[int]:
    """Return the offsets of `substrings`, which occur in `text` in this order."""
    offsets, end = [], 0
    for substring in substrings:
        offsets.append(max(text.find(substring, end), end))
        end = offsets[-1] + len(substring)
    return offsets


def _expand_placeholders(sentence: Sentence, unit: Unit) -> Sentence:
    """Return `sentence` with the inline items and glossary terms of `unit` spelled out, for display."""
    if not PLACEHOLDER.search(sentence.source):
        return sentence
    values = {ord(key): serialize_parts(token.get_parts()) for key, token in unit.items.items()}
    source_values = values | {ord(key): term.source for key, term in unit.terms.items()}
    values |= {ord(key): term.translation for key, term in unit.terms.items()}
    return dataclasses.replace(
        sentence,
        source=sentence.source.translate(source_values),
        source_words=[word.translate(source_values) for word in sentence.source_words],
        text=sentence.text.translate(values),
        words=[word._replace(text=word.text.translate(values)) for word in sentence.words],
        source_spans=_shift_spans(sentence.source_spans, sentence.source, source_values),
        word_spans=_shift_spans(sentence.word_spans, sentence.text, values),
        alternatives=[item._replace(text=item.text.translate(values)) for item in sentence.alternatives],
    )


def _shift_spans(spans: list[tuple[int, int]], text: str, values: dict[int, str]) -> list[tuple[int, int]]:
    """Convert offsets into `text` to offsets into `text.translate(values)`."""
    offsets = [0, *itertools.accumulate(len(values.get(ord(character), character)) for character in text)]
    return [(offsets[start], offsets[end]) for start, end in spans]
