"""Convert what a user types to the script of the model, which is Traditional, and to that of the poem."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from seq2seq_hf.poetry.dictionary import find_entry
from seq2seq_hf.poetry.readings import find_readings
from seq2seq_hf.text.chinese import compare_scripts, retyped, to_traditional

# Surnames whose Traditional form is not the one that the character usually has.
_SURNAMES = {**{surname: surname for surname in "余范于沈朴姜谷曲游郁岳涂卜党"}, "钟": "鍾"}
_MAX_NAME_LENGTH = 3


class Scripts(NamedTuple):
    is_input_traditional: bool
    """It decides for a text whose own characters are the same in both scripts."""
    is_output_traditional: bool

    @classmethod
    def detect(cls, texts: Iterable[str], script: str | None) -> Self:
        is_traditional = compare_scripts("".join(texts)) > 0
        return cls(is_traditional, script == "traditional" if script else is_traditional)

    @property
    def output_name(self) -> str:
        return "traditional" if self.is_output_traditional else "simplified"

    def to_model(self, text: str, has_names: bool = False) -> str:
        """Return `text` in Traditional characters. A merged character takes the form of its reading in context."""
        if self._is_traditional(text):
            return retyped(text, was_traditional=True, traditional=True)
        forms = [readings[0].traditional for readings in find_readings(text, traditional=False)]
        for index, character in enumerate(text):
            if has_names and character in _SURNAMES and _is_surname(text, index):
                forms[index] = _SURNAMES[character]
            elif has_names and to_traditional(character) == character:  # a name keeps its variant: 堃 is not 坤
                forms[index] = character
        return "".join(forms)

    def to_output(self, text: str, has_names: bool = False) -> str:
        if self.is_output_traditional:
            return self.to_model(text, has_names)
        return retyped(text, self._is_traditional(text), traditional=False)

    def _is_traditional(self, text: str) -> bool:
        return (compare_scripts(text) or self.is_input_traditional) > 0


def _is_surname(text: str, index: int) -> bool:
    """True at the start of a text as short as a name, and wherever the character is not part of a word."""
    pairs = (text[start : start + 2] for start in (index - 1, index) if 0 <= start < len(text) - 1)
    return (index == 0 and len(text.rstrip("_")) <= _MAX_NAME_LENGTH) or not any(map(find_entry, pairs))
