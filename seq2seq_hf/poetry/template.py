"""What is fixed in a poem before it is written: its form, its opening, an acrostic, lines to keep, keywords."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import regex

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.forms import BLANK, FORMS, Form, chinese_lines, get_word_starts
from seq2seq_hf.poetry.readings import fold_character
from seq2seq_hf.poetry.rules import WIDTHS

MIN_FREE_LINES, MAX_FREE_LINES, MAX_FREE_WIDTH = 4, 24, 12
_MAX_CHARACTERS = 1000
_CLOSED = regex.compile(r"[，。？！；,.?!;][^\p{Han}_＿]*$")  # a closing quote may follow the stop

type Converter = Callable[[str, bool], str]  # from a text, and whether it may hold names


@dataclass(frozen=True)
class PoemTemplate:
    form: Form | None
    """None for free form."""
    lines: list[str]
    """With `BLANK` where the model writes. In free form a line may continue, and more lines may follow."""
    closed_lines: frozenset[int] = frozenset()
    """In free form, the indices of the lines that may not continue."""
    has_fixed_line_count: bool = True

    @classmethod
    def parse(cls, form: str | None, start: str, acrostic: str, keep: Mapping[int, str], convert: Converter) -> Self:
        """With no `form`, take the first regulated one that the rest fits."""

        def parse_lines(text: str, name: str) -> list[str]:
            return chinese_lines(text, name, _MAX_CHARACTERS, blanks=True)

        opening = [convert(line, False) for line in parse_lines(start, "The opening")]
        heads = convert("".join(parse_lines(acrostic, "The acrostic")), True)
        kept = {number - 1: "".join(parse_lines(text, f"Line {number}")) for number, text in keep.items()}
        kept = {index: convert(line, False) for index, line in kept.items() if line}
        is_closed = _CLOSED.search(start) is not None
        if form == "free" or (not form and len(heads) > max(choice.lines for choice in FORMS.values())):
            return cls._build_free(opening, is_closed, heads, kept)
        # Less than a line, such as `江上，`, is only a beginning if nothing follows it.
        whole = [*opening[:-1], *kept.values(), *(line for line in opening[-1:] if is_closed and len(line) in WIDTHS)]
        text = "".join(opening)

        def count_misfits(choice: Form) -> tuple[int, bool, int]:
            line_count = max(-(-len(text) // choice.width), max(kept, default=0) + 1, len(heads))
            misfits = (line_count > choice.lines) + any(len(line) % choice.width for line in whole)
            return misfits, len(text) % choice.width > 0 and len(text) <= 40, choice.lines * (-1 if misfits else 1)

        chosen = FORMS[form] if form else min(FORMS.values(), key=count_misfits)
        for line in whole:
            if len(line) % chosen.width or (line in kept.values() and len(line) > chosen.width):
                raise UserError(
                    f"The line {line[:20]} has {len(line)} character{'s' * (len(line) > 1)}, and {chosen} needs "
                    f"{chosen.width}. Each {BLANK} leaves one to the poet."
                )
        return cls._build_regulated(chosen, text, heads, kept)

    @classmethod
    def _build_regulated(cls, form: Form, opening: str, heads: str, kept: Mapping[int, str]) -> Self:
        if len(heads) > form.lines:
            raise UserError(
                f"The acrostic {heads[:30]} has {len(heads)} characters, and {form} has room for {form.lines}. "
                "Choose a longer form, or free."
            )
        if (excess := len(opening) - form.lines * form.width) > 0:
            raise UserError(
                f"The opening has {len(opening)} characters, and {form} has room for {form.lines * form.width}. "
                f"Shorten it by {excess}, or choose a longer form or free."
            )
        opened = dict(enumerate(opening[start : start + form.width] for start in range(0, len(opening), form.width)))
        lines = _overlay_lines(form.lines, str(form), kept, opened, dict(enumerate(heads)))
        return cls(form, [line.ljust(form.width, BLANK) for line in lines])

    @classmethod
    def _build_free(cls, opening: list[str], is_closed: bool, heads: str, kept: Mapping[int, str]) -> Self:
        for name, count in (("acrostic", len(heads)), ("opening", len(opening))):
            if count > MAX_FREE_LINES:
                raise UserError(f"The {name} needs {count} lines, and a poem has at most {MAX_FREE_LINES}.")
        if long_lines := [line for line in (*opening, *kept.values()) if len(line) > MAX_FREE_WIDTH]:
            raise UserError(f"The line {long_lines[0][:20]} has over {MAX_FREE_WIDTH} characters. Add a comma to it.")
        count = min(max(len(heads), len(opening), max(kept, default=0) + 1, MIN_FREE_LINES), MAX_FREE_LINES)
        layers = kept, dict(enumerate(opening)), dict(enumerate(heads))
        closed_lines = frozenset({*range(len(opening) - (not is_closed)), *kept})
        return cls(None, _overlay_lines(count, f"a poem of {count} lines", *layers), closed_lines, bool(heads))

    def insert_word(self, word: str) -> Iterator[Self]:
        """Yield this template with `word` at each blank position where a word can start, other than the first."""
        for index, line in enumerate(self.lines):
            if self.form:  # not at the end, where it would fix the rhyme
                columns = [column for column in get_word_starts(len(line)) if column + len(word) < len(line)]
            else:
                columns = [] if index in self.closed_lines else [len(line) + len(line) % 2]
                line = line.ljust(len(line) + len(line) % 2 + len(word), BLANK)[:MAX_FREE_WIDTH]
            for column in columns:
                if (index or column) and line[column : column + len(word)] == BLANK * len(word):
                    filled = line[:column] + word + line[column + len(word) :]
                    yield replace(self, lines=[*self.lines[:index], filled, *self.lines[index + 1 :]])


def parse_numbered_lines(assignments: Iterable[str]) -> dict[int, str]:
    """Parse lines to keep from texts such as `2=黄河入海流`."""
    lines: dict[int, str] = {}
    for assignment in assignments:
        number, _, line = assignment.replace("＝", "=").partition("=")
        if not (number.strip().isdecimal() and line):
            raise UserError(
                f"A line to keep is its number and its text, such as 2=黄河入海流, not {assignment[:30]!r}."
            )
        if lines.setdefault(int(number), line) != line:
            raise UserError(f"Line {number} cannot be both {lines[int(number)]} and {line}. Keep one of them.")
    return lines


def _overlay_lines(count: int, shape: str, *layers: Mapping[int, str]) -> list[str]:
    """Merge `layers` of partial lines. Where two have forms of one character (发, 髮), the earlier layer's stays."""
    lines = [""] * count
    for index, line in (item for layer in layers for item in layer.items()):
        if not 0 <= index < count:
            raise UserError(f"There is no line {index + 1} for {line} in {shape}. Lines count from 1 to {count}.")
        width = max(len(line), len(lines[index]))
        pairs = list(zip(lines[index].ljust(width, BLANK), line.ljust(width, BLANK), strict=True))
        if any(BLANK not in pair and fold_character(pair[0]) != fold_character(pair[1]) for pair in pairs):
            raise UserError(f"Line {index + 1} is to begin with both {lines[index]} and {line}. Change one of them.")
        lines[index] = "".join(new if old == BLANK else old for old, new in pairs)
    return lines
