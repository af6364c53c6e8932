"""Inline markup in text that declares none: plain text, subtitles and PO messages often hold tags or Markdown."""

import html
import re
from collections.abc import Iterator

from seq2seq_hf.documents.tokens import Kind, Syntax, Token

INLINE_ELEMENTS = frozenset(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q s samp small span strike strong
    sub sup time tt u var""".split()  # noqa: SIM905
)
CODE_ELEMENTS = frozenset({"code", "kbd", "samp", "tt", "var"})
_BLOCK_ELEMENT = re.compile(r"br|p|div|li|[uod]l|d[td]|h[1-6r]|t[dhr]|table|title|html|head|body|blockquote")
# URLs and template expressions, which must not be escaped or wrapped.
VERBATIM = (
    r"""(?:https?://|\bwww\.)[^\s<>"`\u3000-\u9fff\uff00-\uffef]*[A-Za-z\d_/=#]"""
    r"|\{\{[^{}\n]{1,200}\}\}|\{%[^%\n]{1,200}%\}"
)
MARKUP = re.compile(
    rf"""(?=[<*`&~!\[])(?:
      `(?![^`']{{0,200}}'(?!\w)[^`']{{0,200}}`)[^`\n]{{1,200}}`  # code, but not the text between two `quotations'
    | <(?P<code>{"|".join(sorted(CODE_ELEMENTS))})>[^<]{{0,2000}}</(?P=code)>
    | (?P<tag><(?P<slash>/?)(?P<name>[A-Za-z\d]+)(?:[\s./][^<>]{{0,2000}})?>)
    | (?P<entity>&\#?\w{{2,8}};)
    | (?<![A-Za-z\d*])(?P<delimiter>\*{{1,3}}|~~)(?P<emphasis>[^\s*~](?:[^*~]{{0,500}}[^\s*~])?)(?P=delimiter)
    | (?P<bracket>!?\[)(?P<label>[^\[\]]{{1,500}})(?P<destination>\]\([^\s()]{{1,2000}}\)))""",
    re.VERBOSE,
)
_CLOSING_TAG = re.compile(r"</(\w+)>")


def tokenize_inline(text: str, syntax: Syntax, context: str = "", pattern: re.Pattern[str] = MARKUP) -> Iterator[Token]:
    """Yield the tokens of one line. A tag is markup if HTML has it or `context` closes it; `<file>` is opaque.

    `pattern` is `MARKUP`, or that with more alternatives, whose matches are opaque.
    """
    position = 0
    closed_names: set[str] | None = None
    for match in pattern.finditer(text):
        yield _create_text_token(text[position : match.start()], syntax)
        position = match.end()
        if match["tag"]:
            if closed_names is None:
                closed_names = set(_CLOSING_TAG.findall((context or text).lower()))
            name = match["name"].lower()
            if _BLOCK_ELEMENT.fullmatch(name):
                yield Token(Kind.BOUNDARY, match[0])
            elif name in INLINE_ELEMENTS or name in closed_names:
                yield Token(Kind.CLOSE if match["slash"] else Kind.OPEN, match[0], name=name)
            else:
                yield Token(Kind.OPAQUE, match[0])
        elif match["emphasis"] or match["label"]:
            opening = match["delimiter"] or match["bracket"]
            yield Token(Kind.OPEN, opening, name=opening)
            yield from tokenize_inline(match["emphasis"] or match["label"], syntax, context, pattern)
            yield Token(Kind.CLOSE, match["delimiter"] or match["destination"], name=opening)
        elif match["entity"] and (character := html.unescape(match[0])) != match[0] and character not in '<>&"\r\n':
            yield Token(Kind.TEXT, match[0], character, syntax=syntax)
        else:
            yield Token(Kind.OPAQUE, match[0])
    yield _create_text_token(text[position:], syntax)


def _create_text_token(text: str, syntax: Syntax) -> Token:
    return Token(Kind.TEXT, text, text, syntax=syntax)
