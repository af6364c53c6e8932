"""Every training setting, defined once. A recipe is a YAML file of them; `plan.py` resolves those that are None."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from seq2seq_hf.data import Cleaning
from seq2seq_hf.data.settings import CorpusNotes
from seq2seq_hf.data.sources import as_list, as_source
from seq2seq_hf.errors import UserError, validated
from seq2seq_hf.resources import bundled
from seq2seq_hf.text.tokenizer import MIN_TEXT_COUNT

BUDGETS = ("minutes", "epochs", "steps")
CARD_SETTINGS = ("corpora", "license", "license_name", "license_link", "method", "weak_at")
_PATH_SETTINGS = ("data", "dev", "test", "out", "start_from")
_TASK_SETTINGS = {
    "translation": (
        "source",
        "target",
        "both_directions",
        "reverse_weight",
        "augmentation",
        "level",
        "min_token_count",
        "new_vocabulary",
        "replay",
        "max_general_loss",
        "num_beams",
    ),
    "poem": ("prompts",),
}

Fraction = Annotated[float, Field(ge=0, le=1)]
Language = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Augmentation(Settings):
    """The probability of each change to a training pair, drawn anew in every epoch."""

    mark_spans: Fraction = Field(
        default=0.7, description="Markers replace numbers, codes and rare names on both sides."
    )
    mark_known_names: Fraction = Field(default=0.1, description="The same for a name that the model knows well.")
    lower_rare_openings: Fraction = Field(
        default=0.7, description="A rare first word loses its capital, on both sides."
    )
    change_case: Fraction = Field(default=0.03, description="The source is in lower or title case, or stresses a word.")
    drop_end_marks: Fraction = Field(default=0.03, description="Both sides lose their final punctuation.")
    misspell: Fraction = Field(default=0.02, description="One word of the source gets a typing error.")
    lone_words: Fraction = Field(default=0.03, description="A pair gives way to a word and its usual translation.")
    split_source: Fraction = Field(default=0, description="A subword of the source falls into the two that formed it.")
    split_target: Fraction = Field(default=0, description="The same in the target.")


class Prompts(Settings):
    """The probability of each thing that a poem model is told before a training poem, drawn anew in every epoch."""

    title: Fraction = Field(default=0.6, description="The poem's title.")
    keyword: Fraction = Field(default=0.5, description="One to three words from the poem.")
    form: Fraction = Field(default=0.5, description="Its form, if it has the shape of a regulated one.")


class Recipe(Settings):
    task: Literal["translation", "poem"] = Field(default="translation", description="What the model is for.")
    data: list[Any] = Field(description="The corpora: paths, URLs, Hub ids, or mappings with a path and a weight.")
    corpora: list[CorpusNotes] = Field(default=[], description="The weight, name and terms of each corpus.")
    dev: list[Any] = Field(default=[], description="The dev set. Without one, it is cut from the data.")
    test: list[Any] = Field(default=[], description="A test set: kept out of training, and scored at the end.")
    source: Language | None = Field(default=None, description="The source language's code.")
    target: Language | None = Field(default=None, description="The target language's code.")
    out: Path = Field(description="The directory that ends as the model.")
    start_from: str | Path | None = Field(default=None, description="A model to fine-tune: name, directory or Hub id.")
    both_directions: bool | None = Field(default=None, description="Also learn to translate from target to source.")
    reverse_weight: Fraction = Field(default=1, description="How often an epoch sees each pair the other way round.")
    seed: int = Field(default=1, ge=0, lt=2**32, description="Seeds the weights and the batches.")

    encoding: str = Field(default="utf-8", description="The encoding of the text files.")
    cleaning: Cleaning = Field(default=Cleaning(), description="The rules for cleaning the data.")
    dev_size: int | float | None = Field(default=None, description="Pairs (or a fraction) to cut for dev; 0 for none.")
    augmentation: Augmentation = Field(default=Augmentation(), description="Changes to the pairs as they are used.")
    prompts: Prompts = Field(default=Prompts(), description="What a poem model learns to be told.")

    minutes: PositiveFloat | None = Field(default=None, description="Train for this long.")
    epochs: PositiveFloat | None = Field(default=None, description="Train for this many passes over the data.")
    steps: PositiveInt | None = Field(default=None, description="Train for this many updates.")
    evaluations: PositiveInt = Field(default=5, description="How many times to score the dev set, evenly spread.")
    patience: PositiveInt | None = Field(default=None, description="Stop after this many evaluations with no gain.")
    keep_best: bool = Field(default=True, description="End with the weights that scored best on the dev set.")
    checkpoint_seconds: float = Field(default=30, ge=0, description="The time between checkpoints.")

    level: Literal["subword", "character", "word"] = Field(default="subword", description="What a token is.")
    vocab_size: int | None = Field(default=None, ge=10, description="The most tokens to learn.")
    min_token_count: PositiveInt = Field(default=MIN_TEXT_COUNT, description="Sentences that a token must occur in.")
    new_vocabulary: bool = Field(default=False, description="When fine-tuning, replace the tokens, not add to them.")
    replay: float = Field(default=0.25, ge=0, lt=1, description="When fine-tuning, the fraction of general pairs.")
    max_general_loss: float = Field(
        default=1.5, ge=0, description="The BLEU that fine-tuning may cost on general text."
    )
    model: dict[str, Any] = Field(default={}, description="Fields of the model's config, such as cell or dropout.")

    optimizer: Literal["soap", "adamw", "rmsprop"] = Field(default="soap", description="The update rule.")
    learning_rate: PositiveFloat | None = Field(default=None, description="The peak rate.")
    embedding_rate_factor: PositiveFloat = Field(default=3, description="How much faster embeddings learn.")
    warmup: Fraction = Field(default=0.03, description="The first fraction of the run, in which the rate rises.")
    decay: Fraction = Field(default=0.7, description="The last fraction of the run, in which it falls.")
    final_rate: Fraction = Field(default=0, description="The fraction of the peak rate that it falls to.")
    weight_decay: float | None = Field(default=None, ge=0, description="Decoupled weight decay of the matrices.")
    max_grad_norm: float = Field(default=1, ge=0, description="Gradients are clipped to this norm; 0 for never.")
    label_smoothing: float | None = Field(default=None, ge=0, lt=1, description="The fraction of each label to spread.")
    sampled_softmax: int | None = Field(
        default=None, ge=0, description="Train on a batch's own tokens and this many others; 0 for all."
    )
    batch_tokens: PositiveInt | None = Field(default=None, description="Target tokens in an update, on all devices.")
    batch_size: PositiveInt | None = Field(default=None, description="Pairs in an update, instead of batch_tokens.")
    accumulation: PositiveInt = Field(default=1, description="Compute each update in this many parts, to save memory.")
    bf16: bool | None = Field(default=None, description="Mixed precision; by default wherever it is faster.")
    use_cpu: bool | None = Field(default=None, description="True ignores any accelerator; False also uses Apple MPS.")
    half_size: bool = Field(default=False, description="Save the final weights in fp16. They still load as fp32.")
    num_beams: int = Field(default=4, ge=1, le=64, description="The saved model's default beam size.")
    report_to: list[str] = Field(default=[], description="Trainer integrations, such as tensorboard.")
    license: str | None = Field(default=None, description="For the card: a licence as the Hub names it.")
    license_name: str | None = Field(default=None, description="For the card: the name of a licence `other`.")
    license_link: str | None = Field(default=None, description="For the card: the URL of that licence.")
    method: str | None = Field(default=None, description="For the card: how the model was made.")
    weak_at: str | None = Field(default=None, description="For the card and the demo: what not to trust it with.")

    @field_validator("data", "dev", "test", mode="before")
    @classmethod
    def _parse_corpora(cls, value: Any) -> list[Any]:
        return list(map(as_source, as_list(value)))

    @field_validator("report_to", mode="before")
    @classmethod
    def _wrap_in_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        if names := sorted(name for name in self.model_fields_set if not self.is_applicable(name, self.task)):
            raise ValueError(f"{names[0]} does not apply to the task {self.task}. Leave out one or the other.")
        if self.task == "translation" and not (self.source and self.target):
            raise ValueError("Give either both --source and --target, or --task poem.")
        if self.source and self.source == self.target:
            raise ValueError(f"source and target are both {self.source!r}. Give each side a code of its own.")
        if self.batch_size and self.batch_tokens:
            raise ValueError("batch_size and batch_tokens are both set. Keep one of them.")
        return self

    @property
    def languages(self) -> tuple[str, str]:
        return self.source or "zh", self.target or "zh"

    @property
    def directions(self) -> list[tuple[str, str]]:
        source, target = self.languages
        return [(source, target), (target, source)] if self.both_directions else [(source, target)]

    @property
    def has_budget(self) -> bool:
        return any(getattr(self, name) for name in BUDGETS)

    @staticmethod
    def is_applicable(name: str, task: str) -> bool:
        return all(name not in names for other_task, names in _TASK_SETTINGS.items() if other_task != task)

    def dump_settings(self, exclude: Collection[str] = (), **options: Any) -> dict[str, Any]:
        """Return the settings of this task as JSON values, without paths, which may be private.

        `options` are those of `model_dump`.
        """
        settings = self.model_dump(mode="json", exclude={*_PATH_SETTINGS, *exclude}, **options)
        return {name: value for name, value in settings.items() if self.is_applicable(name, self.task)}

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """Return a copy that has `defaults` for the settings that are unset or None."""
        given_names = {name for name in self.model_fields_set if getattr(self, name) is not None}
        return self.model_copy(update={name: value for name, value in defaults.items() if name not in given_names})

    def get_paths(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PATH_SETTINGS}


def built_in_recipes() -> dict[str, Path]:
    return {file.stem: file for file in sorted(bundled("train").glob("*.yaml"))}


def load_recipe(name: str | Path | None, overrides: Mapping[str, Any]) -> Recipe:
    """Load a YAML file or a built-in recipe, and apply `overrides`. A budget among them replaces the file's."""
    values = _read_recipe_file(name) if name else {}
    for exclusive in (BUDGETS, ("batch_size", "batch_tokens")):
        if len(keys := [key for key in exclusive if overrides.get(key) is not None]) > 1:
            raise UserError(f"{keys[0]} and {keys[1]} are both set. Keep one of them.")
        if keys:
            values = {key: value for key, value in values.items() if key not in exclusive}
    for key, value in overrides.items():
        merges = isinstance(value, Mapping) and isinstance(values.get(key), Mapping)
        if value is not None:
            values[key] = {**values[key], **value} if merges else value
    return validated(Recipe, values)


def _read_recipe_file(name: str | Path) -> dict[str, Any]:
    file = Path(name) if Path(name).is_file() else built_in_recipes().get(str(name))
    if file is None:
        raise UserError(
            f"There is no recipe {str(name)!r}. Give a YAML file or one of: {', '.join(built_in_recipes())}."
        )
    try:
        values = yaml.safe_load(file.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the recipe {name}: {error}") from error
    if not isinstance(values, dict):
        raise UserError(f"{name} is not a recipe, which has lines such as `minutes: 10`. Give a corpus with --data.")
    if "from" in values:  # as on the command line; Python cannot have an argument of that name
        values["start_from"] = values.pop("from")
    for side in ("source", "target"):
        if values.get(side) is False:  # YAML reads Norwegian's code as a boolean
            values[side] = "no"
    return values
