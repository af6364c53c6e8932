"""What a model knows about one of its languages. It is plain data, saved in the tokenizer's config.

The same data drives the text path in this package, in an exported pipeline and in the browser.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

PROFILES_KEY = "language_profiles"
LONG_SENTENCE = 20  # tokens
SPAN_KINDS = ("address", "placeholder", "code", "number", "affixed_number", "currency", "symbol")


@dataclass(frozen=True)
class Typography:
    """How the training corpus writes the language.

    Args:
        quotes: The opening and the closing double quote, each with its inner space, if any.
        capitalizes: Whether nearly every sentence starts with a capital, so that the model depends on it.
        traditional: Characters that the corpus never uses. Each is replaced by `simplified` at the same index.
    """

    apostrophe: str = "'"
    quotes: Sequence[str] = ('"', '"')
    capitalizes: bool = False
    traditional: str = ""
    simplified: str = ""

    @cached_property
    def simplification_table(self) -> dict[int, int]:
        return str.maketrans(self.traditional, self.simplified)


@dataclass(frozen=True)
class NumberFormat:
    """CLDR's separators, empty for an unknown language, and its words for units, in lower case, space-separated."""

    group: str = ""
    decimal: str = ""
    unit_words: str = ""

    @cached_property
    def units(self) -> frozenset[str]:
        return frozenset(self.unit_words.split())


@dataclass(frozen=True)
class Masking:
    """Which spans of a source sentence are replaced by markers.

    Args:
        kinds: The kinds of span that the corpus copies. Empty if it is not prose, such as a corpus of numbers.
        shows_numbers: Whether the model reads a number's text before its marker, to choose plurals and ordinals.
        words: The frequent words, in their usual case, space-separated.
        names: Which capitalized words that are not in `words` count as names: none, all but the first, or all.
    """

    kinds: Sequence[str] = SPAN_KINDS
    shows_numbers: bool = False
    words: str = ""
    names: Literal["none", "inner", "all"] = "none"

    @cached_property
    def usual_forms(self) -> dict[str, str]:
        return {word.lower(): word for word in self.words.split()}

    @cached_property
    def capitalizes_nouns(self) -> bool:
        return 5 * sum(word[0].isupper() for word in self.usual_forms.values()) > 2 * len(self.usual_forms)


@dataclass(frozen=True)
class LengthLimits:
    """Bounds on a translation's length, in tokens.

    Args:
        min_ratio: The minimum number of target tokens for each source token.
        max_ratio: The maximum.
        long_ratio: The minimum for sources of `LONG_SENTENCE` tokens or more, whose translations vary less.
        long_tokens: The source length beyond which the model has too little training data.
    """

    min_ratio: float = 0.0
    max_ratio: float = 3.0
    long_ratio: float = 0.0
    long_tokens: int = 100


@dataclass(frozen=True)
class LanguageProfile:
    """`language` is a base language code, such as `pt` for a model's `pt-BR`."""

    language: str = ""
    typography: Typography = Typography()
    numbers: NumberFormat = NumberFormat()
    masking: Masking = Masking()
    lengths: LengthLimits = LengthLimits()

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return cls(
            fields["language"],
            Typography(**fields["typography"]),
            NumberFormat(**fields["numbers"]),
            Masking(**fields["masking"]),
            LengthLimits(**fields["lengths"]),
        )


def read_profiles(tokenizer_config: Mapping[str, Any]) -> dict[str, LanguageProfile]:
    """Return the profiles by the model's language codes."""
    return {code: LanguageProfile.from_dict(fields) for code, fields in tokenizer_config.get(PROFILES_KEY, {}).items()}
