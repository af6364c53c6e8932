"""`run.json`: which run an output directory holds, so that only the same command on the same data resumes it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel

from seq2seq_hf.data import Splits
from seq2seq_hf.errors import UserError, validated
from seq2seq_hf.store.cache import digest
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import WEIGHTS, find_model
from seq2seq_hf.training.recipe import CARD_SETTINGS, Recipe

RUN_FORMAT = 2
# These may change when a run resumes. The corpora's weights may not, and are part of the data hash.
_MUTABLE_SETTINGS = {"report_to", "checkpoint_seconds", "use_cpu", "bf16", "accumulation", *CARD_SETTINGS}
# Format 1 omitted these values. They are frozen here so that a new default does not change such a run.
_FORMAT_1_DEFAULTS: dict[str, Any] = {
    "reverse_weight": 1,
    "seed": 1,
    "evaluations": 5,
    "keep_best": True,
    "level": "subword",
    "optimizer": "soap",
    "embedding_rate_factor": 3,
    "warmup": 0.03,
    "decay": 0.7,
    "final_rate": 0,
    "max_grad_norm": 1,
    "num_beams": 4,
    "replay": 0,
    "augmentation": {
        "mark_spans": 0.6,
        "mark_known_names": 0.1,
        "lower_rare_openings": 0.7,
        "drop_end_marks": 0.03,
        "change_case": 0,
        "misspell": 0.02,
        "lone_words": 0.03,
    },
    "prompts": {"title": 0.4, "keyword": 0.2, "form": 0.5},
}
_FORMAT_1_ROW_TOLERANCE = 0.01  # cleaning rules that were added since may drop a few more rows


class RunRecord(BaseModel):
    format_version: int = RUN_FORMAT
    settings: dict[str, Any]
    """Every resolved value of the plan."""
    requested: dict[str, Any] | None = None
    """The settings that the user gave. Format 1 did not record them."""
    data_hash: str | None = None
    """Of the text, the corpus weights and the base model. Format 1 has none that can be recomputed."""
    dev_seed: int | None = None
    """In format 1, the run's seed also chose the dev set."""
    seconds: float | None = None
    """The time budget, less the preparation time that was charged to it."""
    finished: bool = False

    @classmethod
    def create(cls, requested: Recipe, plan: Recipe, splits: Splits, seconds: float | None) -> Self:
        return cls(
            settings=plan.dump_settings(),
            requested=requested.dump_settings(exclude=_MUTABLE_SETTINGS, exclude_unset=True),
            data_hash=_compute_data_hash(plan, splits),
            seconds=seconds,
        )

    @classmethod
    def parse(cls, content: bytes) -> Self:
        """Parse `run.json`, and migrate format 1. Raise ValueError if `content` is not a record."""
        fields = json.loads(content)
        if isinstance(fields, dict) and (version := fields.get("format_version", 0)) not in (0, 1, RUN_FORMAT):
            raise UserError(f"The output directory holds a run in format {version}. Upgrade seq2seq-hf to resume it.")
        record = cls.model_validate(fields)
        if record.format_version == 1:
            settings = _FORMAT_1_DEFAULTS | record.settings
            for group in ("augmentation", "prompts"):
                known_names = Recipe.model_fields[group].default.model_dump()
                values = _FORMAT_1_DEFAULTS[group] | settings[group]
                settings[group] = {name: value for name, value in values.items() if name in known_names}
            return cls(
                **record.model_dump(include={"seconds", "finished"}), settings=settings, dev_seed=settings["seed"]
            )
        return record

    def restore_recipe(self, requested: Recipe) -> Recipe:
        """Return the recorded settings, with the paths and mutable settings of `requested`, which must be this run."""
        mutable_settings = {name: getattr(requested, name) for name in _MUTABLE_SETTINGS} | requested.get_paths()
        task = self.settings.get("task", "translation")
        settings = {name: value for name, value in self.settings.items() if Recipe.is_applicable(name, task)}
        recipe = validated(Recipe, settings | mutable_settings)
        # The earlier request is filled with today's defaults too, so a changed default is no difference.
        earlier = recipe if self.requested is None else validated(Recipe, self.requested | mutable_settings)
        earlier_values = dict(_flatten(earlier.dump_settings()))
        values = dict(_flatten(requested.dump_settings(exclude_unset=self.requested is None)))
        for name in values if self.requested is None else values | earlier_values:
            if (earlier_value := earlier_values.get(name)) != (value := values.get(name)):
                difference = f"{name} was {json.dumps(earlier_value)}, and is now {json.dumps(value)}"
                raise _create_mismatch_error(requested, difference)
        return recipe

    def validate_data(self, recipe: Recipe, splits: Splits, facts: Facts) -> None:
        """Raise unless the run was started on `splits`. `facts` are those that it saved."""
        if self.data_hash is not None:
            is_same = self.data_hash == _compute_data_hash(recipe, splits)
        else:
            is_same = abs(len(splits.train) - facts.pairs) <= _FORMAT_1_ROW_TOLERANCE * facts.pairs
        if not is_same:
            raise _create_mismatch_error(recipe, "the corpora, their weights or the base model differ")


def _compute_data_hash(recipe: Recipe, splits: Splits) -> str:
    base_hash = None
    if recipe.start_from:
        with (find_model(recipe.start_from) / WEIGHTS).open("rb") as file:
            base_hash = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(splits.fingerprint, [corpus.weight for corpus in splits.corpora], base_hash)


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        yield from _flatten(value, f"{name}.") if isinstance(value, Mapping) else [(prefix + name, value)]


def _create_mismatch_error(recipe: Recipe, difference: str) -> UserError:
    return UserError(
        f"{recipe.out} holds a run with other data or settings: {difference}. Repeat its command to resume it, "
        f"or give another --out (with --from {recipe.out} to build on its model)."
    )
