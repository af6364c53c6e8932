"""The four regulated forms, and how a poem's text falls into lines."""

import functools
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex

from seq2seq_hf.errors import UserError

FormName = Literal["wujue", "qijue", "wulv", "qilv", "free"]

COMMA, FULL_STOP = "，", "。"
STOPS = "，。？！；：、"
BLANK = "_"
_RUN = regex.compile(r"[^\p{P}\p{Sm}\s]+")
_RUN_WITH_BLANKS = regex.compile(r"(?:_|[^\p{P}\p{Sm}\s])+")
INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}“”‘’「」『』\"]")
_NOT_CHINESE = regex.compile(r"[^\p{Han}_]+")


class Form(NamedTuple):
    name: str
    chinese: str
    lines: int
    width: int
    """Characters in a line."""

    def __str__(self) -> str:
        return f"{self.name} ({self.chinese}, {self.lines} lines of {self.width})"


FORMS = {
    form.name: form
    for form in (
        Form("qijue", "七绝", 4, 7),
        Form("wujue", "五绝", 4, 5),
        Form("qilv", "七律", 8, 7),
        Form("wulv", "五律", 8, 5),
    )
}


def split_lines(text: str) -> list[str]:
    """The lines without punctuation. Any mark, space or line break ends one."""
    return _RUN.findall(text)


def chinese_lines(text: object, what: str, most: int, blanks: bool = False) -> list[str]:
    """The lines of what a user typed, or a message that names `what` and the first thing that is no verse."""
    if not isinstance(text, str):
        raise UserError(f"{what} must be a string, not {type(text).__name__}.")
    if len(text) > most:
        raise UserError(f"{what} has over {most:,} characters. Shorten it.")
    lines = (_RUN_WITH_BLANKS if blanks else _RUN).findall(INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))
    if foreign := next(filter(None, map(_NOT_CHINESE.search, lines)), None):
        advice = "Check its encoding: it should be UTF-8." if "\ufffd" in foreign[0] else "Use Chinese characters only."
        raise UserError(f"{what} has {foreign[0][:20]!r}, which is not Chinese. {advice}")
    return lines


def form_of(lines: Sequence[str]) -> Form | None:
    shape = len(lines), *set(map(len, lines))
    return next((form for form in FORMS.values() if shape == (form.lines, form.width)), None)


def stop_after(line: int) -> str:
    """The mark that ends a line, counted from 0: a couplet is one sentence."""
    return FULL_STOP if line % 2 else COMMA


@functools.lru_cache(maxsize=64)
def get_word_starts(width: int) -> tuple[int, ...]:
    """Return the columns at which a two-character word can start: a line of 7 splits as 2 + 2 + (2 + 1 or 1 + 2)."""
    return (*range(0, width - 2, 2), width - 2) if width > 1 else ()
