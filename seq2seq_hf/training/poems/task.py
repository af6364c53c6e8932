"""Training a poem model."""

from dataclasses import dataclass

import numpy as np
import torch
from accelerate.utils import gather_object
from datasets import Dataset
from transformers import GenerationConfig, PreTrainedTokenizerFast

from seq2seq_hf.data import Splits
from seq2seq_hf.metrics.perplexity import Surprise, surprise
from seq2seq_hf.model import RnnForCausalLM
from seq2seq_hf.poetry.line_filter import BITS_PER_LINE, LineFilter, hash_corpus
from seq2seq_hf.poetry.tokens import PoemTokens, as_read, train_poem_tokenizer
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.training.hardware import get_process_shard
from seq2seq_hf.training.initialization import copy_weights, create_model, get_special_token_ids
from seq2seq_hf.training.plan import Plan
from seq2seq_hf.training.poems.examples import PoemExamples, poems_as_read
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.rows import sample_rows
from seq2seq_hf.training.task import CorpusSize, DevResult

_SAMPLE_TOKENS = 64


@dataclass
class PoemTask:
    base: Saved | None

    def inherit_settings(self, recipe: Recipe) -> Recipe:
        return recipe

    def is_new_language(self, recipe: Recipe) -> bool:
        return self.base is None

    def measure_corpus(self, recipe: Recipe, splits: Splits) -> CorpusSize:
        sample = sample_rows(splits.train, 20_000)
        weights = np.array([corpus.weight for corpus in splits.corpora])[sample["corpus"]]
        tokens = np.mean([len(text) + 1 for text in sample["text"]] * weights) * len(splits.train)
        return CorpusSize(len(splits.train), float(tokens), len(set("".join(sample["text"]))))

    def build_tokenizer(self, plan: Plan, splits: Splits) -> PreTrainedTokenizerFast:
        texts = ("".join(rows["text"]) for rows in poems_as_read(splits).iter(10_000))
        known = PoemTokens(self.base.tokenizer).tokens if self.base else ()
        return train_poem_tokenizer(texts, plan.vocab_size, known)

    def build_model(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> RnnForCausalLM:
        tokens = PoemTokens(tokenizer)
        line_filter = self._build_line_filter(splits)
        derived = {"line_break_ids": tokens.line_breaks, "line_filter_bytes": len(line_filter)}
        model = create_model(recipe.task, recipe.model | derived, tokenizer)
        model.line_filter = line_filter
        model.generation_config = GenerationConfig(
            do_sample=True,
            temperature=0.8,
            top_k=100,
            max_length=256,
            suppress_tokens=tokens.unwritten,
            use_cache=True,
            **get_special_token_ids(tokenizer),
        )
        if self.base:  # a new character starts as what stood for it
            known = len(self.base.tokenizer)
            copy_weights(
                model, self.base.model, [row if row < known else [tokens.unknown] for row in range(len(tokenizer))]
            )
        return model

    def _build_line_filter(self, splits: Splits) -> torch.Tensor:
        """Add the training lines to a copy of the base model's filter, or to a new one if that is too small."""
        hashes = hash_corpus(text for rows in splits.train.iter(10_000) for text in rows["text"])
        bits = torch.zeros(len(hashes) * BITS_PER_LINE // 8 + 1, dtype=torch.uint8)
        if self.base and self.base.model.config.line_filter_bytes >= len(bits):
            bits = self.base.model.get_buffer("line_filter").clone()
        LineFilter(bits.numpy()).add(hashes)
        return bits

    def build_examples(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> PoemExamples:
        return PoemExamples(recipe, splits, tokenizer)

    def build_dev_set(self, recipe: Recipe, dev: Dataset, tokenizer: PreTrainedTokenizerFast) -> "PoemDevSet":
        return PoemDevSet(dev, PoemTokens(tokenizer))

    def build_shortlists(
        self, recipe: Recipe, train: Dataset, tokenizer: PreTrainedTokenizerFast
    ) -> dict[str, Shortlist]:
        return {}


class PoemDevSet:
    def __init__(self, dataset: Dataset, tokens: PoemTokens) -> None:
        self._poems = [as_read("", text) for text in dataset["text"][:]]
        self._tokens = tokens

    def score(self, saved: Saved, final: bool) -> DevResult:
        shares = gather_object([surprise(saved.model, self._tokens, get_process_shard(self._poems))])
        total = Surprise(*map(sum, zip(*shares, strict=True)))
        return DevResult(
            metrics={"eval_loss": total.of_tokens / total.tokens, "eval_perplexity": total.perplexity},
            selection_score=1 / total.perplexity,
            scores={"perplexity": total.perplexity, "poems": len(self._poems)},
            summary=f"perplexity {total.perplexity:.1f} for each character",
            samples=[self._sample(saved)],
        )

    def _sample(self, saved: Saved) -> str:
        """Without constraints, to show what the model itself has learned."""
        prompt = torch.tensor([self._tokens.prompt()], device=saved.model.device)
        with torch.random.fork_rng(devices=[]):  # or evaluating would change what dropout draws next
            ids = saved.model.generate(prompt, max_length=_SAMPLE_TOKENS + 1)
        return str(saved.tokenizer.decode(ids[0], skip_special_tokens=True))
