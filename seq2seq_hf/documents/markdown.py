"""CommonMark with GitHub's extensions. The parser reports source offsets, so only text is ever rewritten."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pyromark
import regex
from pyromark import Options

from seq2seq_hf.documents.assembly import assemble_parts
from seq2seq_hf.documents.html import merge_untranslated_elements, tokenize_fragment
from seq2seq_hf.documents.inline import VERBATIM
from seq2seq_hf.documents.plain import SENTENCE_END
from seq2seq_hf.documents.tokens import Kind, Syntax, Token
from seq2seq_hf.documents.units import PLACEHOLDER
from seq2seq_hf.documents.wrapping import get_line_joiner, wrap_at_spaces

OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)
# The parser's own option would also take any later pair of thematic breaks for front matter.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?![ \t]*\r?\n).*?\n(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_DIRECTIVE = re.compile(rb"(?<![^\n])(?::::|!!! |\?\?\? )[^\r\n]*")  # admonitions of Docusaurus and MkDocs
_EMPHASIS = {"Emphasis": ("*", "em"), "Strong": ("**", "strong"), "Strikethrough": ("~~", "del")}
_VERBATIM_PIECE = re.compile(rf"({VERBATIM}|\[\[[^\[\]]{{1,200}}\]\]|(?<!\w):[a-z][a-z\d_+-]{{1,40}}:(?!\w))")
_SPACES = re.compile(r"[ \t\r\n]+")
_SPECIAL_CHARACTER = regex.compile(
    r"""\[(?P<label>[^\[\]\\`*_<&~$\p{Co}]++)\](?![(\[:])
    | \\(?![\p{L}\p{N} ]) | [`\[\]~] | (?<!\ )\*|\*(?!\ ) | (?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])
    | <(?![\ \d]) | &(?=\#?\w+;) | \$(?=\S[^$]{0,500}\$) | !(?=\p{Co}) | (?<=\ )\#(?=\#*$) | \{(?=[^{}]*\}$)
    | ^(?:[>=*:]|\#(?=\#{0,5}(?:\ |$))|[-+](?=[-\ ]|$)|\|) | (?<=^\d{1,9})[.)](?=\ |$)""",
    regex.VERBOSE,
)


def tokenize_markdown(source: str, language: str) -> Iterator[Token]:
    if front_matter := _FRONT_MATTER.match(source):
        yield Token(Kind.BOUNDARY, front_matter[0])
        source = source[front_matter.end() :]
    tokens = _MarkdownTokenizer(source, language).tokenize()
    for _, block in itertools.groupby(merge_untranslated_elements(tokens), lambda token: token.kind is Kind.BOUNDARY):
        yield from _classify_line_breaks(list(block))


class _MarkdownTokenizer:
    """Turns parser events into tokens. Source that no inline event covers is block structure."""

    def __init__(self, source: str, language: str) -> None:
        self._source, self._encoded_source, self._language = source, source.encode(), language
        self._offset = 0  # in `_encoded_source`, as the parser's offsets are
        self._tokens: list[Token] = []
        self._pending_text: list[tuple[str, str]] = []  # (raw, decoded); the parser splits text at punctuation
        labels = frozenset(label.casefold() for label in pyromark.reference_definitions(source, options=OPTIONS))
        escape = partial(_escape_text, labels=labels)
        self._syntax = self._paragraph_syntax = Syntax(wrap_at_spaces, escape, _fix_emphasis)
        self._cell_syntax = replace(self._syntax, escape=lambda text: escape(" " + text)[1:].replace("|", r"\|"))

    def tokenize(self) -> list[Token]:
        events = _iterate_events(self._source)
        open_links: list[tuple[int, dict[str, Any]]] = []
        for event, tag, data, start, end in events:
            if end <= self._offset and (event, tag) not in (("End", "Link"), ("End", "Image")):
                continue
            match event, tag:
                case "Text", _ if directive := _DIRECTIVE.match(self._encoded_source, start):
                    self._add_token(Kind.BOUNDARY, start, directive.end())
                case "Text", _:
                    is_escaped = self._offset < start and self._encoded_source[start - 1 : start] == b"\\"
                    self._consume_gap(start - is_escaped)
                    self._pending_text.append((self._consume(end), data))
                case "SoftBreak", _:
                    self._add_token(Kind.LINE_BREAK, self._offset, end, text=" ")
                case "Code" | "InlineMath" | "DisplayMath", _:
                    self._add_token(Kind.OPAQUE, start, end)
                case "FootnoteReference", _:
                    self._add_token(Kind.ANCHOR, start, end)
                case "InlineHtml", _:
                    self._consume_gap(start)
                    self._flush_text()
                    raw = self._consume(end)
                    masked_raw = re.sub(r"\n[ \t>]+(?=.)", lambda match: "\n".ljust(len(match[0])), raw)
                    self._tokens += [token for token in tokenize_fragment(raw, self._language, masked_raw) if token.raw]
                case "Start", "Link" if data["link_type"] in ("Autolink", "Email"):
                    self._add_token(Kind.OPAQUE, start, end)
                    next(item for item in events if item[:2] == ("End", "Link"))
                case "Start", "Link" | "Image":
                    self._add_token(Kind.OPEN, start, start + 1 + (tag == "Image"), name=" " + tag)
                    open_links.append((len(self._tokens) - 1, data))
                case "End", "Link" | "Image" if open_links:
                    self._close_link(tag, end, *open_links.pop())
                case "Start" | "End", _ if tag in _EMPHASIS:
                    is_double = tag == "Strong" or (tag != "Emphasis" and self._encoded_source[start + 1] == ord("~"))
                    if event == "Start":
                        self._add_token(Kind.OPEN, start, start + 1 + is_double, name=" " + tag)
                    else:
                        self._add_token(Kind.CLOSE, end - 1 - is_double, end, name=" " + tag)
                case "Start", "CodeBlock":
                    self._add_token(Kind.BOUNDARY, self._offset, end)
                case "Start", "HtmlBlock":
                    lines = itertools.takewhile(lambda item: item[:2] != ("End", "HtmlBlock"), events)
                    self._add_html_block(start, end, [item[3:] for item in lines])
                case "Start", "TableCell":
                    self._add_token(Kind.BOUNDARY, self._offset, start)
                    self._syntax = self._cell_syntax
                case _ if event != "End" or tag not in ("Link", "Image"):
                    self._add_token(Kind.BOUNDARY, self._offset, self._offset)
                    self._syntax = self._paragraph_syntax
        self._add_token(Kind.BOUNDARY, self._offset, len(self._encoded_source))
        return self._tokens

    def _consume(self, end: int) -> str:
        raw = self._encoded_source[self._offset : end].decode()
        self._offset = max(self._offset, end)
        return raw

    def _consume_gap(self, start: int) -> None:
        """Add the source before `start` that no event covers: a block's marker, or a continuation line's prefix."""
        if gap := self._consume(start):
            self._flush_text()
            if self._tokens and self._tokens[-1].kind is Kind.LINE_BREAK:
                self._tokens[-1].raw += gap
            else:
                self._tokens.append(Token(Kind.BOUNDARY, gap))

    def _add_token(self, kind: Kind, start: int, end: int, text: str = "", name: str = "") -> None:
        self._consume_gap(start)
        self._flush_text()
        self._tokens.append(Token(kind, self._consume(end), text, name))

    def _flush_text(self) -> None:
        if not self._pending_text:
            return
        raw, text = map("".join, zip(*self._pending_text, strict=True))
        self._pending_text = []
        raw_pieces, pieces = _VERBATIM_PIECE.split(raw), _VERBATIM_PIECE.split(text)
        if len(raw_pieces) != len(pieces):
            raw_pieces, pieces = [raw], [text]
        for index, (raw_piece, piece) in enumerate(zip(raw_pieces, pieces, strict=True)):
            if index % 2:
                self._tokens.append(Token(Kind.OPAQUE, raw_piece))
            elif raw_piece:
                self._tokens.append(Token(Kind.TEXT, raw_piece, _SPACES.sub(" ", piece), syntax=self._syntax))

    def _close_link(self, tag: str, end: int, opening_index: int, link: dict[str, Any]) -> None:
        is_collapsed = link["link_type"] == "Collapsed"
        end += 2 * (is_collapsed and self._encoded_source.startswith(b"[]", end))
        self._add_token(Kind.CLOSE, self._offset, end, name=" " + tag)
        if is_collapsed or link["link_type"] == "Shortcut":  # the text was also the label
            self._tokens[-1].parts = [f"][{link['id']}]"]
        if tag == "Image":  # its description is no part of the sentence around it
            tokens, self._tokens[opening_index:] = self._tokens[opening_index:], []
            parts = assemble_parts(merge_untranslated_elements(tokens))
            self._tokens.append(Token(Kind.OPAQUE, "".join(token.raw for token in tokens), parts=parts))

    def _add_html_block(self, start: int, end: int, lines: list[tuple[int, int]]) -> None:
        self._add_token(Kind.BOUNDARY, self._offset, start)
        raw = masked_raw = ""
        for line_start, line_end in [*lines, (end, end)]:
            prefix, line = self._consume(line_start), self._consume(line_end)
            raw += prefix + line
            masked_raw += " " * len(prefix) + line
        self._tokens += [*tokenize_fragment(raw, self._language, masked_raw), Token(Kind.BOUNDARY, "")]


def _iterate_events(source: str) -> Iterator[tuple[str, str, Any, int, int]]:
    """Yield `(event, tag, data, start, end)`. Only Start and End events have a tag."""
    for item, offsets in pyromark.events_with_range(source, options=OPTIONS):
        event, data = _unpack_variant(item)
        tag, data = _unpack_variant(data) if event in ("Start", "End") else ("", data)
        yield event, tag, data, offsets["start"], offsets["end"]


def _unpack_variant(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def _classify_line_breaks(tokens: list[Token]) -> list[Token]:
    """Keep the line breaks of a paragraph that has one sentence on each line."""
    indices = [index for index in range(1, len(tokens) - 1) if tokens[index].kind is Kind.LINE_BREAK]
    is_sentence_per_line = all(SENTENCE_END.match(tokens[index - 1].text) for index in indices)
    for index in indices:
        if is_sentence_per_line and not tokens[index + 1].text[:1].islower():
            tokens[index].kind = Kind.BOUNDARY
        tokens[index].text = get_line_joiner(tokens[index - 1].text, tokens[index + 1].text)
    return tokens


def _escape_text(line: str, labels: frozenset[str]) -> str:
    """Escape the characters of `line` that could be read as markup. `labels` are the defined link references."""

    def escape_match(match: regex.Match[str]) -> str:
        if (label := match["label"]) is None:
            return "\\" + match[0]
        is_markup = label.strip().casefold() in labels or label in (" ", "x", "X") or label[0] in "^!"
        return rf"\[{label}\]" if is_markup else match[0]

    return _SPECIAL_CHARACTER.sub(escape_match, line)


def _fix_emphasis(text: str, items: Mapping[str, Token]) -> dict[str, str]:
    """Return emphasis delimiters that parse in `text`: those of the source, else asterisks, else HTML tags.

    Whether a delimiter opens or closes depends on its neighbours, so `_x_` fails between Chinese characters.
    """
    tokens = {key: token for key, token in items.items() if token.name[1:] in _EMPHASIS and token.name[0] == " "}
    asterisks = {key: _EMPHASIS[token.name[1:]][0] for key, token in tokens.items()}
    keys = [key for key in PLACEHOLDER.findall(text) if key in tokens]
    expected_events = [{"Start" if tokens[key].kind is Kind.OPEN else "End": tokens[key].name[1:]} for key in keys]
    for replacements in ({}, asterisks) if tokens else ():
        values = {ord(key): replacements.get(key, token.raw) for key, token in items.items()}
        events: Iterator[Any] = pyromark.events(text.translate(values), options=OPTIONS)
        tag_events = (event for event in events if _unpack_variant(event)[0] in ("Start", "End"))
        if [event for event in tag_events if _unpack_variant(*event.values())[0] in _EMPHASIS] == expected_events:
            return replacements
    return {key: f"<{'/' * (token.kind is Kind.CLOSE)}{_EMPHASIS[token.name[1:]][1]}>" for key, token in tokens.items()}
