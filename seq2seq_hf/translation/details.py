"""A translation with its reasons: alternatives, confidence and attention, by word instead of by token."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seq2seq_hf.text.tokenizer import END, tokens_of
from seq2seq_hf.translation.alignment import compute_token_starts, group_tokens
from seq2seq_hf.translation.engine import Engine, Output
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.results import Alternative, Sentence, Word
from seq2seq_hf.translation.segments import Segment


def align_words(engine: Engine, segments: Sequence[Segment], decoding: Decoding) -> list[Sentence]:
    """Translate `segments` in one search, with word confidences and alignment but no other alternatives."""
    outputs = engine.translate(segments, decoding, with_trace=True)
    return [_build_sentence(engine, segment, output) for segment, output in zip(segments, outputs, strict=True)]


def explain(engine: Engine, segments: Sequence[Segment], decoding: Decoding) -> list[Sentence]:
    """`align_words`, with as many alternatives as there are beams."""
    sentences = align_words(engine, segments, decoding)
    if decoding.num_beams == 1:
        return sentences
    results = zip(sentences, engine.find_alternatives(segments, decoding), strict=True)
    return [_add_alternatives(sentence, outputs, decoding.num_beams) for sentence, outputs in results]


def _add_alternatives(sentence: Sentence, outputs: list[Output], max_count: int) -> Sentence:
    scores = dict(sentence.alternatives)
    for output in outputs:
        if output.score <= scores[sentence.text]:  # a better-scored one was passed over, for instance because it loops
            scores.setdefault(output.text, output.score)
    return replace(sentence, alternatives=[Alternative(*item) for item in scores.items()][:max_count])


def _build_sentence(engine: Engine, segment: Segment, output: Output) -> Sentence:
    assert output.trace is not None
    source_offsets = engine.tokenizer.encode(segment.marked, add_special_tokens=False).offsets
    columns = group_tokens(segment.marked, [start for start, _ in source_offsets], segment.source)
    decoded = engine.tokenizer.decoder.decode(output.tokens)
    rows = group_tokens(decoded, compute_token_starts(output.tokens, decoded), output.text)

    log_probs, token_attention = output.trace
    row_weights = np.zeros((len(rows), len(log_probs)))  # (words, target)
    for weights, (_, tokens) in zip(row_weights, rows, strict=True):
        weights[tokens or tokens.start] = 1 / (len(tokens) or 1)  # a word without tokens takes the next token's row
    word_attention = np.pad((row_weights @ token_attention).cumsum(axis=1), ((0, 0), (1, 0)))
    bounds = [0, *(column.tokens.stop for column in columns), len(segment.ids)]
    attention = np.diff(word_attention[:, bounds], axis=1)  # (words, source words + 1)
    has_attention = engine.config["attention"] != "none"
    return Sentence(
        source=segment.source,
        text=output.text,
        alternatives=[Alternative(output.text, output.score)],
        words=[Word(output.text[slice(*span)], math.exp(log_probs[tokens].sum())) for span, tokens in rows],
        source_words=[*(segment.source[slice(*column.span)] for column in columns), END],
        attention=attention if has_attention else None,
        word_spans=[row.span for row in rows],
        source_spans=[column.span for column in columns],
        alignment=attention[:, :-1],
        tokens=[*output.tokens, END],
        source_tokens=tokens_of(segment.ids, engine.tokenizer),
        token_attention=token_attention if has_attention else None,
    )
