"""HTML. The parser only locates the tokens: everything but text is copied from the source, byte for byte."""

import html
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from seq2seq_hf.documents.assembly import assemble_parts
from seq2seq_hf.documents.inline import CODE_ELEMENTS, INLINE_ELEMENTS, VERBATIM
from seq2seq_hf.documents.tokens import Kind, Syntax, Token
from seq2seq_hf.documents.units import Part
from seq2seq_hf.documents.wrapping import get_line_joiner, wrap_at_spaces

_TEXT_SYNTAX = Syntax(wrap_at_spaces, lambda text: html.escape(text, quote=False))
_ATTRIBUTE_SYNTAXES = {
    '"': Syntax(wrap_at_spaces, lambda text: html.escape(text, quote=False).replace('"', "&quot;")),
    "'": Syntax(wrap_at_spaces, html.escape),
}
_VOID_ELEMENTS = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_UNTRANSLATED_ELEMENTS = {*CODE_ELEMENTS, *HTMLParser.CDATA_CONTENT_ELEMENTS, "pre", "textarea", "svg", "math"}
_OPAQUE_ELEMENTS = {*INLINE_ELEMENTS, "math", "img"}
_IMPLICITLY_CLOSED_ELEMENTS = {"p", "li", "dt", "dd", "td", "th", "tr", "option"}
_TEXT_ATTRIBUTES = {"alt", "title", "placeholder", "label", "aria-label", "aria-description"}
_TEXT_METADATA = re.compile(r"(?i)(?:og:|twitter:)?(?:description|title)|keywords")
_ATTRIBUTE = re.compile(r"""([^\s/>=]+)(?:\s*=\s*(?:(["'])(.*?)\2|([^\s>]*)))?""", re.DOTALL)
_TEXT_PIECE = re.compile(rf"({VERBATIM}|(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+)")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_UNTRANSLATED = " untranslated"  # suffix of `Token.name`; no element name has a space


def tokenize_html(source: str, language: str) -> Iterator[Token]:
    return merge_untranslated_elements(tokenize_fragment(source, language))


def tokenize_fragment(source: str, language: str, masked_source: str | None = None) -> list[Token]:
    """Return the tokens of `source`, to be passed through `merge_untranslated_elements`.

    `masked_source` is parsed instead if given. It has the same length, with spaces for another format's line prefixes.
    """
    parser = _EventParser(masked_source or source)
    tokens: list[Token] = []
    for (start, event, name, attributes), (end, *_) in itertools.pairwise(parser.events):
        raw = source[start:end]
        if event == "text":
            tokens += _tokenize_text(raw, (masked_source or source)[start:end], _TEXT_SYNTAX)
        elif event in ("comment", "declaration"):
            tokens.append(Token(Kind.ANCHOR if event == "comment" else Kind.BOUNDARY, raw))
        elif event == "end":
            tokens.append(Token(Kind.CLOSE, raw, name=name))
        else:
            tokens.append(_create_start_token(raw, name, attributes, language, is_empty=event == "empty"))
    return tokens


def merge_untranslated_elements(tokens: Iterable[Token]) -> Iterator[Token]:
    """Make one token of each element whose content is copied, and a boundary of each block-level tag."""
    open_elements: list[str] = []
    open_counts: Counter[str] = Counter()
    skipped: list[Token] = []
    skipped_depth = 0
    for token in tokens:
        name = token.name.removesuffix(_UNTRANSLATED)
        is_sibling = token.kind is Kind.OPEN and name in _IMPLICITLY_CLOSED_ELEMENTS and open_elements[-1:] == [name]
        if is_sibling or (token.kind is Kind.CLOSE and open_counts[name]):
            while (closed_name := open_elements.pop()) != name:
                open_counts[closed_name] -= 1
            open_counts[name] -= 1
            if skipped and len(open_elements) <= skipped_depth:
                is_own_end_tag = not is_sibling and len(open_elements) == skipped_depth
                yield _merge_tokens([*skipped, token] if is_own_end_tag else skipped)
                skipped = []
                if is_own_end_tag:
                    continue
        if skipped:
            skipped.append(token)
        elif token.name.endswith(_UNTRANSLATED):
            skipped, skipped_depth = [token], len(open_elements)
        elif token.kind in (Kind.OPEN, Kind.CLOSE) and name[:1].isalpha() and name not in INLINE_ELEMENTS:
            yield Token(Kind.BOUNDARY, token.raw, parts=token.parts)
        else:
            yield token
        if token.kind is Kind.OPEN:
            open_elements.append(name)
            open_counts[name] += 1
    if skipped:
        yield _merge_tokens(skipped)


def _merge_tokens(tokens: list[Token]) -> Token:
    name = tokens[0].name.removesuffix(_UNTRANSLATED)
    kind = Kind.OPAQUE if name in _OPAQUE_ELEMENTS else Kind.ANCHOR if name == "svg" else Kind.BOUNDARY
    content = "".join(token.raw for token in tokens[1:])
    return Token(kind, tokens[0].raw + content, parts=[*tokens[0].get_parts(), content])


class _EventParser(HTMLParser):
    """Lists `(offset, event, element name, attributes)`. An event extends to the next one's offset."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._line_offsets = [0, *(match.end() for match in re.finditer("\n", source))]
        self.events: list[tuple[int, str, str, dict[str, str | None]]] = [(0, "declaration", "", {})]
        self.feed(source)
        self._add_event("incomplete")  # where the parser waits for more input
        offset = self.events.pop()[0]
        if offset < len(source):
            self.events.append((offset, "declaration" if source.startswith("<", offset) else "text", "", {}))
        self.events.append((len(source), "", "", {}))

    def _add_event(self, event: str, name: str = "", attributes: Iterable[tuple[str, str | None]] = ()) -> None:
        line_number, column = self.getpos()
        self.events.append((self._line_offsets[line_number - 1] + column, event, name, dict(attributes)))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add_event("empty" if tag in _VOID_ELEMENTS else "start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add_event("empty", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._add_event("end", tag)

    def handle_data(self, data: str) -> None:
        if self.events[-1][1] != "text":
            self._add_event("text")

    def handle_comment(self, data: str) -> None:
        self._add_event("comment")

    def handle_decl(self, decl: str) -> None:
        self._add_event("declaration")

    def handle_pi(self, data: str) -> None:
        self._add_event("declaration")

    def unknown_decl(self, data: str) -> None:
        self._add_event("declaration")


def _tokenize_text(raw: str, masked_raw: str, syntax: Syntax) -> Iterator[Token]:
    pieces = _TEXT_PIECE.split(masked_raw)
    offset = 0
    for index, piece in enumerate(pieces):
        raw_piece = raw[offset : offset + len(piece)]
        offset += len(piece)
        if index % 2 and piece.isspace():
            yield Token(Kind.LINE_BREAK, raw_piece, get_line_joiner(pieces[index - 1], pieces[index + 1]))
        elif index % 2:
            yield Token(Kind.OPAQUE, raw_piece)
        elif piece:
            yield Token(Kind.TEXT, raw_piece, _SPACES.sub(" ", html.unescape(piece)).replace("\xad", ""), syntax=syntax)


def _create_start_token(raw: str, name: str, attributes: dict[str, str | None], language: str, is_empty: bool) -> Token:
    is_opted_out = (attributes.get("translate") or "").lower() == "no"
    is_opted_out |= "notranslate" in (attributes.get("class") or "").split()
    # On the root, the opt-out addresses browsers: the user has asked for this document's translation.
    is_opted_out &= name not in ("html", "body")
    parts = _split_start_tag(raw, name, attributes, language) if attributes and not is_opted_out else []
    if is_empty:
        is_anchor = name == "wbr" or name in INLINE_ELEMENTS
        return Token(Kind.OPAQUE if name == "img" else Kind.ANCHOR if is_anchor else Kind.BOUNDARY, raw, parts=parts)
    is_untranslated = is_opted_out or name in _UNTRANSLATED_ELEMENTS
    return Token(Kind.OPEN, raw, name=name + _UNTRANSLATED * is_untranslated, parts=parts)


def _split_start_tag(raw: str, name: str, attributes: dict[str, str | None], language: str) -> list[Part]:
    """Return the parts of a start tag with attributes to translate or update, and otherwise none."""
    text_attributes = _TEXT_ATTRIBUTES & attributes.keys()
    new_values = {}
    if name == "html":
        new_values = {"lang": language, "xml:lang": language}
    elif name == "input" and attributes.get("type") in ("button", "submit", "reset") and "name" not in attributes:
        text_attributes.add("value")  # a named button's value is form data
    elif name == "meta":
        if _TEXT_METADATA.fullmatch(attributes.get("name") or attributes.get("property") or ""):
            text_attributes.add("content")
        elif "charset=" in (attributes.get("content") or "").lower() and "http-equiv" in attributes:
            new_values["content"] = re.sub(r"(?i)charset=(?!utf-8).*", "charset=utf-8", attributes["content"] or "")
        elif (attributes.get("charset") or "utf-8").lower() != "utf-8":
            new_values["charset"] = "utf-8"
    if not (text_attributes or new_values):
        return []
    parts: list[Part] = []
    offset = 0
    for match in _ATTRIBUTE.finditer(raw, len(name) + 1):
        attribute, quote, group = match[1].lower(), match[2], 3 if match[2] else 4
        if match[group] and (attribute in text_attributes or attribute in new_values):
            added_quote = "" if quote else '"'
            if attribute in new_values:
                value: list[Part] = [html.escape(new_values[attribute])]
            else:
                text = match[group] if quote else match[group].replace('"', "&quot;")
                value = assemble_parts(_tokenize_text(text, text, _ATTRIBUTE_SYNTAXES[quote or '"']))
            parts += [raw[offset : match.start(group)] + added_quote, *value, added_quote]
            offset = match.end(group)
    return [*parts, raw[offset:]]
