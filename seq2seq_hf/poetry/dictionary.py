"""A Chinese-English dictionary, abridged from CC-CEDICT, with each word's count in the training poems."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from seq2seq_hf.poetry.forms import get_word_starts
from seq2seq_hf.poetry.pingshui import read_table
from seq2seq_hf.poetry.readings import Reading

# Two characters are glossed as one word if the pair is this common, or accounts for this fraction of either's uses.
# Otherwise the dictionary's sense is likely a modern one that the poet did not mean: 红树 is no mangrove.
_MIN_WORD_COUNT, _MIN_WORD_FRACTION = 300, 0.05


class Entry(NamedTuple):
    word: str
    """In Simplified characters."""
    verse_count: int
    senses: list[str]


class Gloss(NamedTuple):
    word: str
    meaning: str


def find_entry(word: str) -> Entry | None:
    row = _load_rows().get(word)
    return Entry(word, int(row[1]), row[2].split(";")) if row else None


def find_translations(phrase: str) -> list[tuple[int, Entry]]:
    """Return each entry that has the English `phrase` as a sense, and the index of that sense."""
    matches = _load_english_index().get(normalize_sense(phrase), [])
    return [(index, entry) for index, word in matches if (entry := find_entry(word))]


def normalize_sense(sense: str) -> str:
    return sense.lower().removeprefix("to ").removeprefix("be ").removeprefix("the ").removeprefix("a ")


def gloss_line(line: str, readings: Sequence[Reading]) -> list[Gloss]:
    """Split `line` into words and gloss each. Where two dictionary words overlap, the commoner in verse is taken."""
    simplified = "".join(reading.simplified for reading in readings)
    entries = {start: find_entry(simplified[start : start + 2]) for start in get_word_starts(len(line))}
    words = {start: entry for start, entry in entries.items() if entry and _is_verse_word(entry)}
    glosses, column = [], 0
    while column < len(line):
        word, rival = words.get(column), words.get(column + 1)
        if word and not (rival and rival.verse_count > word.verse_count):
            glosses.append(Gloss(line[column : column + 2], word.senses[0]))
        else:
            glosses.append(Gloss(line[column], readings[column].gloss))
        column += len(glosses[-1].word)
    return glosses


def _is_verse_word(entry: Entry) -> bool:
    character_count = min(part.verse_count if (part := find_entry(character)) else 0 for character in entry.word)
    return entry.verse_count >= min(_MIN_WORD_COUNT, _MIN_WORD_FRACTION * character_count)


@functools.cache
def _load_rows() -> dict[str, list[str]]:
    return {row[0]: row for row in read_table("dictionary.tsv.xz")}


@functools.cache
def _load_english_index() -> dict[str, list[tuple[int, str]]]:
    index = defaultdict(list)
    for word, _, senses in _load_rows().values():
        for sense_index, sense in enumerate(senses.split(";")):
            index[normalize_sense(sense)].append((sense_index, word))
    return dict(index)
