"""The token stream that every format adapter produces. Concatenated, the tokens' `raw` strings are the source."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seq2seq_hf.documents.units import Part


class Kind(Enum):
    TEXT = auto()
    """Translatable characters."""
    LINE_BREAK = auto()
    """A line end inside a sentence, with the next line's prefix. The translation is wrapped again."""
    OPEN = auto()
    """The start of inline markup, which the CLOSE token with the same `name` ends."""
    CLOSE = auto()
    OPAQUE = auto()
    """An inline item that the model reads as a noun and that is copied: code, an image, a URL."""
    ANCHOR = auto()
    """An inline item that is no part of the sentence: a comment, a footnote reference, a timestamp."""
    BOUNDARY = auto()
    """Structure that is copied and that no sentence crosses."""


@dataclass(frozen=True)
class Syntax:
    """How a format serializes a translated unit.

    `wrap` and `escape` see each inline item as one private-use character.
    """

    wrap: Callable[[str, Sequence[int], Callable[[str], int]], list[str]]
    """Split a text into lines, given the source's line widths and a function that measures a string."""
    escape: Callable[[str], str] = str
    fix_delimiters: Callable[[str, Mapping[str, "Token"]], dict[str, str]] | None = None
    """Given a text and its inline items, return replacements for the items that are invalid where they now are."""


@dataclass(slots=True)
class Token:
    kind: Kind
    raw: str
    text: str = ""
    """The decoded characters of a TEXT or LINE_BREAK token."""
    name: str = ""
    syntax: Syntax | None = None
    """Set on TEXT tokens."""
    parts: list["Part"] = field(default_factory=list)
    """Replaces `raw` in the output, if the token contains text of its own such as an `alt` attribute."""

    def get_parts(self) -> list["Part"]:
        return self.parts or [self.raw]
