"""Logits processors that hold a poem to its form. They keep no decoding state, so `generate()` can use them too."""

import math
import unicodedata

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.alphabet import ALL_SOUNDS, OPEN, Alphabet
from seq2seq_hf.poetry.forms import BLANK, FULL_STOP, get_word_starts, stop_after
from seq2seq_hf.poetry.pingshui import LEVEL, LEVEL_SOUNDS, OBLIQUE, OBLIQUE_SOUND, RHYME_SOUNDS, get_tones, list_groups
from seq2seq_hf.poetry.readings import find_readings, merge_sounds
from seq2seq_hf.poetry.rules import ToneAssignment, find_best_assignments, find_best_rhymes
from seq2seq_hf.poetry.template import MAX_FREE_LINES, MAX_FREE_WIDTH, PoemTemplate

_MIN_FREE_WIDTH = 3
_LEVEL_TONE_MARKS = {"\N{COMBINING MACRON}", "\N{COMBINING ACUTE ACCENT}"}


class FormLogitsProcessor(LogitsProcessor):
    """The shape of a poem whose text starts after `prompt_length` tokens. `template` is in Traditional characters."""

    def __init__(self, alphabet: Alphabet, template: PoemTemplate, prompt_length: int) -> None:
        self.alphabet, self.template, self.prompt_length = alphabet, template, prompt_length
        self.lines = [alphabet.encode(line) for line in template.lines]

    def get_forced_token(self, step: int) -> int | None:
        """Return the token that every poem has at `step`, for which the model need not be run."""
        return None

    def compute_allowed(self, generated_ids: np.ndarray) -> np.ndarray:
        """From the poems so far `(rows, steps)` to a boolean mask `(rows, vocabulary)`."""
        raise NotImplementedError

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:  # type: ignore[override]
        allowed = self.compute_allowed(input_ids[:, self.prompt_length :].cpu().numpy())
        return scores.where(torch.from_numpy(allowed).to(scores.device), -math.inf)


def assign_template_tones(template: PoemTemplate, rhymes: int = 0) -> tuple[list[ToneAssignment], int]:
    """Return the cheapest tone assignments, and the groups to rhyme in: `rhymes`, or those that the template fits."""
    lines = [find_readings(line, traditional=True) for line in template.lines]
    sounds = [[merge_sounds(readings) or _guess_sound(readings[0].pinyin) for readings in line] for line in lines]
    rhymes = rhymes or sum(find_best_rhymes([line[-1] for line in sounds]))
    return find_best_assignments(sounds, rhymes), rhymes


def _guess_sound(pinyin: str) -> int:
    """Return the sound of a character that the table lacks, such as 咖, from its Mandarin tone; 0 for a blank."""
    marks = set(unicodedata.normalize("NFD", pinyin))
    return LEVEL_SOUNDS - RHYME_SOUNDS if marks & _LEVEL_TONE_MARKS else OBLIQUE_SOUND * bool(pinyin)


class RegulatedFormLogitsProcessor(FormLogitsProcessor):
    """Shape, rhyme and tones. A token is allowed only if the poem can still be finished after it.

    Args:
        rhymes: The sound mask of the groups to rhyme in; by default the template's, or any.
    """

    def __init__(self, alphabet: Alphabet, template: PoemTemplate, prompt_length: int, rhymes: int = 0) -> None:
        super().__init__(alphabet, template, prompt_length)
        self._width = len(self.lines[0])
        rows = [[*line, alphabet.tokens.ids[stop_after(index)]] for index, line in enumerate(self.lines)]
        self._template_ids = np.array(rows)  # (lines, width + 1)
        assignments, rhymes = assign_template_tones(template, rhymes)
        self._rhymes = sum(1 << bit for bit in range(rhymes.bit_length()) if self._has_enough_words(rhymes & 1 << bit))
        if not self._rhymes or not alphabet.is_only_oblique.any():
            goal = f"rhyme in {list_groups(rhymes)[0]}" if rhymes.bit_count() == 1 else "keep rhyme and tones"
            raise UserError(f"The model knows too few characters to {goal}. Try free form, or train on more poems.")
        count = max(len(patterns) for assignment in assignments for patterns in assignment.patterns)
        # (assignments, lines, patterns, width); a line with fewer patterns repeats them
        self._patterns = np.array([[(line * count)[:count] for line in a.patterns] for a in assignments], np.uint8)
        self._line_sounds: dict[tuple[int, bytes], list[int]] = {}

    def _has_enough_words(self, rhyme: int) -> bool:
        ends, first_variants = self._template_ids[:, -2], self.alphabet.variant_token_ids[:, 0]
        unused = set(first_variants[self.alphabet.sounds & rhyme > 0]) - set(first_variants[ends[ends != OPEN]])
        return bool(rhyme) and len(unused) >= np.count_nonzero(ends[1::2] == OPEN) + (ends[0] == OPEN)

    def get_forced_token(self, step: int) -> int | None:
        token = int(self._template_ids.flat[step]) if step < self._template_ids.size else self.alphabet.tokens.end
        return None if token == OPEN else token

    def compute_allowed(self, generated_ids: np.ndarray) -> np.ndarray:
        alphabet, (row_count, step) = self.alphabet, generated_ids.shape
        if (token := self.get_forced_token(step)) is not None:
            return np.tile(np.arange(len(alphabet.sounds)) == token, (row_count, 1))
        line, column = divmod(step, self._width + 1)
        starts = list(enumerate(range(0, step + 1, self._width + 1)))
        sounds = np.array(  # (rows, lines so far, width)
            [
                [self._get_line_sounds(index, ids[start : start + self._width]) for index, start in starts]
                for ids in generated_ids
            ],
            np.uint32,
        )
        # The next token may settle the previous character's reading, so each of its tones is followed separately.
        after_level, after_oblique = (self._find_next_sounds(sounds, column, tone) for tone in (LEVEL, OBLIQUE))
        token_sounds = alphabet.sounds
        if column == self._width - 1:  # a line that does not rhyme ends on a character that cannot be read as level
            token_sounds = np.where(alphabet.is_only_oblique, token_sounds, token_sounds & LEVEL_SOUNDS)
        allowed = token_sounds & (after_level | after_oblique)[:, None] > 0
        if column - 1 in get_word_starts(self._width):
            for row, previous_id in enumerate(generated_ids[:, -1]):
                ids, first_sounds, second_sounds = alphabet.get_continuations(
                    self._spell(line, column - 1, previous_id)
                )
                first_tones = get_tones(first_sounds & sounds[row, line, column - 1])
                next_sounds = (first_tones & LEVEL > 0) * after_level[row] | (first_tones >= OBLIQUE) * after_oblique[
                    row
                ]
                allowed[row, ids] = token_sounds[ids] & second_sounds & next_sounds > 0
        if column in get_word_starts(self._width) and (following := self.template.lines[line][column + 1]) != BLANK:
            allowed[:, alphabet.get_predecessor_ids(following)] = False
        if column == self._width - 1:
            ends = np.tile(self._template_ids[:, -2], (row_count, 1))
            ends[:, :line] = generated_ids[:, self._width - 1 :: self._width + 1]
            used = alphabet.variant_token_ids[np.where(ends == OPEN, alphabet.tokens.pad, ends)].reshape(row_count, -1)
            allowed[np.arange(row_count)[:, None], used] &= alphabet.is_only_oblique[used]
        return allowed

    def _spell(self, line: int, column: int, token: int) -> str:
        fixed = self.template.lines[line][column]
        return self.alphabet.standard_forms[token] if fixed == BLANK else fixed

    def _get_line_sounds(self, line: int, ids: np.ndarray) -> list[int]:
        """Return the sounds that each character of a line can have, given the `ids` that it starts with."""
        if (key := (line, ids.tobytes())) not in self._line_sounds:
            fixed = self.template.lines[line]
            text = "".join(self._spell(line, column, token) for column, token in enumerate(ids)) + fixed[len(ids) :]
            sounds = [merge_sounds(readings) or ALL_SOUNDS for readings in find_readings(text, traditional=True)]
            for column, token in enumerate(ids):
                sounds[column] &= int(self.alphabet.sounds[token]) if fixed[column] == BLANK else ALL_SOUNDS
            self._line_sounds[key] = sounds
        return self._line_sounds[key]

    def _find_next_sounds(self, sounds: np.ndarray, column: int, previous_tone: int) -> np.ndarray:
        """Return `(rows,)`: the possible sounds of the last line's `column`, after a `previous_tone`."""
        tones, line = get_tones(sounds).astype(np.uint8), sounds.shape[1] - 1
        if column:
            tones[:, line, column - 1] &= previous_tone
        fits = (tones[:, None, :, None] & self._patterns[:, : line + 1]).all(axis=-1)  # (rows, assignments, lines, n)
        usable = fits[:, :, line] & fits.any(axis=-1).all(axis=-1, keepdims=True)
        next_tones = np.bitwise_or.reduce(usable * self._patterns[:, line, :, column], axis=(1, 2))
        level_sounds = np.full(len(sounds), LEVEL_SOUNDS, np.uint32)
        if column == self._width - 1:
            ends = sounds[:, :line, -1][:, self._template_ids[:line, -2] == OPEN] & RHYME_SOUNDS  # 0: does not rhyme
            level_sounds = self._rhymes & np.bitwise_and.reduce(np.where(ends, ends, RHYME_SOUNDS), axis=1)
        return (next_tones & LEVEL > 0) * level_sounds | (next_tones >= OBLIQUE) * np.uint32(OBLIQUE_SOUND)


class FreeFormLogitsProcessor(FormLogitsProcessor):
    """The model chooses the lines' lengths and the end, within bounds that make the result a poem."""

    def __init__(self, alphabet: Alphabet, template: PoemTemplate, prompt_length: int) -> None:
        super().__init__(alphabet, template, prompt_length)
        self._max_lines = len(self.lines) if template.has_fixed_line_count else MAX_FREE_LINES
        self._pauses, self._full_stops = alphabet.tokens.encode("，；"), alphabet.tokens.encode(FULL_STOP + "？！")

    def compute_allowed(self, generated_ids: np.ndarray) -> np.ndarray:
        allowed = np.zeros((len(generated_ids), len(self.alphabet.sounds)), bool)
        for row, ids in zip(allowed, generated_ids.tolist(), strict=True):
            allows_characters, other_ids = self._find_next_tokens(ids)
            row[:] = self.alphabet.is_character if allows_characters else False
            row[other_ids] = True
        return allowed

    def _find_next_tokens(self, ids: list[int]) -> tuple[bool, list[int]]:
        """Return whether any character may come next, and which other tokens."""
        end, stops = self.alphabet.tokens.end, self._pauses + self._full_stops
        breaks = [step for step, token in enumerate(ids) if token in stops]
        line, column = len(breaks), len(ids) - max(breaks, default=-1) - 1
        if line == self._max_lines or end in ids:
            return False, [end]
        fixed = self.lines[line] if line < len(self.lines) else []
        if column < len(fixed):
            return (True, []) if fixed[column] == OPEN else (False, [fixed[column]])
        if column == 0:
            return True, [end] if line >= len(self.lines) and ids[-1] in self._full_stops else []
        stops = self._full_stops if line == self._max_lines - 1 else stops
        if line in self.template.closed_lines or column == MAX_FREE_WIDTH:
            return False, stops
        return True, stops if column >= _MIN_FREE_WIDTH else []
