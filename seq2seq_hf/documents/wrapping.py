"""Line wrapping of translated text."""

import itertools
import unicodedata
from collections.abc import Callable, Sequence

import regex

MIN_COLUMN_WIDTH = 40  # narrower source lines were not wrapped to fit a column
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff5e"
_UNSPACED_PAIR = regex.compile(rf"[{UNSPACED}]{{2}}")
# A no-break space is no break opportunity, nor is the space inside French punctuation.
_AT_SPACE = r"(?<=[^ «] )(?=[^ ?!:;»%€])"
_SPACE_BREAKS = regex.compile(_AT_SPACE)
_ALL_BREAKS = regex.compile(rf"{_AT_SPACE}|(?<=[{UNSPACED}])(?<!\p{{Ps}})(?=[{UNSPACED}])(?![\p{{Pe}}\p{{Po}}])")


def get_display_width(text: str) -> int:
    """Return the number of terminal columns that `text` takes."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def get_line_joiner(previous_line: str, next_line: str) -> str:
    """Return the text that a line break between two lines stands for."""
    return "" if _UNSPACED_PAIR.match(previous_line[-1:] + next_line[:1]) else " "


def wrap_paragraph(text: str, widths: Sequence[int], measure: Callable[[str], int]) -> list[str]:
    """Wrap `text` to the widest of the source's `widths` or, if they are all narrow, to as many lines."""
    return _wrap_words(_ALL_BREAKS.split(text), widths, measure)


def wrap_at_spaces(text: str, widths: Sequence[int], measure: Callable[[str], int]) -> list[str]:
    """Like `wrap_paragraph`, for formats that render a line break as a space."""
    return _wrap_words(_SPACE_BREAKS.split(text), widths, measure)


def wrap_proportionally(text: str, widths: Sequence[int], measure: Callable[[str], int]) -> list[str]:
    """Split `text` into one line for each of `widths`, in proportion to them. Too few words give fewer lines."""
    return _distribute_words(_ALL_BREAKS.split(text), widths, measure)


def _wrap_words(words: list[str], widths: Sequence[int], measure: Callable[[str], int]) -> list[str]:
    max_width = max(widths)
    if max_width < MIN_COLUMN_WIDTH:
        return _distribute_words(words, widths, measure)
    starts, line_width = [0], 0
    for index, word in enumerate(words):
        word_width = measure(word)
        if line_width and line_width + word_width - word.endswith(" ") > max_width:
            starts.append(index)
            line_width = 0
        line_width += word_width
    return _join_lines(words, starts)


def _distribute_words(words: list[str], widths: Sequence[int], measure: Callable[[str], int]) -> list[str]:
    line_count = min(len(widths), len(words))
    offsets = [0, *itertools.accumulate(map(measure, words))]
    scale = offsets[-1] / sum(width + 1 for width in widths[:line_count])
    starts, target_offset = [0], 0.0
    for line_index in range(1, line_count):
        target_offset += (widths[line_index - 1] + 1) * scale
        start, max_start = starts[-1] + 1, len(words) - line_count + line_index
        while start < max_start and offsets[start] + offsets[start + 1] < 2 * target_offset:
            start += 1
        starts.append(start)
    return _join_lines(words, starts)


def _join_lines(words: list[str], starts: list[int]) -> list[str]:
    return ["".join(words[start:end]).rstrip(" ") for start, end in itertools.pairwise([*starts, len(words)])]
