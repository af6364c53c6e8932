"""SubRip and WebVTT. Only cue text is rewritten, so numbers, timings, settings, notes and styles stay as they are.

Subtitle libraries parse a file into events and write it anew, which drops WebVTT's cue settings and blocks.
"""

import html
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from seq2seq_hf.documents.plain import SENTENCE_END, split_lines
from seq2seq_hf.documents.tokens import Kind, Syntax, Token
from seq2seq_hf.documents.wrapping import get_display_width, get_line_joiner, wrap_proportionally
from seq2seq_hf.errors import UserError

_MAX_CUES_PER_SENTENCE = 4
_TIMESTAMP = r"(?:\d+:)?\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?"
_TIMING_LINE = re.compile(rf"\s*{_TIMESTAMP}\s*-->\s*{_TIMESTAMP}")
_MARKUP = re.compile(
    r"""<(?P<slash>/?)(?P<name>[A-Za-z]+)(?:[ \t.][^<>]{0,500})?>
    | \{\\(?P<style>[ibus])(?P<state>[01])\} | \{\\[^{}]{0,500}\} | <[\d:.]{5,20}>""",
    re.VERBOSE,
)
_LEADING_TAGS = r"(?:<[^<>]{1,500}>|\{\\[^{}]{0,500}\})*+"
# A dialogue dash, a speaker, a sound description or a line of a song starts another utterance.
_UTTERANCE_START = regex.compile(rf"{_LEADING_TAGS}(?:[-–—♪\[(]|>>|&gt;&gt;|\p{{Lu}}[\p{{Lu}} ]{{1,20}}:)|<v[ .]")
_UTTERANCE_END = regex.compile(rf"[\])♪]{_LEADING_TAGS}$")
_DIALOGUE_DASH = re.compile(r"(?:[-–—](?!\d)|>>|&gt;&gt;) ?")
_SRT_SYNTAX = Syntax(wrap_proportionally, lambda text: text.replace("-->", "→"))  # SubRip has no escapes
_VTT_SYNTAX = Syntax(wrap_proportionally, lambda text: html.escape(text, quote=False))


@dataclass
class _Cue:
    header: str
    """The source from the end of the previous cue's text to the start of this one's."""
    lines: list[str]
    line_breaks: list[str]


def tokenize_srt(source: str) -> Iterator[Token]:
    return _tokenize_cues(source, _SRT_SYNTAX)


def tokenize_vtt(source: str) -> Iterator[Token]:
    if source.strip() and not source.lstrip().startswith("WEBVTT"):
        raise UserError(
            "The text is not WebVTT: its first line must be WEBVTT. Add that line, or choose another format."
        )
    return _tokenize_cues(source, _VTT_SYNTAX)


def _tokenize_cues(source: str, syntax: Syntax) -> Iterator[Token]:
    cues, trailer = _parse_cues(source, is_srt=syntax is _SRT_SYNTAX)
    index = 0
    while index < len(cues):
        sentence_cues = cues[index : index + _count_sentence_cues(cues[index : index + _MAX_CUES_PER_SENTENCE])]
        index += len(sentence_cues)
        yield Token(Kind.BOUNDARY, sentence_cues[0].header)
        if len(sentence_cues) > 1:
            yield from _tokenize_split_sentence(sentence_cues, syntax)
        else:
            yield from _tokenize_cue(sentence_cues[0], syntax)
    yield Token(Kind.BOUNDARY, trailer)


def _parse_cues(source: str, is_srt: bool) -> tuple[list[_Cue], str]:
    """Return the cues that have text, and the source after the last one."""
    lines = split_lines(source)
    is_timing = [bool(_TIMING_LINE.match(line)) for line in lines]
    if is_srt and source.strip() and not any(is_timing):
        raise UserError("The text is not SubRip: no line has the form 00:00:01,000 --> 00:00:02,000.")
    cues: list[_Cue] = []
    structure: list[str] = []
    is_in_cue = is_continuation = False
    for line, has_timing, precedes_timing in zip(lines, is_timing, [*is_timing[1:], False], strict=False):
        content = line.strip()
        if has_timing or (content.isdigit() and precedes_timing):
            is_in_cue, is_text = has_timing, False
        else:
            # Players show text after a blank line of a SubRip cue; in WebVTT, an empty line ends the cue.
            is_in_cue &= is_srt or bool(line.strip("\r\n"))
            is_text = is_in_cue and bool(content)
        if is_text:
            indentation, _, ending = line.partition(content)
            separator = "".join(structure) + indentation
            if is_continuation:
                cues[-1].lines.append(content)
                cues[-1].line_breaks.append(separator)
            else:
                cues.append(_Cue(separator, [content], []))
            structure = [ending]
        else:
            structure.append(line)
        is_continuation = is_text
    return cues, "".join(structure)


def _count_sentence_cues(cues: list[_Cue]) -> int:
    """Return how many of the first `cues` hold one running sentence. Cues with markup are never joined."""
    for index, cue in enumerate(cues):
        is_plain = not any(_MARKUP.search(line) or _UTTERANCE_START.match(line) for line in cue.lines)
        if not is_plain or (index and not cue.lines[0][0].islower()):
            break
        if SENTENCE_END.match(cue.lines[-1]):
            return index + 1
    return 1


def _tokenize_split_sentence(cues: list[_Cue], syntax: Syntax) -> Iterator[Token]:
    """Yield one unit for `cues`, whose translation is divided among them in proportion to their lengths."""

    def wrap_cues(text: str, widths: Sequence[int], measure: Callable[[str], int]) -> list[str]:
        pieces = wrap_proportionally(text, widths, measure)
        pieces += pieces[-1:] * (len(cues) - len(pieces))  # no cue is left empty
        cue_lines = (
            wrap_proportionally(piece, [get_display_width(line) for line in cue.lines], measure)
            for cue, piece in zip(cues, pieces, strict=True)
        )
        return ["".join(cue.line_breaks[:1]).join(lines) for cue, lines in zip(cues, cue_lines, strict=True)]

    cue_syntax = replace(syntax, wrap=wrap_cues)
    for index, cue in enumerate(cues):
        if index:
            yield Token(Kind.LINE_BREAK, cue.header, " ")
        raw = "".join(itertools.chain(*zip(cue.lines, [*cue.line_breaks, ""], strict=True)))
        yield Token(Kind.TEXT, raw, _decode_entities(" ".join(cue.lines)), syntax=cue_syntax)


def _tokenize_cue(cue: _Cue, syntax: Syntax) -> Iterator[Token]:
    yield from _tokenize_line(cue.lines[0], syntax)
    for (previous_line, line), line_break in zip(itertools.pairwise(cue.lines), cue.line_breaks, strict=True):
        if _UTTERANCE_START.match(line) or SENTENCE_END.match(previous_line) or _UTTERANCE_END.search(previous_line):
            yield Token(Kind.BOUNDARY, line_break)
        else:
            yield Token(Kind.LINE_BREAK, line_break, get_line_joiner(previous_line, line))
        yield from _tokenize_line(line, syntax)


def _tokenize_line(line: str, syntax: Syntax) -> Iterator[Token]:
    offset = 0
    if dash := _DIALOGUE_DASH.match(line):
        yield Token(Kind.BOUNDARY, dash[0])
        offset = dash.end()
    for match in [*_MARKUP.finditer(line, offset), None]:
        raw = line[offset : match.start() if match else None]
        yield Token(Kind.TEXT, raw, _decode_entities(raw), syntax=syntax)
        if match:
            offset = match.end()
            if name := match["name"] or match["style"]:
                is_closing = match["slash"] or match["state"] == "0"
                yield Token(Kind.CLOSE if is_closing else Kind.OPEN, match[0], name=name.lower())
            else:
                yield Token(Kind.ANCHOR, match[0])


def _decode_entities(text: str) -> str:
    """Decode terminated character references only: `html.unescape` alone would also rewrite `cut&copy`."""
    return re.sub(r"&#?\w{2,32};", lambda match: re.sub(r"[\r\n]", " ", html.unescape(match[0])), text)
