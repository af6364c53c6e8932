"""Count how poets use each character and word. In a regulated poem, a position determines its character's tone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from seq2seq_hf.poetry.forms import form_of, get_word_starts, split_lines
from seq2seq_hf.poetry.pingshui import LEVEL, OBLIQUE, RHYME_SOUNDS, get_tones, list_groups, load_listed_sounds


def _create_counters() -> defaultdict:
    return defaultdict(Counter)


@dataclass
class Usage:
    """Counters by context: a character, or a two-character word and the index of a character in it."""

    tones: defaultdict = field(default_factory=_create_counters)
    groups: defaultdict = field(default_factory=_create_counters)
    characters: Counter = field(default_factory=Counter)
    words: Counter = field(default_factory=Counter)


def count_usage(texts: Iterable[str]) -> Usage:
    usage, sounds = Usage(), load_listed_sounds()
    tones = {character: get_tones(mask) for character, mask in sounds.items()}
    for lines in map(split_lines, texts):
        for line in lines:
            usage.characters.update(line)
            usage.words.update(line[start : start + 2] for start in get_word_starts(len(line)))
        if not form_of(lines):
            continue
        ends = [sounds.get(line[-1], 0) & RHYME_SOUNDS for line in lines]
        votes = Counter(group for end in ends[1::2] for group in list_groups(end)).most_common(2) + [("", 0)] * 2
        if votes[0][1] < max(len(lines) // 2 - 1, 2):
            continue
        for second in (LEVEL, OBLIQUE):
            positions = list(_list_fixed_tones(lines, second))
            if sum(not tones.get(line[column], tone) & tone for line, column, tone in positions) <= len(lines) // 8:
                break
        else:
            continue
        for line, column, tone in positions:
            for context in _list_contexts(line, column):
                usage.tones[context][tone] += 1
        if votes[0][1] > votes[1][1]:
            for line in lines[1::2]:
                for context in _list_contexts(line, len(line) - 1):
                    usage.groups[context][votes[0][0]] += 1
    return usage


def _list_fixed_tones(lines: list[str], first_tone: int) -> Iterator[tuple[str, int, int]]:
    """Yield the line, column and tone of each position that no licence affects, given the poem's second tone."""
    for index, line in enumerate(lines):
        second = first_tone if index % 4 in (0, 3) else LEVEL + OBLIQUE - first_tone
        for column in range(1, len(line) - (0 if index % 2 else 2), 2):
            yield line, column, second if column % 4 == 1 else LEVEL + OBLIQUE - second
        if index:
            yield line, len(line) - 1, LEVEL if index % 2 else OBLIQUE


def _list_contexts(line: str, column: int) -> list[str | tuple[str, int]]:
    starts = [start for start in get_word_starts(len(line)) if 0 <= column - start < 2]
    return [line[column], *((line[start : start + 2], column - start) for start in starts)]
