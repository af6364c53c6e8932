"""Grouping a token stream into units. Spans are built only from balanced tokens, so they always nest."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

import regex

from seq2seq_hf.documents.tokens import Kind, Token
from seq2seq_hf.documents.units import PLACEHOLDER, Part, Span, Unit
from seq2seq_hf.documents.wrapping import get_display_width

MAX_NESTING_DEPTH = 32  # deeper markup is copied where it stands
_WHITESPACE = " \t\r\n\f"
_LETTER = regex.compile(r"\p{L}")
_CONTENT = regex.compile(r"[\p{L}\p{N}]")


def assemble_parts(tokens: Iterable[Token]) -> list[Part]:
    parts: list[Part] = []
    for is_boundary, group in itertools.groupby(tokens, lambda token: token.kind is Kind.BOUNDARY):
        if is_boundary:
            parts += _copy_tokens(group)
        else:
            parts += _assemble_run(list(group))
    return parts


def _copy_tokens(tokens: Iterable[Token]) -> list[Part]:
    return [part for token in tokens for part in token.get_parts()]


def _assemble_run(tokens: list[Token]) -> list[Part]:
    """Return the parts of a run of inline tokens. An unbalanced tag acts as a boundary."""
    if len(tokens) == 1 and tokens[0].kind is Kind.TEXT:
        return _create_unit(tokens)
    closing_indices = _match_pairs(tokens)
    paired_indices = {*closing_indices, *closing_indices.values()}
    parts: list[Part] = []
    start = 0
    for index, token in enumerate(tokens):
        if token.kind in (Kind.OPEN, Kind.CLOSE) and index not in paired_indices:
            parts += _assemble_balanced(tokens[start:index]) + token.get_parts()
            start = index + 1
    return parts + _assemble_balanced(tokens[start:])


def _match_pairs(tokens: list[Token]) -> dict[int, int]:
    """Map the index of each OPEN token to that of its CLOSE token. No pair encloses an unmatched token."""
    closing_indices: dict[int, int] = {}
    stack: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind is Kind.OPEN:
            stack = [*stack, index] if len(stack) < MAX_NESTING_DEPTH else []
        elif token.kind is Kind.CLOSE:
            if stack and tokens[stack[-1]].name == token.name:
                closing_indices[stack.pop()] = index
            else:
                stack = []
    return closing_indices


def _assemble_balanced(tokens: list[Token]) -> list[Part]:
    nodes = list(_iterate_nodes(tokens))
    is_content = [_is_content(node) for node in nodes]
    if not any(is_content):
        return _copy_tokens(tokens)
    start, end = is_content.index(True), len(nodes) - is_content[::-1].index(True)
    parts = _copy_tokens(itertools.chain(*nodes[:start]))
    if _is_label_list(nodes[start:end]):
        for node in nodes[start:end]:
            is_pair = len(node) > 1
            parts += _copy_tokens(node[:1]) + (_assemble_balanced(node[1:-1]) + node[-1].get_parts() if is_pair else [])
    else:
        parts += _create_unit([token for node in nodes[start:end] for token in _collapse_anchor(node)])
    return parts + _copy_tokens(itertools.chain(*nodes[end:]))


def _iterate_nodes(tokens: list[Token]) -> Iterator[list[Token]]:
    """Yield each top-level token as a list of one, and each top-level pair with its content."""
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += (token.kind is Kind.OPEN) - (token.kind is Kind.CLOSE)
        if not depth:
            yield tokens[start : index + 1]
            start = index + 1


def _is_content(node: list[Token]) -> bool:
    return any(token.kind is Kind.OPAQUE or token.text.strip(_WHITESPACE) for token in node)


def _is_label_list(nodes: list[list[Token]]) -> bool:
    """Return whether `nodes` are one pair, or pairs that form no sentence, such as the links of a menu."""
    labels = ["".join(token.text for token in node).lstrip() for node in nodes if len(node) > 1]
    if len(labels) < 2:
        return len(nodes) == len(labels)
    separators = (node[0] for node in nodes if len(node) == 1)
    if any(token.kind is Kind.OPAQUE or _CONTENT.search(token.text) for token in separators):
        return False
    return not any(label[:1].islower() for label in labels)


def _collapse_anchor(node: list[Token]) -> list[Token]:
    """Return `node` with each empty pair, and each superscript without letters, as one ANCHOR token."""
    if len(node) == 1:
        return node
    is_citation = node[0].name == "sup" and not any(_LETTER.search(token.text) for token in node)
    if is_citation or not any(token.kind is Kind.OPAQUE or token.text for token in node):
        return [Token(Kind.ANCHOR, "".join(token.raw for token in node), parts=_copy_tokens(node))]
    return [node[0], *(token for child in _iterate_nodes(node[1:-1]) for token in _collapse_anchor(child)), node[-1]]


def _create_unit(tokens: list[Token]) -> list[Part]:
    """Return the unit of balanced `tokens`, between its leading and trailing whitespace."""
    syntax = next((token.syntax for token in tokens if token.syntax and token.text.strip()), None)
    if syntax is None:
        return _copy_tokens(tokens)
    prefix = suffix = ""
    if (first := tokens[0]).kind is Kind.TEXT and first.text[:1] in _WHITESPACE:
        tokens[0] = replace(first, raw=first.raw.lstrip(_WHITESPACE), text=first.text.lstrip(_WHITESPACE))
        prefix = first.raw.removesuffix(tokens[0].raw)
    if (last := tokens[-1]).kind is Kind.TEXT and last.text[-1:] in _WHITESPACE:
        tokens[-1] = replace(last, raw=last.raw.rstrip(_WHITESPACE), text=last.text.rstrip(_WHITESPACE))
        suffix = last.raw.removeprefix(tokens[-1].raw)
    unit = Unit(syntax, tokens)
    _flatten_tokens(unit)
    return [prefix, unit, suffix]


def _flatten_tokens(unit: Unit) -> None:
    """Fill in the text, spans, items and line layout of `unit` from its tokens."""
    pieces: list[str] = []
    length = 0
    stack = [Span(0, 0, "", children=unit.spans)]
    lines: list[list[str]] = [[]]
    for token in unit.tokens:
        piece = token.text
        if token.kind is Kind.LINE_BREAK:
            unit.line_breaks.append(token.raw)
            lines.append([])
        else:
            lines[-1].append(token.raw)
        match token.kind:
            case Kind.TEXT if not piece.isascii():  # a placeholder character in the source is an opaque item
                piece = PLACEHOLDER.sub(lambda match: unit.add_item(Token(Kind.OPAQUE, match[0])), piece)
            case Kind.OPAQUE:
                piece = unit.add_item(token)
            case Kind.OPEN | Kind.ANCHOR:
                span = Span(length, length, unit.add_item(token))
                stack[-1].children.append(span)
                if token.kind is Kind.OPEN:
                    stack.append(span)
            case Kind.CLOSE:
                span = stack.pop()
                span.end, span.closing = length, unit.add_item(token)
        pieces.append(piece)
        length += len(piece)
    unit.text = "".join(pieces)
    if unit.line_breaks:
        unit.line_widths = [get_display_width("".join(line)) for line in lines]
