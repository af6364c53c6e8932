"""Poems in plain text: one to a line, or set out as verse under a heading."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from seq2seq_hf.data.files import File, read_lines
from seq2seq_hf.data.table import Row, Table

Line = tuple[int, str]

_WHOLE_POEM = 20  # characters; a couplet with its stops has fewer, and a quatrain without them as many
_MAX_LINES = 60  # a longer run of short lines is a list of couplets
_STOP = regex.compile(r"[，。？！；,?!;]")
_RUN = r"[^\s，。？！]"
# The title and the verse. What stands between them is an author or a dynasty.
_TITLED = regex.compile(
    rf"""(?|
      ([^:\t]*+)(?::(?:[^:\t，。]{{0,20}}:)*+|\t(?:[^\t，。]{{0,20}}\t)*+)(.*)
    | (?!\w{{5}}，|\w{{7}}，)((?:（[^）]*）|[^：。？！])*+)：(.*)  # before any verse: poems have this colon too
    | 《([^《》]*+)》\s*+(?:{_RUN}{{1,12}}+\s++)?(.+)
    | ({_RUN}++)\s++(?:{_RUN}{{1,12}}+\s++){{0,2}}+(\p{{Han}}++，\S++)
    )""",
    regex.VERBOSE,
)


def read_poem_text(file: File, encoding: str) -> Table:
    lines = enumerate(map(str.strip, read_lines(file, encoding)), 1)
    return Table(str(file), (row for block in _blocks(lines) for row in _poems(block)), header=["title", "text"])


def split_title(line: str) -> tuple[str, str]:
    titled = _TITLED.fullmatch(line)
    return (titled[1], titled[2]) if titled else ("", line)


def _blocks(lines: Iterable[Line]) -> list[list[Line]]:
    """Blank lines part poems, but not a heading from its verse, nor the double-spaced verse below it."""
    blocks: list[list[Line]] = []
    for block in (list(group) for has_text, group in groupby(lines, key=lambda line: bool(line[1])) if has_text):
        if _STOP.search(block[0][1]):
            while blocks and _may_head(blocks[-1]):
                block = blocks.pop() + block
            if len(block) == 1 and blocks and _goes_on(blocks[-1], block[0]):
                blocks[-1] += block
                continue
        blocks.append(block)
    return blocks


def _may_head(lines: list[Line]) -> bool:
    text = "".join(text for _, text in lines[:_WHOLE_POEM])  # no line is empty, so more would change nothing
    return len(text) < _WHOLE_POEM and not _STOP.search(text)


def _goes_on(block: list[Line], line: Line) -> bool:
    is_double_spaced = len(block) > 1 and block[-1][0] - block[-2][0] > 1
    return is_double_spaced and max(len(block[-1][1]), len(line[1])) < _WHOLE_POEM


def _poems(block: list[Line]) -> Iterator[Row]:
    is_punctuated = any(_STOP.search(text) for _, text in block)

    def kind(line: Line) -> str:
        number, text = line
        stands_out = is_punctuated or (number - block[0][0] < 2 and len(text) != len(block[-1][1]))
        if stands_out and _may_head([line]):
            return "heading"
        return "titled" if _TITLED.fullmatch(text) else "verse" if len(text) < _WHOLE_POEM else "poem"

    heading: list[Line] = []
    for name, group in groupby(block, key=kind):
        lines = list(group)
        if name == "heading":
            heading = lines
            continue
        if name == "titled":  # what seemed a heading is a faulty row, for cleaning to report
            yield from map(_row, heading + lines)
        else:
            if name == "verse" and len(lines) <= _MAX_LINES:
                lines = [(lines[0][0], " ".join(text for _, text in lines))]
            yield from ((number, [heading[0][1] if heading else "", text]) for number, text in lines)
        heading = []
    yield from map(_row, heading)


def _row(line: Line) -> Row:
    return line[0], list(split_title(line[1]))
