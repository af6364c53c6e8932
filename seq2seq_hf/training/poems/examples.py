"""Poems as a language model's inputs."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from datasets import Dataset
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.data import Splits
from seq2seq_hf.model.pretrained import IGNORED_LABEL
from seq2seq_hf.padding import padded
from seq2seq_hf.poetry.forms import form_of, get_word_starts, split_lines
from seq2seq_hf.poetry.tokens import MAX_KEYWORDS, PoemTokens, as_read
from seq2seq_hf.store.cache import cached
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.rows import take_rows
from seq2seq_hf.training.task import Example

_SINGLE_CHARACTER_PROBABILITY = 0.35


def poems_as_read(splits: Splits) -> Dataset:
    def convert(titles: list[str], texts: list[str]) -> dict[str, list[str]]:
        poems = list(map(as_read, titles, texts))
        return {"title": [title for title, _ in poems], "text": [text for _, text in poems]}

    def build(folder: Path) -> None:
        file, fingerprint = str(folder / "train.arrow"), splits.fingerprint
        splits.train.map(
            convert, input_columns=["title", "text"], batched=True, cache_file_name=file, new_fingerprint=fingerprint
        )

    folder = cached("poems", splits.fingerprint, build, code=("poetry/tokens.py", "text/chinese.py"))
    return Dataset.from_file(str(folder / "train.arrow"))


class PoemExamples:
    """Samples each poem's title, keywords and form into its prompt independently, so that all are optional."""

    variants: Sequence[float] = (1,)

    def __init__(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> None:
        self.dataset, self._tokens, self._probabilities = poems_as_read(splits), PoemTokens(tokenizer), recipe.prompts

    def encode_rows(self, rows: np.ndarray, variants: np.ndarray, rng: random.Random) -> list[Example]:
        table = take_rows(self.dataset, rows)
        return [self._example(title, text, rng) for title, text in zip(table["title"], table["text"], strict=True)]

    def _example(self, title: str, text: str, rng: random.Random) -> Example:
        lines, probabilities = split_lines(text), self._probabilities
        title = title if rng.random() < probabilities.title else ""
        keywords = sample_keywords(lines, rng) if rng.random() < probabilities.keyword else []
        form = form_of(lines) if rng.random() < probabilities.form else None
        return Example(self._tokens.prompt(title, form, keywords), [*self._tokens.encode(text), self._tokens.end])

    def compute_sizes(self, examples: Sequence[Example]) -> np.ndarray:
        return np.array([len(example.source) + len(example.target) for example in examples])

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        labels = [[IGNORED_LABEL] * len(example.source) + example.target for example in examples]
        return {
            "input_ids": padded([example.source + example.target for example in examples], self._tokens.pad),
            "labels": padded(labels, IGNORED_LABEL),
        }

    def compute_features(self, model: nn.Module, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        return model(batch["input_ids"][:, :-1], return_features=True).features, batch["labels"][:, 1:]


def sample_keywords(lines: Sequence[str], rng: random.Random) -> list[str]:
    """Sample one word from each of up to `MAX_KEYWORDS` lines, in random order."""
    keywords = []
    for line in rng.sample(lines, min(rng.randint(1, MAX_KEYWORDS), len(lines))):
        start = rng.choice(get_word_starts(len(line)) or [0])
        word = line[start : start + 2]
        keywords.append(rng.choice(word) if rng.random() < _SINGLE_CHARACTER_PROBABILITY else word)
    return keywords
