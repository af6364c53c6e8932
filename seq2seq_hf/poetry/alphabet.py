"""What the constraints need to know about each token of one model, as arrays that are computed once."""

import functools
import operator
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from seq2seq_hf.poetry.forms import BLANK
from seq2seq_hf.poetry.line_filter import encode_characters
from seq2seq_hf.poetry.pingshui import LEVEL_SOUNDS, OBLIQUE_SOUND, load_listed_sounds
from seq2seq_hf.poetry.readings import (
    fold_character,
    get_readings,
    get_usual_readings,
    get_word_readings,
    load_words,
    merge_sounds,
)
from seq2seq_hf.poetry.tokens import PoemTokens
from seq2seq_hf.text.chinese import to_traditional

OPEN = -1  # in a template's ids: the model writes here
ALL_SOUNDS = LEVEL_SOUNDS | OBLIQUE_SOUND
# What the model reads for an everyday character that classical verse lacks.
_CLASSICAL_EQUIVALENTS = dict(zip("媽爸姐你您她它們", "母父姊君君伊伊輩", strict=True))


class Continuations(NamedTuple):
    """The tokens that form a word with one character, and the sounds that each such word allows; all `(words,)`."""

    token_ids: np.ndarray
    first_sounds: np.ndarray
    second_sounds: np.ndarray


class Alphabet:
    def __init__(self, tokens: PoemTokens, size: int) -> None:
        self.tokens = tokens
        self.standard_forms = list(tokens.tokens)
        """Each token's text, with a variant (黄, 爲) replaced by its usual Traditional form."""
        self.sounds = np.zeros(size, np.uint32)  # (vocabulary,) 0 for what a regulated poem never gets
        self.is_character = np.zeros(size, bool)
        self.codes = np.zeros(size, np.uint64)  # for the line filter
        self.codes[tokens.characters] = encode_characters("".join(tokens.tokens[index] for index in tokens.characters))
        self._standard_ids: dict[str, int] = {}
        self._folded_ids: dict[str, list[int]] = {}
        for index in tokens.characters:
            reading = get_readings(tokens.tokens[index], traditional=True)[0]
            self.standard_forms[index] = reading.traditional
            self._standard_ids.setdefault(reading.traditional, index)
            self._folded_ids.setdefault(fold_character(reading.traditional), []).append(index)
            if min(reading[:2]) >= "\u4e00" and max(reading[:2]) <= "\u9fff":  # few fonts have the others
                self.sounds[index], self.is_character[index] = _get_writable_sounds(reading.traditional), True
        self.is_only_oblique = self.sounds == OBLIQUE_SOUND
        # (vocabulary, variants): the tokens that look the same in Simplified, itself among them, then padding
        self.variant_token_ids = np.full((size, max(map(len, self._folded_ids.values()), default=1)), tokens.pad)
        for indices in self._folded_ids.values():
            self.variant_token_ids[indices, : len(indices)] = indices
        self._continuations: dict[str, Continuations] = {}

    def find_token(self, character: str) -> int | None:
        """Return the token of a Traditional character, of a variant of it, or of its classical equivalent."""
        character = _CLASSICAL_EQUIVALENTS.get(character, character)
        return self._standard_ids.get(character) or next(iter(self.get_variant_ids(character)), None)

    def get_variant_ids(self, character: str) -> list[int]:
        return self._folded_ids.get(fold_character(character), [])

    def encode(self, text: str) -> list[int]:
        """Return the tokens of a template's line: `OPEN` for a blank, `<unk>` for a character that has none."""
        return [OPEN if character == BLANK else self.find_token(character) or self.tokens.unknown for character in text]

    def spell(self, text: str) -> str:
        """Return Traditional `text` in the forms that the model knows, without the characters that it does not."""
        return "".join(self.tokens.tokens[token] for token in map(self.find_token, text) if token is not None)

    def get_continuations(self, character: str) -> Continuations:
        if (first := fold_character(character)) not in self._continuations:
            rows = [
                (token, *(merge_sounds(readings) or ALL_SOUNDS for readings in get_word_readings(first + second)))
                for second in _index_words()[0].get(first, "")
                for token in self._folded_ids.get(second, ())
            ]
            self._continuations[first] = Continuations(*np.array(rows, np.uint32).reshape(-1, 3).T)
        return self._continuations[first]

    def get_predecessor_ids(self, character: str) -> list[int]:
        """Return the tokens that, before `character`, form a word that restricts its readings or theirs."""
        firsts = _index_words()[1].get(fold_character(character), "")
        return [token for first in firsts for token in self._folded_ids.get(first, ())]


def _get_writable_sounds(character: str) -> int:
    """Return the usual sounds that the rhyme table lists too, also after conversion to Simplified and back."""
    readings, listed = get_usual_readings(character, traditional=True), load_listed_sounds()
    forms = {character, *(to_traditional(reading.simplified) for reading in readings)}
    return functools.reduce(operator.and_, (listed.get(form, 0) for form in forms), merge_sounds(readings))


@functools.cache
def _index_words() -> tuple[dict[str, str], dict[str, str]]:
    """Map each character to those that follow it in a word, and to those that precede it."""
    following, preceding = defaultdict[str, str](str), defaultdict[str, str](str)
    for word in load_words():
        following[word[0]] += word[1]
        preceding[word[1]] += word[0]
    return following, preceding
