"""What the search needs from a model: `encode_source`, then `decode_step` for each token."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.options import Decoding

Sources = Sequence[Sequence[int]]


class Step(NamedTuple):
    """The next token's scores. The columns are the whole vocabulary or a part of it, which may differ by row."""

    logits: np.ndarray  # (rows, columns)
    log_probs: np.ndarray  # (rows, columns)
    token_ids: np.ndarray  # (rows, columns)
    attention: np.ndarray | None  # (rows, source), the mean of all heads; only if requested and the model has any


class Decoder(Protocol):
    """The decoding of one batch. It belongs to one thread."""

    reserved_columns: np.ndarray
    """The columns of the direction's `reserved_ids`, in every row of every step."""

    def decode_step(
        self, token_ids: np.ndarray, parents: np.ndarray, sentences: np.ndarray, with_attention: bool
    ) -> Step:
        """Row `r` extends row `parents[r]` of the previous step by `token_ids[r]`, for the source `sentences[r]`.

        `sentences` is sorted. In the first step there is one row for each source.
        """


class Backend(Protocol):
    """A model, which threads can share."""

    batch_token_count: int
    """The number of source tokens in a batch of greedy search."""
    is_single_threaded: bool

    def encode_source(self, sources: Sources, direction: Direction, decoding: Decoding) -> Decoder: ...


def pad_sources(sources: Sources, pad_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the token ids `(batch, source)`, padded on the right, and the lengths `(batch,)`."""
    width = max(map(len, sources))
    rows = [[*source, *[pad_id] * (width - len(source))] for source in sources]
    return np.array(rows, np.int32), np.array([len(source) for source in sources], np.int32)
