"""What a recipe can say about its data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationInfo, field_validator

from seq2seq_hf.store.facts import Origin

if TYPE_CHECKING:
    from datasets import Dataset

type FilePattern = Annotated[str, Field(pattern=r"[^./]")]


class CorpusTerms(BaseModel):
    """A corpus's weight, and what the model card says about it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weight: float = Field(default=1.0, gt=0, allow_inf_nan=False, description="Times that an epoch sees each pair.")
    name: str | None = Field(default=None, description="What the model card calls the corpus.")
    terms: str | None = Field(default=None, description="The corpus's licence or terms, for the model card.")
    non_commercial: bool = Field(default=False, description="Whether those terms forbid commercial use.")
    license: str | None = Field(default=None, description="The model's licence, if all its corpora give this one.")
    origin: Origin = Field(default="human", description="Who or what wrote the pairs.")
    teacher: str | None = Field(default=None, description="The model that translated a synthetic corpus.")

    @property
    def is_human(self) -> bool:
        return self.origin == "human" and not self.teacher


class CorpusNotes(CorpusTerms):
    """An entry of a recipe's `corpora`, which describes a corpus that is given elsewhere."""

    file: FilePattern | list[FilePattern] | None = Field(
        default=None, description="Glob patterns for the end of the corpus's path. Without, entries apply in order."
    )


class Corpus(CorpusTerms):
    """One corpus: where it is, how to read it and how much it counts."""

    path: str | list[str] = Field(description="A file, two aligned files, a URL, a Hub id or a short name.")
    config: str | None = Field(default=None, description="A Hub data set's config; by default the language pair's.")
    split: str = Field(default="train", description="A Hub data set's split.")
    revision: str | None = Field(default=None, description="A Hub data set's branch, tag or commit.")
    max_pairs: PositiveInt | None = Field(default=None, description="Read only this many pairs, from the start.")
    columns: tuple[str | int, str | int] | None = Field(
        default=None, description="The source and target (or title and text) columns, by name or number from 1."
    )
    encoding: str | None = Field(default=None, description="The text encoding, if not that of the other corpora.")

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class Cleaning(BaseModel):
    """Every cleaning rule. `False` or `None` turns one off."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    normalize: bool = Field(default=True, description="Compose accents, unify spaces and remove control characters.")
    drop_empty: bool = Field(default=True, description="Drop pairs with an empty side, and poems with no text.")
    drop_duplicates: bool = Field(default=True, description="Keep one of each pair, or of each poem's text.")

    chinese_script: Literal["simplified", "traditional"] | None = Field(
        default="simplified", description="The script that the `zh` side is brought to, with full-width punctuation."
    )
    drop_copies: bool = Field(default=True, description="Drop pairs whose target repeats the source.")
    drop_spreadsheet_errors: bool = Field(default=True, description="Drop pairs with a side such as #N/A.")
    refuse_wrong_language: bool = Field(default=True, description="Stop if a side is not in its language.")
    refuse_misaligned: bool = Field(default=True, description="Stop if the sides do not translate each other.")
    max_characters: PositiveInt | None = Field(default=1000, description="The most characters on either side.")
    max_length_ratio: float | None = Field(
        default=3.0, gt=1, description="The factor by which a pair's length ratio may stray from its corpus's median."
    )
    max_words: PositiveInt | None = Field(default=None, description="The most words on either side.")
    max_word_difference: float | None = Field(
        default=None, ge=0, description="The most that the word counts may differ, as a share of the larger (0.3)."
    )
    keep_shortest: PositiveInt | None = Field(default=None, description="Keep this many pairs of each corpus.")

    remove_notes: bool = Field(default=True, description="Take editors' notes and marks out of poems.")
    drop_gaps: bool = Field(default=True, description="Drop poems with lost or unprintable characters.")
    drop_non_chinese: bool = Field(default=True, description="Drop poems with more than Chinese and its punctuation.")
    min_poem_characters: PositiveInt | None = Field(default=10, description="The min_length, punctuation aside.")
    max_poem_characters: PositiveInt | None = Field(default=200, description="The most, punctuation aside.")

    @field_validator("*", mode="before")
    @classmethod
    def _either_turns_off(cls, value: object, info: ValidationInfo) -> object:
        if value is None or value is False:
            return False if cls.model_fields[info.field_name or ""].annotation is bool else None
        return value

    @classmethod
    def off(cls) -> Self:
        """No rule at all: a test set is scored whole and unchanged."""
        return cls.model_validate(dict.fromkeys(cls.model_fields))


type DataSource = str | Path | Corpus | Dataset | Sequence[tuple[str, str]]
type Languages = tuple[str, str]
