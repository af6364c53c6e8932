"""Plain text: `lines` translates each line alone, and `text` first joins the lines of wrapped sentences."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator

import regex

from seq2seq_hf.documents.inline import tokenize_inline
from seq2seq_hf.documents.tokens import Kind, Syntax, Token
from seq2seq_hf.documents.wrapping import (
    MIN_COLUMN_WIDTH,
    UNSPACED,
    get_display_width,
    get_line_joiner,
    wrap_paragraph,
)

SYNTAX = Syntax(wrap_paragraph)
SENTENCE_END = regex.compile(r"""[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}"'*_ ]{0,6}(?:</\w+>){0,3}\s*$""", regex.REVERSE)
_MAX_COLUMN_WIDTH = 132  # a longer line is a whole sentence or paragraph
_MAX_PARAGRAPH_CHARACTERS = 100_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINE_PARTS = regex.compile(r"((?:[ \t]*+>(?= |>|\s*$))*+[ \t]*+)(.*(?<!\s)|)(\s*)", regex.DOTALL)
_LIST_MARKER = regex.compile(r"(?:[-–—*+•·#]++|\(?(?:\d{1,3}|[a-zA-Z]|[IVX]{1,4})[.)]|\[\w{1,3}\])\s|[•·]")
_FIELD_LABEL = regex.compile(r"\p{Lu}[\w-]{0,20}(?: \w{1,12})?[:：]")
_COLUMNS = regex.compile(r"\t|\S {3}|^\W*$")  # a table row or a rule
_FIRST_WORD = regex.compile(rf"[^ {UNSPACED}]+|.")
_FUNCTION_WORD_END = regex.compile(r"(?<!\S)\p{Ll}{1,3}$", regex.REVERSE)
_HYPHENATED_END = regex.compile(r"(\p{L}+)[-\u00ad\u2010]$", regex.REVERSE)
_LEADING_LETTERS = regex.compile(r"\p{L}*")

type LineTokenizer = Callable[[str], Iterable[Token]]


def split_lines(text: str) -> list[str]:
    """Return the lines of `text` with their ends. Unlike `str.splitlines`, only CR and LF end a line."""
    return _LINE.findall(text)


def group_paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Concatenate `lines` into texts that can be translated separately, so that a file of any size streams."""
    paragraph: list[str] = []
    size = 0
    for line in lines:
        paragraph.append(line)
        size += len(line)
        is_oversized = size > _MAX_PARAGRAPH_CHARACTERS * (1 if SENTENCE_END.match(line) else 2)
        if line.isspace() or is_oversized:
            yield "".join(paragraph)
            paragraph, size = [], 0
    yield "".join(paragraph)


def tokenize_lines(source: str) -> Iterator[Token]:
    for line in split_lines(source):
        content = line.rstrip("\r\n")
        yield from tokenize_inline(content, SYNTAX)
        yield Token(Kind.BOUNDARY, line[len(content) :])


def tokenize_text(source: str, tokenize_line: LineTokenizer | None = None) -> Iterator[Token]:
    tokenize_line = tokenize_line or (lambda line: tokenize_inline(line, SYNTAX))
    if "\n" not in source and "\r" not in source:
        yield from tokenize_line(source)
        return
    lines = [_Line(line) for line in split_lines(source)]
    for has_content, group in itertools.groupby(lines, lambda line: bool(line.content)):
        paragraph = list(group)
        is_joined = _find_wrapped_lines(paragraph) if has_content else [False] * len(paragraph)
        words = set(regex.findall(r"\p{L}+-\p{L}+", " ".join(line.content for line in paragraph).lower()))
        yield Token(Kind.BOUNDARY, paragraph[0].prefix)
        for (line, next_line), is_wrapped in zip(itertools.pairwise([*paragraph, _Line("")]), is_joined, strict=True):
            separator = line.ending + next_line.prefix
            if not is_wrapped:
                yield from tokenize_line(line.content)
                yield Token(Kind.BOUNDARY, separator)
            elif hyphenated := _HYPHENATED_END.match(line.content):
                rest = _LEADING_LETTERS.findall(next_line.content)[0]
                is_compound = not rest.islower() or f"{hyphenated[1]}-{rest}".lower() in words
                yield from tokenize_line(line.content[:-1])
                yield Token(Kind.TEXT, line.content[-1], "-" if is_compound else "")
                yield Token(Kind.LINE_BREAK, separator)
            else:
                yield from tokenize_line(line.content)
                yield Token(Kind.LINE_BREAK, separator, get_line_joiner(line.content, next_line.content))


class _Line:
    """A line as its indentation and quotation marks, its content, and its trailing whitespace."""

    __slots__ = ("content", "ending", "prefix")

    def __init__(self, line: str) -> None:
        self.prefix, self.content, self.ending = _LINE_PARTS.findall(line)[0]


def _find_wrapped_lines(lines: list[_Line]) -> list[bool]:
    """Return, for each line of a paragraph, whether its sentence or its running text goes on in the next line.

    A line is full if the next line's first word would not have fitted on it. Lists, headings, addresses and files
    with one sentence on each line are left as they are.
    """
    widths = [get_display_width(line.prefix + line.content) for line in lines]
    column_width = max((width for width in widths if width <= _MAX_COLUMN_WIDTH), default=0)
    is_column = column_width >= MIN_COLUMN_WIDTH
    is_joined = [False] * len(lines)
    full_sentence_ends = []
    reaches_sentence_end = False
    for index in reversed(range(len(lines) - 1)):
        line, next_line = lines[index].content, lines[index + 1].content
        reaches_sentence_end = bool(SENTENCE_END.match(next_line)) or (is_joined[index + 1] and reaches_sentence_end)
        if widths[index] > _MAX_COLUMN_WIDTH or not _can_continue(lines[index], lines[index + 1]):
            continue
        # Proportional fonts and manual wrapping leave a ragged margin.
        is_full = widths[index] + 1 + get_display_width(_FIRST_WORD.findall(next_line)[0]) > 0.85 * column_width
        if SENTENCE_END.match(line):
            if is_full and is_column:
                full_sentence_ends.append(index)
        elif _HYPHENATED_END.match(line):
            is_joined[index] = True
        elif next_line[0].islower():
            is_joined[index] = reaches_sentence_end or (is_full and is_column)
        else:
            is_unspaced = not get_line_joiner(line, next_line) and len(line) >= 8
            is_incomplete = is_column or is_unspaced or bool(_FUNCTION_WORD_END.match(line))
            is_joined[index] = is_full and is_incomplete and reaches_sentence_end
    # A full line that ends a sentence is wrapped only if most lines of its paragraph are.
    if sum(is_joined) >= len(full_sentence_ends):
        for index in full_sentence_ends:
            is_joined[index] = True
    return is_joined


def _can_continue(line: _Line, next_line: _Line) -> bool:
    return not (
        line.prefix.count(">") != next_line.prefix.count(">")
        or line.content.startswith("#")
        or _LIST_MARKER.match(next_line.content)
        or _FIELD_LABEL.match(next_line.content)
        or _COLUMNS.search(line.content)
        or _COLUMNS.search(next_line.content)
    )
