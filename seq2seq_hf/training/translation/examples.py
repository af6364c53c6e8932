"""Pairs as a translator's inputs. They are augmented and tokenized as they are drawn, so no ids are stored."""

import random
from collections.abc import Sequence

import numpy as np
import pyarrow.compute
from datasets import Dataset
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.errors import UserError
from seq2seq_hf.model.pretrained import IGNORED_LABEL
from seq2seq_hf.padding import padded
from seq2seq_hf.text.processing import TextRules
from seq2seq_hf.text.profile_learning import get_profiles
from seq2seq_hf.text.tokenizer import language_token, merged_from, plain_backend
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.rows import take_rows
from seq2seq_hf.training.task import Example
from seq2seq_hf.training.translation.augmentation import Augmenter, split_subwords
from seq2seq_hf.training.translation.dictionary_induction import induce_dictionary
from seq2seq_hf.training.translation.vocabulary import SIDES, encode_texts

MAX_TOKENS = 2048  # on either side of a pair; attention's memory is quadratic in it


class PairExamples:
    """Variant 0 translates from source to target, and variant 1 the reverse."""

    def __init__(self, recipe: Recipe, dataset: Dataset, tokenizer: PreTrainedTokenizerFast) -> None:
        self.dataset, self._backend, self._pad_id = dataset, plain_backend(tokenizer), tokenizer.pad_token_id
        self._validate_lengths()
        self.variants: Sequence[float] = (1, recipe.reverse_weight)[: len(recipe.directions)]
        self._merges, self._probabilities = merged_from(self._backend), recipe.augmentation
        vocabulary, profiles = tokenizer.get_vocab(), get_profiles(tokenizer.init_kwargs)
        self._start_ids = [vocabulary[language_token(target)] for _, target in recipe.directions]
        dictionary = induce_dictionary(dataset, tokenizer, recipe.languages) if recipe.augmentation.lone_words else []
        dictionaries = dictionary, [(target, source) for source, target in dictionary]
        self._augmenters = [
            Augmenter(
                recipe.augmentation, TextRules(profiles[source], profiles[target], vocabulary), dictionaries[index]
            )
            for index, (source, target) in enumerate(recipe.directions)
        ]

    def _validate_lengths(self) -> None:
        """Tokenize only the texts that could be too long: a token has at least one byte."""
        for side in SIDES:
            column = self.dataset.data[side]
            texts = column.filter(pyarrow.compute.greater(pyarrow.compute.binary_length(column), MAX_TOKENS - 2))
            if (token_count := max(map(len, encode_texts(texts.to_pylist(), self._backend)), default=0)) > MAX_TOKENS:
                raise UserError(
                    f"Sequence length {token_count:,} exceeds the limit of {MAX_TOKENS:,} tokens. "
                    "Lower cleaning.max_characters."
                )

    def encode_rows(self, rows: np.ndarray, variants: np.ndarray, rng: random.Random) -> list[Example]:
        table = take_rows(self.dataset, rows)
        sides = table["source"], table["target"]
        pairs = [
            self._augmenters[variant](sides[variant][index], sides[1 - variant][index], rng)
            for index, variant in enumerate(variants.tolist())
        ]
        sources = self._encode([source for source, _ in pairs], self._probabilities.split_source, rng)
        targets = self._encode([target for _, target in pairs], self._probabilities.split_target, rng)
        return list(map(Example, sources, targets, (self._start_ids[variant] for variant in variants)))

    def _encode(self, texts: list[str], split_probability: float, rng: random.Random) -> list[list[int]]:
        rows = encode_texts(texts, self._backend)
        return (
            [split_subwords(ids, self._merges, split_probability, rng) for ids in rows] if split_probability else rows
        )

    def compute_sizes(self, examples: Sequence[Example]) -> np.ndarray:
        """Use the longer side, with sources scaled by the mean length ratio, so that both sides need little padding."""
        sources, targets = np.array([(len(example.source), len(example.target)) for example in examples]).T
        return np.maximum(sources * targets.sum() / sources.sum(), targets)

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        return collate_pairs(examples, self._pad_id)

    def compute_features(self, model: nn.Module, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        output = model(batch["input_ids"], decoder_input_ids=batch["decoder_input_ids"], return_features=True)
        return output.features, batch["labels"]


def collate_pairs(examples: Sequence[Example], pad_id: int) -> dict[str, Tensor]:
    return {
        "input_ids": padded([example.source for example in examples], pad_id),
        "decoder_input_ids": padded([[example.start, *example.target[:-1]] for example in examples], pad_id),
        "labels": padded([example.target for example in examples], IGNORED_LABEL),
    }
