"""The interface of a task. Everything else in training is the same for a translator and a poem model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from datasets import Dataset
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.data import Splits
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.training.recipe import Recipe

if TYPE_CHECKING:
    from seq2seq_hf.training.plan import Plan


@dataclass(frozen=True)
class CorpusSize:
    pairs: int
    tokens: float
    """Target tokens in an epoch, estimated before there is a tokenizer."""
    characters: int
    """The number of distinct characters."""


class Example(NamedTuple):
    source: list[int]  # for a poem, the prompt
    target: list[int]
    start: int = 0  # a translation's first decoder token


class Examples(Protocol):
    """A corpus as the model's inputs."""

    dataset: Dataset
    variants: Sequence[float]
    """The weight of each example that a row gives: two for a translator that learns both directions."""

    def encode_rows(self, rows: np.ndarray, variants: np.ndarray, rng: random.Random) -> list[Example]:
        """Return one augmented example for each row index and variant index."""

    def compute_sizes(self, examples: Sequence[Example]) -> np.ndarray:
        """Return each example's cost in batch tokens. Examples of similar size need little padding."""

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]: ...

    def compute_features(self, model: nn.Module, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return the input of the softmax layer `(batch, target, embedding)`, and the labels `(batch, target)`."""


@dataclass(frozen=True)
class DevResult:
    metrics: dict[str, float]
    """For the log and the curves: `eval_loss` for each target token, and the task's own."""
    selection_score: float
    """Higher is better."""
    scores: dict[str, Any]
    """For `metrics.json`."""
    summary: str
    samples: list[str]
    score_tolerance: float = 0
    """The difference in `selection_score` that the dev set's sampling error can explain."""


class DevSet(Protocol):
    def score(self, saved: Saved, final: bool) -> DevResult:
        """Score greedily or, if `final`, with the default decoding settings. Every process must call this."""


class Task(Protocol):
    base: Saved | None
    """The model to fine-tune."""

    def inherit_settings(self, recipe: Recipe) -> Recipe:
        """Return `recipe` with the settings that it takes from the base model."""

    def is_new_language(self, recipe: Recipe) -> bool:
        """Return whether the run must learn a language that no base model provides."""

    def measure_corpus(self, recipe: Recipe, splits: Splits) -> CorpusSize: ...

    def build_tokenizer(self, plan: "Plan", splits: Splits) -> PreTrainedTokenizerFast: ...

    def build_model(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> Any: ...

    def build_examples(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> Examples: ...

    def build_dev_set(self, recipe: Recipe, dev: Dataset, tokenizer: PreTrainedTokenizerFast) -> DevSet: ...

    def build_shortlists(
        self, recipe: Recipe, train: Dataset, tokenizer: PreTrainedTokenizerFast
    ) -> dict[str, Shortlist]: ...
