"""Choose one reading for each character of a poem, so that it violates as few rules as its words allow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from seq2seq_hf.poetry.pingshui import EITHER, LEVEL, OBLIQUE, OBLIQUE_SOUND, get_neighbour_sounds, get_tones
from seq2seq_hf.poetry.readings import Reading, Readings, find_readings, merge_sounds
from seq2seq_hf.poetry.rules import (
    RESCUED_LONE_LEVEL,
    RuleViolation,
    ToneAssignment,
    Tones,
    find_best_assignments,
    find_best_rhymes,
)


class Analysis(NamedTuple):
    readings: list[list[Reading]]
    candidates: list[list[Readings]]
    """The readings that each character's context allows."""
    rhyme: int
    """The sound of the rhyme group."""
    violations: list[RuleViolation]
    licences: list[RuleViolation]


def analyze_lines(lines: Sequence[str], traditional: bool) -> Analysis:
    candidates = [find_readings(line, traditional) for line in lines]
    sounds = [list(map(merge_sounds, line)) for line in candidates]
    if get_tones(sounds[0][-1]) == EITHER and any(line[-1] == lines[0][-1] for line in lines[1::2]):
        sounds[0][-1] = OBLIQUE_SOUND  # the level reading would repeat a rhyme
    rhymes = find_best_rhymes([line[-1] for line in sounds])
    # Among equal groups, the last characters' likeliest readings decide.
    end_sounds = [reading.sound for line in candidates[1::2] for reading in line[-1]]
    rhymes = sorted(filter(end_sounds.__contains__, rhymes), key=end_sounds.index) or rhymes[:1]
    options = [(assignment, rhyme) for rhyme in rhymes for assignment in find_best_assignments(sounds, rhyme)]
    assignment, rhyme = min(options, key=lambda option: (option[0].cost, _compute_rarity(option[0], candidates)))
    readings, licences = [], list(assignment.licences)
    for index, (patterns, line) in enumerate(zip(assignment.patterns, candidates, strict=True)):
        pattern = min(patterns, key=lambda pattern: _compute_line_rarity(pattern, line))
        tones = (EITHER,) * (len(line) - len(pattern)) + pattern
        chosen = [_select_reading(options, tone) for options, tone in zip(line, tones, strict=True)]
        if pattern[-1] == LEVEL:
            masks = rhyme, get_neighbour_sounds(rhyme)
            chosen[-1] = next((reading for mask in masks for reading in line[-1] if reading.sound & mask), chosen[-1])
        if tuple(reading.tone for reading in chosen[-5:]) == RESCUED_LONE_LEVEL:
            licences.append(RuleViolation(index, len(line) - 3, "rescue in the line"))
        readings.append(chosen)
    return Analysis(readings, candidates, rhyme, list(assignment.violations), sorted(licences))


def _select_reading(readings: Readings, tones: int) -> Reading:
    return next((reading for reading in readings if reading.tone & tones), readings[0])


def _compute_rarity(assignment: ToneAssignment, candidates: list[list[Readings]]) -> float:
    lines = zip(assignment.patterns, candidates, strict=True)
    return sum(min(_compute_line_rarity(pattern, line) for pattern in patterns) for patterns, line in lines)


def _compute_line_rarity(pattern: Tones, line: list[Readings]) -> float:
    """Return the cost of each departure from a character's likeliest reading: about its negative log odds."""
    return sum(
        1 + abs(math.log(readings[0].frequency / _select_reading(readings, tone).frequency))
        for tone, readings in zip(pattern, line[-len(pattern) :], strict=True)
        if readings[0].tone == LEVEL + OBLIQUE - tone
    )
