"""The readings of a character, and those that its neighbours in a line leave possible.

One `Reading` gives a character's tone, rhyme, pinyin, gloss and form in each script, so these cannot disagree.
`tables/README.md` describes the data.
"""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.forms import BLANK, get_word_starts
from seq2seq_hf.poetry.pingshui import get_rhyme_groups, get_sound, get_tones, list_groups, read_table
from seq2seq_hf.text.chinese import each_simplified, to_traditional


class Reading(NamedTuple):
    traditional: str
    simplified: str
    pinyin: str = ""
    tone_class: str = ""
    """平, 上, 去 or 入; 仄 for an oblique tone that the table lacks; empty if the tone is unknown."""
    group: str = ""
    """The Pingshui rhyme group, in Traditional characters."""
    gloss: str = ""
    frequency: int = 1
    """Estimated uses in the training poems."""
    is_rare: bool = False
    """A rare reading counts only in a word that is known to have it."""

    @property
    def sound(self) -> int:
        return get_sound(self.tone_class, self.group)

    @property
    def tone(self) -> int:
        return get_tones(self.sound)

    @property
    def key(self) -> str:
        """The identifier by which `words.tsv.xz` refers to this reading."""
        return self.traditional + self.pinyin + (self.group if self.tone_class == "平" else self.tone_class)


type Readings = tuple[Reading, ...]


def merge_sounds(readings: Iterable[Reading]) -> int:
    return functools.reduce(operator.or_, (reading.sound for reading in readings), 0)


@functools.lru_cache(maxsize=1 << 15)
def get_readings(character: str, traditional: bool) -> Readings:
    """Return all readings, the most frequent first. A Simplified character has those of each form that it merges."""
    by_traditional, by_simplified = _load_reading_rows()
    rows = by_traditional.get(character, [])
    if not (traditional and rows):  # Simplified text also keeps some Traditional forms, as in 乾坤
        rows = [*by_simplified.get(character, []), *(row for row in rows if row[0] == character)] or rows
    if rows:
        return tuple(dict.fromkeys(map(_parse_row, rows)))
    if character == BLANK:
        return (Reading(BLANK, BLANK),)
    from pypinyin import Style, lazy_pinyin

    pinyin = "".join(lazy_pinyin(character, Style.TONE, errors="ignore"))
    return (Reading(character if traditional else to_traditional(character), each_simplified(character), pinyin),)


@functools.lru_cache(maxsize=1 << 15)
def get_usual_readings(character: str, traditional: bool) -> Readings:
    return tuple(reading for reading in get_readings(character, traditional) if not reading.is_rare)


@functools.lru_cache(maxsize=1 << 15)
def fold_character(character: str) -> str:
    """Return the form under which words are indexed, which is the same for both scripts and for variants."""
    return each_simplified(get_readings(character, traditional=True)[0].traditional)


def fold_text(text: str) -> str:
    return "".join(map(fold_character, text))


@functools.lru_cache(maxsize=1 << 15)
def get_word_readings(word: str) -> tuple[Readings, ...]:
    """Return the readings that each of two folded characters can have in `word`; empty where it has no effect."""
    fields = load_words().get(word, ("", ""))
    return tuple(
        tuple(reading for key in keys.split() for reading in get_readings(key[0], True) if reading.key == key)
        for keys in fields
    )


def find_readings(line: str, traditional: bool) -> list[Readings]:
    """Return the readings that each character of `line` can have there, the likeliest first."""
    folded, in_words = fold_text(line), defaultdict(list)
    for start in get_word_starts(len(line)):
        for column, readings in enumerate(get_word_readings(folded[start : start + 2]), start):
            if readings:
                in_words[column].append(readings)
    return [_restrict_readings(character, traditional, in_words[column]) for column, character in enumerate(line)]


def _restrict_readings(character: str, traditional: bool, in_words: list[Readings]) -> Readings:
    """Filter by sound, and rank by the words' own order. Two overlapping words that disagree allow either sound."""
    if not in_words:
        return get_usual_readings(character, traditional)
    masks, preferred = list(map(merge_sounds, in_words)), [reading for readings in in_words for reading in readings]
    sounds = functools.reduce(operator.and_, masks) or merge_sounds(preferred)
    possible = [
        reading
        for reading in dict.fromkeys([*preferred, *get_usual_readings(character, traditional)])
        if reading.sound & sounds and reading in get_readings(character, traditional)
    ]
    return tuple(possible) or get_usual_readings(character, traditional)


def find_rhyme_group(name: str) -> str:
    """Return the group that `一东`, `上平聲一東`, `东` or any other character of it names."""
    typed = name.strip().rstrip("韻韵")
    simplified = each_simplified(typed)
    if len(simplified) > 2:  # the table's heading for a group, as in 上平声一东
        simplified = simplified.lstrip("上下").removeprefix("平").lstrip("声 ·、")
    for group in get_rhyme_groups():
        if simplified in (each_simplified(group), each_simplified(group[-1])):
            return group
    groups = list_groups(merge_sounds(get_usual_readings(typed, traditional=False))) if len(typed) == 1 else []
    if len(groups) == 1:
        return groups[0]
    problem = "is in several rhyme groups" if groups else "is not a level-tone rhyme group, nor a character of one"
    choices = each_simplified(" ".join(groups or get_rhyme_groups()))
    raise UserError(f"{name[:20]!r} {problem}. Give one of {choices}.")


@functools.cache
def load_words() -> dict[str, tuple[str, str]]:
    return {word: (first, second) for word, first, second in read_table("words.tsv.xz")}


def _parse_row(row: list[str]) -> Reading:
    traditional, simplified, pinyin, tone_class, group, gloss, frequency, rarity, _ = row
    return Reading(traditional, simplified, pinyin, tone_class, group, gloss, int(frequency), bool(rarity))


@functools.cache
def _load_reading_rows() -> tuple[dict[str, list[list[str]]], dict[str, list[list[str]]]]:
    """Index the rows by Traditional form, variants included, and by Simplified form."""
    by_traditional, by_simplified = defaultdict(list), defaultdict(list)
    for row in read_table("readings.tsv.xz"):
        by_simplified[row[1]].append(row)
        for form in row[0] + row[8]:
            by_traditional[form].append(row)
    return dict(by_traditional), dict(by_simplified)
