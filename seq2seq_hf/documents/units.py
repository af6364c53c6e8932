"""A document as a list of parts: strings that are copied, and units of running text that are translated."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from seq2seq_hf.documents.tokens import Syntax, Token
from seq2seq_hf.documents.wrapping import get_display_width
from seq2seq_hf.errors import UserError

# The two supplementary private-use planes. The text path copies each such character, and the model reads a noun.
PLACEHOLDER = regex.compile(r"[\U000f0000-\U000ffffd\U00100000-\U0010fffd]")
_PLANE_SIZE = 0xFFFE
MAX_INLINE_ITEMS = 2 * _PLANE_SIZE


@dataclass(slots=True)
class Span:
    """Inline markup around `text[start:end]` of a unit. `opening` and `closing` are keys of the unit's `items`."""

    start: int
    end: int
    opening: str
    closing: str = ""
    """Empty for an anchor, which has a position and no content."""
    children: "list[Span]" = field(default_factory=list)


class Term(NamedTuple):
    source: str
    translation: str


@dataclass(slots=True, eq=False)
class Unit:
    """A paragraph, heading, cell, cue or message. Translation replaces `text` and `spans`."""

    syntax: Syntax
    tokens: list[Token]
    text: str = ""
    """The plain text, with a placeholder character for each opaque item."""
    spans: list[Span] = field(default_factory=list)
    """The outermost spans, in text order."""
    items: dict[str, Token] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=dict)
    """Glossary terms by placeholder."""
    line_widths: list[int] = field(default_factory=list)
    line_breaks: list[str] = field(default_factory=list)
    is_modified: bool = False

    def allocate_placeholder(self) -> str:
        """Return a character that is not yet a key of `items` or `terms`."""
        plane, offset = divmod(len(self.items) + len(self.terms), _PLANE_SIZE)
        if plane > 1:
            raise UserError(f"A paragraph has over {MAX_INLINE_ITEMS:,} inline items. Split it into paragraphs.")
        return chr(0xF0000 + 0x10000 * plane + offset)

    def add_item(self, token: Token) -> str:
        placeholder = self.allocate_placeholder()
        self.items[placeholder] = token
        return placeholder


type Part = str | Unit


class Document(NamedTuple):
    parts: list[Part]
    serialize: Callable[[], str]
    """Return the document with its units' current text."""


def iterate_units(parts: Iterable[Part]) -> Iterator[Unit]:
    """Yield every unit of `parts`, including those nested in inline items."""
    for part in parts:
        if isinstance(part, Unit):
            yield part
            for token in part.items.values():
                yield from iterate_units(token.parts)


def serialize_parts(parts: Iterable[Part]) -> str:
    return "".join(part if isinstance(part, str) else _serialize_unit(part) for part in parts)


def _serialize_unit(unit: Unit) -> str:
    if not unit.is_modified:
        return serialize_parts(part for token in unit.tokens for part in token.get_parts())
    text = "".join(_insert_spans(unit.text, unit.spans, 0, len(unit.text))) if unit.spans else unit.text
    if unit.terms:
        text = PLACEHOLDER.sub(
            lambda match: unit.terms[match[0]].translation if match[0] in unit.terms else match[0], text
        )
    values = {key: serialize_parts(token.get_parts()) for key, token in unit.items.items()}

    def expand_items(line: str) -> str:
        return PLACEHOLDER.sub(lambda match: values.get(match[0], match[0]), line) if values else line

    lines = [text]
    if unit.line_breaks:
        lines = unit.syntax.wrap(text, unit.line_widths, lambda word: get_display_width(expand_items(word)))
    lines = [unit.syntax.escape(line) for line in lines]
    if unit.spans and unit.syntax.fix_delimiters:
        values.update(unit.syntax.fix_delimiters("\n".join(lines), unit.items))
    separators = itertools.chain([""], unit.line_breaks, itertools.cycle(unit.line_breaks[-1:]))
    return "".join(separator + expand_items(line) for separator, line in zip(separators, lines, strict=False))


def _insert_spans(text: str, spans: list[Span], start: int, end: int) -> Iterator[str]:
    for span in spans:
        yield text[start : span.start] + span.opening
        yield from _insert_spans(text, span.children, span.start, span.end)
        yield span.closing
        start = span.end
    yield text[start:end]
