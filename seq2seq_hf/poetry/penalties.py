"""Logits processors that discourage tokens. A penalty is finite, so it never leaves a poem without a next token."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from seq2seq_hf.poetry.alphabet import OPEN
from seq2seq_hf.poetry.constraints import FormLogitsProcessor
from seq2seq_hf.poetry.line_filter import LineFilter, extend_hashes, hash_lines

_REPETITION_POWER = 20
_PROHIBITIVE_PENALTY = 1e4


class FrequencyPenaltyLogitsProcessor(LogitsProcessor):
    """Divides a character's odds by `penalty` to the 20th for each other use in the poem. Doubling it (悠悠) is free.

    The usual repetition penalty scales logits, which would hold back the topic's characters and punctuation too.
    """

    def __init__(self, form: FormLogitsProcessor, penalty: float) -> None:
        self._form, self._cost = form, _REPETITION_POWER * math.log(penalty)
        self._fixed_ids = np.array([token for line in form.lines for token in line if token != OPEN], int)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:  # type: ignore[override]
        alphabet, generated = self._form.alphabet, input_ids[:, self._form.prompt_length :].cpu().numpy()
        # The template's characters count before they are reached.
        is_reached = (self._fixed_ids[:, None] == generated[:, None]).any(axis=-1)
        used = np.hstack([generated[:, :-1], np.where(is_reached, alphabet.tokens.pad, self._fixed_ids)])
        columns = torch.from_numpy(alphabet.variant_token_ids[used].reshape(len(used), -1)).to(scores.device)
        return scores.scatter_add(1, columns, scores.new_full(columns.shape, -self._cost))


class CharacterPenaltyLogitsProcessor(LogitsProcessor):
    """Rules out the characters `at_start` as the poem's first, and those of `anywhere` throughout."""

    def __init__(self, form: FormLogitsProcessor, at_start: Iterable[str], anywhere: Iterable[str]) -> None:
        self._prompt_length = form.prompt_length
        self._start_ids, self._other_ids = (
            [token for character in characters for token in form.alphabet.get_variant_ids(character)]
            for characters in ([*at_start, *anywhere], anywhere)
        )

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:  # type: ignore[override]
        ids = input_ids.new_tensor(self._start_ids if input_ids.shape[1] == self._prompt_length else self._other_ids)
        return scores.index_add(1, ids, scores.new_full((len(scores), len(ids)), -_PROHIBITIVE_PENALTY))


class CopyPenaltyLogitsProcessor(LogitsProcessor):
    """Rules out each token that would complete a line of the training poems."""

    def __init__(self, form: FormLogitsProcessor, line_filter: LineFilter) -> None:
        self._form, self._line_filter = form, line_filter

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:  # type: ignore[override]
        alphabet, shape = self._form.alphabet, self._form.template.form
        generated = input_ids[:, self._form.prompt_length :].cpu().numpy()
        is_copy = np.zeros(scores.shape, bool)
        if shape is None:  # a stop completes the line
            for row, ids in enumerate(generated):
                start = max(np.flatnonzero(np.isin(ids, alphabet.tokens.stops)), default=-1) + 1
                is_copy[row, alphabet.tokens.stops] = self._line_filter.contains(
                    hash_lines(alphabet.codes[ids[None, start:]])
                )
        elif generated.shape[1] % (shape.width + 1) == shape.width - 1:
            prefixes = hash_lines(alphabet.codes[generated[:, 1 - shape.width :]])
            rows, ids = scores.isfinite().cpu().numpy().nonzero()
            is_copy[rows, ids] = self._line_filter.contains(extend_hashes(prefixes[rows], alphabet.codes[ids]))
        else:
            return scores
        return scores - _PROHIBITIVE_PENALTY * torch.from_numpy(is_copy).to(scores.device)
