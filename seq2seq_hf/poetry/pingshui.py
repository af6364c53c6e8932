"""The Pingshui rhyme table (平水韵, 13th century), and sets of its tones and rhymes as bit masks.

A sound mask has one bit for each level-tone rhyme group, one for a level tone whose group is not known, and one
for the three oblique tones. Intersecting two masks is therefore enough to compare both tone and rhyme.
"""

import functools
import lzma
from pathlib import Path
from typing import Any

LEVEL, OBLIQUE, EITHER = 1, 2, 3  # sets of tones, as bits
TONE_NAMES = {0: "unknown", LEVEL: "level", OBLIQUE: "oblique", EITHER: "either"}
LEVEL_CLASS, ENTERING_CLASS = "平", "入"
_GROUP_COUNT = 30
RHYME_SOUNDS = (1 << _GROUP_COUNT) - 1
LEVEL_SOUNDS = RHYME_SOUNDS | 1 << _GROUP_COUNT
OBLIQUE_SOUND = 1 << _GROUP_COUNT + 1
# The sets within which a first line may borrow its rhyme (邻韵), by the last character of each group's name.
_NEIGHBOURS = "東冬 江陽 支微齊 支微佳灰 魚虞 真文元 元寒刪先 蕭肴豪 歌麻 佳麻 庚青蒸 覃鹽咸"


def read_table(name: str) -> list[list[str]]:
    """Return the rows of a file in `tables/`."""
    content = (Path(__file__).with_name("tables") / name).read_bytes()
    text = (lzma.decompress(content) if name.endswith(".xz") else content).decode()
    return [row.split("\t") for row in text.splitlines()]


@functools.cache
def load_rhyme_table() -> list[tuple[str, str, str]]:
    """Return each group's tone class (平, 上, 去 or 入), its name, such as 一東, and its characters."""
    rows = [(*heading.split("聲"), characters) for heading, _, characters in read_table("pingshui.tsv")]
    return [(volume[-1], group, characters) for volume, group, characters in rows]


@functools.cache
def get_rhyme_groups() -> tuple[str, ...]:
    """Return the thirty level-tone groups, in the table's order."""
    return tuple(group for tone_class, group, _ in load_rhyme_table() if tone_class == LEVEL_CLASS)


@functools.cache
def get_sound(tone_class: str, group: str) -> int:
    if tone_class != LEVEL_CLASS:
        return OBLIQUE_SOUND if tone_class else 0
    return 1 << (get_rhyme_groups().index(group) if group else _GROUP_COUNT)


def get_tones(sounds: Any) -> Any:
    """Reduce a sound mask to a set of tones. It also works elementwise on an array."""
    return LEVEL * (sounds & LEVEL_SOUNDS > 0) + OBLIQUE * (sounds & OBLIQUE_SOUND > 0)


def list_groups(sounds: int) -> list[str]:
    return [group for index, group in enumerate(get_rhyme_groups()) if sounds >> index & 1]


@functools.cache
def get_neighbour_sounds(sounds: int) -> int:
    """Return the mask of the groups that neighbour any group in `sounds`."""
    names = "".join(names for names in _NEIGHBOURS.split() for group in list_groups(sounds) if group[-1] in names)
    return sum(get_sound(LEVEL_CLASS, group) for group in get_rhyme_groups() if group[-1] in names)


@functools.cache
def load_listed_sounds() -> dict[str, int]:
    """Map each character of the table to the mask of all sounds listed for it, however rare."""
    sounds: dict[str, int] = {}
    for tone_class, group, characters in load_rhyme_table():
        sound = get_sound(tone_class, group)
        sounds |= {character: sounds.get(character, 0) | sound for character in characters}
    return sounds
