"""Training a translator."""

from dataclasses import dataclass

import numpy as np
from datasets import Dataset
from transformers import GenerationConfig, PreTrainedTokenizerFast

from seq2seq_hf.data import Splits
from seq2seq_hf.errors import UserError
from seq2seq_hf.model import RnnForSeq2SeqLM
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.text.languages import base_language
from seq2seq_hf.text.profile_learning import get_profiles
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG
from seq2seq_hf.text.tokenizer import language_token, level_of
from seq2seq_hf.training.initialization import create_model, get_special_token_ids
from seq2seq_hf.training.plan import Plan
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.rows import sample_rows
from seq2seq_hf.training.task import CorpusSize
from seq2seq_hf.training.translation.dev_set import PairDevSet
from seq2seq_hf.training.translation.examples import PairExamples
from seq2seq_hf.training.translation.shortlisting import learn_shortlists
from seq2seq_hf.training.translation.transfer import initialize_from_base
from seq2seq_hf.training.translation.vocabulary import learn_tokenizer

_BYTES_PER_TOKEN = {"subword": 3.6, "character": 1.1, "word": 4.5}


@dataclass
class TranslationTask:
    base: Saved | None

    def inherit_settings(self, recipe: Recipe) -> Recipe:
        """Inherit the base's token level and beam size and, on its own languages, both its directions."""
        if not self.base:
            return recipe
        config, level = self.base.model.config, level_of(self.base.tokenizer.backend_tokenizer)
        if "level" in recipe.model_fields_set and recipe.level != level and not recipe.new_vocabulary:
            raise UserError(f"The model has {level} tokens. Leave out level, or set new_vocabulary too.")
        # As a new language, `fr-CA` would silently go without everything that limits forgetting.
        base_codes = {base_language(code): code for code in config.languages or ()}
        new_codes = set() if recipe.new_vocabulary else set(recipe.languages) - set(base_codes.values())
        for code in new_codes:
            if (base_code := base_codes.get(base_language(code))) and base_code not in recipe.languages:
                raise UserError(f"The base model's code for {code} is {base_code}. Use that, or set new_vocabulary.")
        inherited = {
            "level": level,
            "num_beams": self.base.model.generation_config.num_beams or 1,
            "both_directions": config.both_directions and set(config.languages or ()) == set(recipe.languages),
        }
        return recipe.with_defaults(inherited)

    def is_new_language(self, recipe: Recipe) -> bool:
        if not self.base or recipe.new_vocabulary:
            return True
        languages = tuple(self.base.model.config.languages or ())
        base_directions = {languages, languages[::-1]} if self.base.model.config.both_directions else {languages}
        return not base_directions.issuperset(recipe.directions)

    def measure_corpus(self, recipe: Recipe, splits: Splits) -> CorpusSize:
        sample = sample_rows(splits.train, 20_000)
        weights = np.array([corpus.weight for corpus in splits.corpora])[sample["corpus"]]
        tokens = sum(
            weight * (np.array([len(text.encode()) for text in sample[side]]) / _BYTES_PER_TOKEN[recipe.level] + 1)
            for side, weight in (("target", 1), ("source", recipe.reverse_weight if recipe.both_directions else 0))
        )
        characters = set("".join(sample["source"] + sample["target"]))
        return CorpusSize(len(splits.train), float(np.mean(tokens * weights)) * len(splits.train), len(characters))

    def build_tokenizer(self, plan: Plan, splits: Splits) -> PreTrainedTokenizerFast:
        return learn_tokenizer(splits, plan, self.base.tokenizer if self.base else None)

    def build_model(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> RnnForSeq2SeqLM:
        start = {"decoder_start_token_id": tokenizer.convert_tokens_to_ids(language_token(recipe.languages[1]))}
        languages = {"languages": [*recipe.languages], "both_directions": bool(recipe.both_directions)}
        model = create_model(recipe.task, recipe.model | languages | start, tokenizer)
        profiles = get_profiles(tokenizer.init_kwargs).values()
        base_defaults = self.base.model.generation_config if self.base else None
        model.generation_config = GenerationConfig(
            num_beams=recipe.num_beams,
            length_penalty=None if self.is_new_language(recipe) else getattr(base_defaults, "length_penalty", None),
            max_length=max(256, *(4 * profile.lengths.long_tokens for profile in profiles)),
            suppress_tokens=tokenizer.convert_tokens_to_ids([*NUMBER_FLAG, *MARKERS]),  # only Translator fills them in
            # This ends a loop, and is long enough to allow legitimate repeats.
            no_repeat_ngram_size=None if recipe.level == "character" else 6,
            use_cache=True,
            **get_special_token_ids(tokenizer),
            **start,
        )
        if self.base:
            initialize_from_base(model, self.base, recipe, tokenizer, splits.train)
        return model

    def build_examples(self, recipe: Recipe, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> PairExamples:
        return PairExamples(recipe, splits.train, tokenizer)

    def build_dev_set(self, recipe: Recipe, dev: Dataset, tokenizer: PreTrainedTokenizerFast) -> PairDevSet:
        return PairDevSet(dev, recipe)

    def build_shortlists(
        self, recipe: Recipe, train: Dataset, tokenizer: PreTrainedTokenizerFast
    ) -> dict[str, Shortlist]:
        return learn_shortlists(train, recipe, tokenizer, None if recipe.new_vocabulary else self.base)
