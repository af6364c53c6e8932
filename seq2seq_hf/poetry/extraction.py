"""Find the verse in a pasted text, among its title, author, footnote marks, pinyin and translation."""

import itertools
import unicodedata
from typing import NamedTuple

import regex

from seq2seq_hf.poetry.forms import INVISIBLE, chinese_lines
from seq2seq_hf.poetry.rules import WIDTHS

# After NFKC, which turns ⑴ into (1) and ① into 1.
_ANNOTATION = regex.compile(r"\([^()\n]{0,40}\)|\[\d*\]|〔\d*〕|(?<=\p{Han})\d+")
_RUN = regex.compile(r"(\p{Han}+)(\P{Han}*)")
_STOP = regex.compile(r"[,.。?!;]")
_BOUNDARY = regex.compile(r"[^,.。?!;]")
# Each may separate lines, or only mark a pause within one.
_PAUSES = ("", "/|、·", "/|、· ")
_REGULATED_LINE_COUNTS = (4, 8)


class _Run(NamedTuple):
    text: str
    separator: str
    """All up to the next Chinese character."""

    @property
    def may_end_section(self) -> bool:
        return bool(_BOUNDARY.search(self.separator)) and ("," not in self.separator or "—" in self.separator)


def extract_verse(text: str, max_length: int) -> tuple[list[str], str]:
    """Return the lines of verse, and the Chinese text around them. Without regular lines, all text is verse."""
    if isinstance(text, str) and len(text) <= max_length:
        text = _ANNOTATION.sub("", INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))
        variants = dict.fromkeys(text.translate(dict.fromkeys(map(ord, pauses))) for pauses in _PAUSES)
        spans = [span for variant in variants for width in WIDTHS if (span := _find_span(variant, width))]
        if spans:
            return max(spans, key=lambda span: span[0])[1:]
    return chinese_lines(text, "The poem", max_length), ""


def _find_span(text: str, width: int) -> tuple[float, list[str], str] | None:
    """Return the score, lines and surroundings of the span of runs that most resembles verse of `width`."""
    runs = [part for match in _RUN.findall(text) for part in _split_run(_Run(*match), width)]
    is_punctuated = bool(_STOP.search(text))
    scores = [
        {0: 3, 1: 1}.get(abs(len(run.text) - width), -3) - 2.5 * (is_punctuated and not _STOP.search(run.separator))
        for run in runs
    ]
    totals = [0, *itertools.accumulate(scores)]
    cuts = {0, len(runs), *(index for index, run in enumerate(runs, 1) if run.may_end_section)}
    # The bonus outweighs one title that is as wide as a line, but not a punctuated line too many.
    bonus, best, best_start = 2 if is_punctuated else 3.5, (0.0, 0, 0), 0
    for end in sorted(cuts):
        for start in cuts & {best_start, *(end - count for count in _REGULATED_LINE_COUNTS)}:
            best = max(
                best, (totals[end] - totals[start] + bonus * (end - start in _REGULATED_LINE_COUNTS), start, end)
            )
        best_start = min(end, best_start, key=totals.__getitem__)
    score, start, end = best
    lines = [run.text for run in runs[start:end]]
    if sum(len(line) == width for line in lines) < max(2, 0.7 * len(lines)):
        return None
    return score, lines, " ".join(run.text for run in [*runs[:start], *runs[end:]])


def _split_run(run: _Run, width: int) -> list[_Run]:
    """Split lines that have no separator between them."""
    if len(run.text) % width:
        return [run]
    parts = [run.text[start : start + width] for start in range(0, len(run.text), width)]
    inner_separator = "," if _STOP.search(run.separator) else ""
    return [*(_Run(part, inner_separator) for part in parts[:-1]), _Run(parts[-1], run.separator)]
