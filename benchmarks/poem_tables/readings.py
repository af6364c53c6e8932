"""Pair each Pingshui entry of a character with its pinyin, gloss and frequency."""

import functools
from collections import Counter, defaultdict
from typing import NamedTuple

from opencc import OpenCC
from pypinyin import Style, pinyin
from pypinyin.contrib.tone_convert import to_finals, to_normal, to_tone, to_tone3

from benchmarks.poem_tables.cedict import Entry
from benchmarks.poem_tables.usage import Usage
from seq2seq_hf.poetry.pingshui import LEVEL, OBLIQUE, get_sound, get_tones, load_rhyme_table
from seq2seq_hf.poetry.readings import Reading
from seq2seq_hf.text.chinese import each_simplified

RARE_FRACTION = 0.04
_MIN_COUNT_TO_ADD, _MIN_FRACTION_TO_ADD = 5, 0.25  # for a tone or a rhyme that the table lacks
_MODERN_TONES = {"平": "12", "上": "34", "去": "4", "入": "1234", "仄": "1234"}


class Slot(NamedTuple):
    """An entry of the rhyme table."""

    tone_class: str
    group: str

    @property
    def tone(self) -> int:
        return get_tones(get_sound(*self))


@functools.cache
def get_modern_tone(syllable: str) -> str:
    return to_tone3(syllable, neutral_tone_with_five=True)[-1:]


class ReadingBuilder:
    def __init__(self, entries: list[Entry], usage: Usage, glosses: dict[str, dict[str, str]]) -> None:
        """`glosses` maps a character to its syllables in verse and their glosses; the syllable may be empty."""
        self._usage, self._glosses = usage, glosses
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        self._word_counts: Counter[tuple[str, str]] = Counter()  # by character and syllable
        self._slots: defaultdict[str, list[Slot]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: (entry.is_name, entry.is_variant)):
            self._entries[entry.traditional].append(entry)
            for pair in zip(entry.traditional, entry.syllables, strict=True):
                self._word_counts[pair] += usage.words[entry.traditional]
        for tone_class, group, characters in load_rhyme_table():
            for character in characters:
                self._slots[character].append(Slot(tone_class, group))
        self._finals: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by group
        for character, slots in self._slots.items():
            if len(slots) == 1 and len(syllables := self._list_syllables(character)) == 1:
                self._finals[slots[0].group][to_finals(syllables[0])] += 1
        self.standard_forms = self._find_standard_forms()

    def build_readings(self) -> list[Reading]:
        variants = defaultdict(list)
        for character, standard in self.standard_forms.items():
            variants[standard].append(character)
        readings = [reading for standard, forms in variants.items() for reading in self._build(standard, forms)]
        return sorted(readings, key=lambda reading: (reading.simplified, -reading.frequency))

    def _find_standard_forms(self) -> dict[str, str]:
        """Map each character to itself or, if it is a variant or Simplified, to the usual Traditional form."""
        counts, to_taiwan = self._usage.characters, OpenCC("s2tw").convert
        known = {*self._slots, *(word for word in self._entries if len(word) == 1)}
        known |= {character for character, count in counts.items() if count > 2}
        by_simplified = defaultdict(list)
        characters = "".join(sorted(known))
        for character, simplified in zip(characters, each_simplified(characters), strict=True):
            by_simplified[simplified].append(character)
        standard_forms = {}
        for simplified, forms in by_simplified.items():
            total, default = sum(map(counts.__getitem__, forms)), to_taiwan(simplified)
            standards = [
                form
                for form in forms
                if form == default
                or (
                    form.encode("big5", "ignore")
                    and any(not entry.is_variant for entry in self._entries.get(form, ()))
                    and (form != simplified or counts[form] > 0.01 * total or form in self._glosses)
                )
            ]
            main = max(standards, key=counts.__getitem__, default=default)
            standard_forms |= {main: main} | {form: form if form in standards else main for form in forms}
        return standard_forms

    def _list_syllables(self, character: str) -> list[str]:
        """Return the modern readings, the likeliest in verse first."""
        if in_verse := list(filter(None, self._glosses.get(character, ()))):
            return in_verse
        usual = pinyin(character, Style.TONE, errors="ignore")
        listed = [entry.syllables[0] for entry in self._entries.get(character, ()) if entry.senses or entry.is_variant]
        syllables = [*(usual[0] if usual else []), *listed]
        syllables.sort(key=lambda syllable: -self._word_counts[character, syllable])
        unique = dict.fromkeys(syllables)
        return [syllable for syllable in unique if get_modern_tone(syllable) != "5"] or list(unique)

    def _build(self, character: str, forms: list[str]) -> list[Reading]:
        usage, syllables = self._usage, self._list_syllables(character) or [""]
        tones, groups = (sum((table[form] for form in forms), Counter()) for table in (usage.tones, usage.groups))
        slots = [slot for form in (character, *forms) for slot in self._slots.get(form, ())]
        slots = self._complete_slots(list(dict.fromkeys(slots)), tones, groups, syllables[0])
        pairs = self._pair_syllables(character, slots, syllables)
        # One pseudo-count for each sound that Mandarin still has decides for characters that poets seldom use.
        attested = [slot for slot, syllable in pairs if syllable in syllables] or slots
        tones.update({slot.tone for slot in attested})
        groups.update({slot.group for slot in attested if slot.tone == LEVEL})
        level_groups = {slot.group for slot in slots if slot.tone == LEVEL}
        group_total, count = sum(map(groups.__getitem__, level_groups)), sum(usage.characters[form] for form in forms)
        readings, seen = [], Counter[int]()
        for slot, syllable in pairs:
            fraction = tones[slot.tone] / sum(tones[tone] for tone in {slot.tone for slot in slots})
            is_rare = fraction < RARE_FRACTION
            if slot.tone == LEVEL and len(level_groups) > 1 and group_total:
                fraction *= groups[slot.group] / group_total
                is_rare |= groups[slot.group] < RARE_FRACTION * group_total
            frequency = 1 + round(count * fraction / 4 ** seen[get_sound(*slot)])  # later syllables are less common
            seen[get_sound(*slot)] += 1
            simplified, gloss = self._describe(character, syllable, syllables[0])
            readings.append(Reading(character, simplified, syllable, *slot, gloss, frequency, is_rare))
        return readings

    def _complete_slots(self, slots: list[Slot], tones: Counter, groups: Counter, syllable: str) -> list[Slot]:
        """Add the tones and rhymes that poets use and the table lacks. Failing both, infer the tone from Mandarin."""

        def list_common(counts: Counter) -> list:
            threshold = max(_MIN_COUNT_TO_ADD if slots else 2, _MIN_FRACTION_TO_ADD * counts.total())
            return [key for key, count in counts.items() if count >= threshold]

        common_tones = list_common(tones)
        slots = list(dict.fromkeys([*slots, *(Slot("平", group) for group in list_common(groups))]))
        for tone in set(common_tones) - {slot.tone for slot in slots}:
            slots.append(Slot("平" if tone == LEVEL else "仄", ""))
        if not slots and get_modern_tone(syllable) in ("3", "4"):
            return [Slot("仄", "")]
        # A first or second tone may have been an entering tone, unless the syllable ends in a nasal.
        return slots or [Slot("平" if to_normal(syllable).endswith(("n", "ng")) else "", "")]

    def _pair_syllables(self, character: str, slots: list[Slot], syllables: list[str]) -> list[tuple[Slot, str]]:
        """Give each syllable the slot that fits it best, and each sound that is left its best syllable."""

        def compute_fit(slot: Slot, syllable: str) -> float:
            if slot.tone_class and get_modern_tone(syllable) not in _MODERN_TONES[slot.tone_class]:
                return 0
            finals = self._finals.get(slot.group)
            return (finals[to_finals(syllable)] + 0.1) / (finals.total() + 1) if finals else 0.03

        trusted = [syllables[0], *self._glosses.get(character, ())]
        pairs = [(max(slots, key=lambda slot: compute_fit(slot, syllable)), syllable) for syllable in syllables]
        pairs = [pair for pair in pairs if compute_fit(*pair) > (0 if pair[1] in trusted else 0.01)]
        others = (pinyin(character, Style.TONE, heteronym=True, errors="ignore") or [[]])[0]
        for slot in slots:
            if all(get_sound(*slot) != get_sound(*paired) for paired, _ in pairs):
                same_letters = (text for text in others if to_normal(text) == to_normal(syllables[0]))
                candidates = list(dict.fromkeys([*syllables, *same_letters]))
                best = max(candidates, key=lambda text: compute_fit(slot, text) / (1 + 2 * candidates.index(text)))
                if not compute_fit(slot, best) and len({slot.tone for slot in slots}) > 1 and best:
                    best = _change_tone(best, slot.tone)
                pairs.append((slot, best))
        return pairs

    def _describe(self, character: str, syllable: str, main_syllable: str) -> tuple[str, str]:
        """Return the Simplified form and the gloss."""
        entries, glosses = self._entries.get(character, []), self._glosses.get(character, {})
        matching = [entry for entry in entries if entry.syllables == [syllable]]
        # The converter also folds variants, but does not know that 乾 qián and 著 zhù keep their form.
        is_kept = matching and all(entry.simplified == character and not entry.is_variant for entry in matching)
        simplified = character if is_kept and character.encode("gb2312", "ignore") else each_simplified(character)
        if matching and matching[0].simplified == "着":
            simplified = "着"
        senses = next((entry.senses for entry in matching if entry.senses and not entry.is_name), [])
        main = [entry for entry in entries if entry.syllables == [main_syllable]] + entries
        main += self._entries.get(simplified, [])
        fallback = glosses.get(main_syllable) or next((entry.senses[0] for entry in main if entry.senses), "")
        if "" in glosses and (syllable == main_syllable or not senses):
            return simplified, glosses[""]
        return simplified, glosses.get(syllable) or (senses[0] if senses else fallback)


def _change_tone(syllable: str, tone: int) -> str:
    """Derive the reading that Mandarin has lost, such as wáng for 望 in a rhyme."""
    letters = to_normal(syllable)
    return to_tone(letters + ("4" if tone == OBLIQUE else "2" if letters[0] in "lmnrwy" else "1"))
