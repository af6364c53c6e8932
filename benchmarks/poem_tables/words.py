"""Find the two-character words in which a character has only some of its readings, or prefers one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from benchmarks.poem_tables.cedict import Entry
from benchmarks.poem_tables.usage import Usage
from seq2seq_hf.poetry.pingshui import LEVEL
from seq2seq_hf.poetry.readings import Reading, merge_sounds
from seq2seq_hf.text.chinese import each_simplified

# These have both tones in one sense, so that the metre chooses, not the word.
_FREE_TONE_CHARACTERS = "看过望忘听醒叹漫患论"
_MIN_WORD_COUNT, _MIN_TONE_COUNT = 3, 8
_MIN_FRACTION, _MIN_FORM_FRACTION, _MIN_RARE_FRACTION = 0.05, 0.15, 0.25  # of a word's uses


def build_words(
    readings: list[Reading], standard_forms: dict[str, str], entries: list[Entry], usage: Usage
) -> Iterator[tuple[str, str, str]]:
    """Yield a Simplified word and, for each of its characters, the keys of its readings there."""
    by_simplified = defaultdict(list)
    folding = {ord(form): each_simplified(standard) for form, standard in standard_forms.items()}
    for reading in sorted(readings, key=lambda reading: -reading.frequency):
        by_simplified[reading.traditional.translate(folding)].append(reading)
    spellings, dictionary = defaultdict(list), defaultdict(list)
    for word in usage.words:
        spellings[word.translate(folding)].append(word)
    for entry in entries:
        if len(entry.simplified) == 2 and not entry.is_variant:
            dictionary[entry.traditional.translate(folding)].append(entry)
    for word in sorted({*spellings, *dictionary}):
        count, fields = sum(usage.words[spelling] for spelling in spellings[word]), ["", ""]
        for index, character in enumerate(word if count >= _MIN_WORD_COUNT or word in dictionary else ""):
            if len(candidates := by_simplified.get(character, [])) < 2:
                continue
            forms, tones, groups = Counter[str](), Counter[int](), Counter[str]()
            for spelling in spellings[word]:
                forms[standard_forms.get(spelling[index], "")] += usage.words[spelling]
                tones.update(usage.tones.get((spelling, index), {}))
                groups.update(usage.groups.get((spelling, index), {}))
            if count < _MIN_WORD_COUNT:
                forms.update(dict.fromkeys((entry.traditional[index] for entry in dictionary[word]), _MIN_WORD_COUNT))
            listed = [entry for entry in dictionary[word] if not entry.is_name] or dictionary[word]
            selected = _select_readings(candidates, forms, tones, groups, {entry.syllables[index] for entry in listed})
            usual = [reading for reading in candidates if not reading.is_rare]
            if _summarize(selected) != _summarize(usual):
                fields[index] = " ".join(reading.key for reading in selected)
        if any(fields):
            yield word, *fields


def _select_readings(
    readings: list[Reading], forms: Counter[str], tones: Counter[int], groups: Counter[str], syllables: set[str]
) -> list[Reading]:
    """Apply the evidence in order of reliability: the poets' spelling, their tones and rhymes, the dictionary."""
    has_free_tone = readings[0].simplified in _FREE_TONE_CHARACTERS

    def keep(predicate: Callable[[Reading], object]) -> None:
        nonlocal readings
        readings = list(filter(predicate, readings)) or readings

    def is_attested(reading: Reading) -> bool:
        counts, key = (groups, reading.group) if reading.tone == LEVEL else (tones, reading.tone)
        return counts[key] >= max(_MIN_WORD_COUNT, _MIN_RARE_FRACTION * counts.total())

    keep(lambda reading: forms[reading.traditional] >= _MIN_FORM_FRACTION * forms.total())
    usual_tones = {reading.tone for reading in readings if not reading.is_rare}
    keep(
        lambda reading: (
            not reading.is_rare
            or is_attested(reading)
            or (reading.pinyin in syllables and tones[reading.tone] >= tones.total() / 2 and not groups)
            or (reading.tone not in usual_tones and tones[reading.tone] >= max(_MIN_WORD_COUNT, tones.total() / 2))
        )
    )
    # Characters that no dictionary joins may be adjacent by chance, so one counterexample is enough for them.
    if not has_free_tone and tones.total() >= _MIN_TONE_COUNT * (1 if syllables else 2):
        keep(lambda reading: tones[reading.tone] > (_MIN_FRACTION * tones.total() if syllables else 0))
    elif not has_free_tone:
        keep(lambda reading: reading.pinyin in syllables or tones[reading.tone] or not syllables)
    if groups.total() >= _MIN_TONE_COUNT:
        keep(lambda reading: reading.tone != LEVEL or groups[reading.group] >= _MIN_FRACTION * groups.total())
    listed_tones = {reading.tone for reading in readings if reading.pinyin in syllables}
    keep(
        lambda reading: (
            reading.pinyin in syllables
            or reading.tone not in listed_tones
            or (reading.tone == LEVEL and groups[reading.group] > 1 and not _shares_group(reading, readings, syllables))
        )
    )
    return sorted(readings, key=lambda reading: (-forms[reading.traditional], -tones[reading.tone]))


def _shares_group(reading: Reading, readings: list[Reading], syllables: set[str]) -> bool:
    return any(other.group == reading.group and other.pinyin in syllables for other in readings)


def _summarize(readings: list[Reading]) -> tuple[int, list[Reading | None]]:
    """Return what decides a choice among `readings`: the sounds, and the first reading of each tone."""
    firsts = [next((reading for reading in readings if reading.tone == tone), None) for tone in range(3)]
    return merge_sounds(readings), [*readings[:1], *firsts]
