"""From tokens to the words of the final text, which can differ in case and typography and has spans for markers."""

import bisect
import difflib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from tokenizers import Tokenizer

from seq2seq_hf.text.tokenizer import UNKNOWN
from seq2seq_hf.translation.segments import UNSPACED, Segment

_ALPHANUMERIC = rf"(?!{UNSPACED.pattern})[\p{{L}}\p{{M}}\p{{N}}\p{{Co}}]"
# Punctuation stands alone unless it is inside a word, as in a link. So does each character of a script without spaces.
_WORD = regex.compile(rf"{_ALPHANUMERIC}(?:(?:(?!{UNSPACED.pattern})\S)*{_ALPHANUMERIC})?|(?!\s)\X|\S")
_BYTE_TOKEN = regex.compile(r"<0x(?:(?P<continuation>[89AB])|[0-7C-F])[0-9A-F]>")


class WordTokens(NamedTuple):
    span: tuple[int, int]  # character offsets in the final text
    tokens: range  # empty for a word that the model did not read or write


def group_tokens(model_text: str, token_starts: Sequence[int], text: str) -> list[WordTokens]:
    """Assign the tokens of `model_text` to the words of `text`, which cover all of its characters but whitespace.

    Words that share a token, such as a number and its unit behind one marker, become one.
    """
    model_words, words = list(_WORD.finditer(model_text)), list(_WORD.finditer(text))
    model_keys, keys = ([word[0].casefold() for word in side] for side in (model_words, words))
    groups: list[WordTokens] = []
    token_count = 0
    for _, model_start, model_stop, start, stop in difflib.SequenceMatcher(None, model_keys, keys).get_opcodes():
        for rank, word in enumerate(words[start:stop], 1):
            previous_count = token_count
            if model_start < model_stop:
                last_word = model_words[model_start + (rank * (model_stop - model_start) - 1) // (stop - start)]
                token_count = bisect.bisect_left(token_starts, last_word.end())
            if model_start < model_stop and token_count == previous_count and groups:
                groups[-1] = groups[-1]._replace(span=(groups[-1].span[0], word.end()))
            else:
                groups.append(WordTokens(word.span(), range(previous_count, token_count)))
    return groups


def compute_token_starts(tokens: Sequence[str], decoded: str) -> list[int]:
    """Return each token's offset in `decoded`. All bytes of a character start where it does."""
    starts, length = [], 0
    for token in tokens:
        byte = _BYTE_TOKEN.fullmatch(token)
        length -= bool(byte and byte["continuation"])
        starts.append(length)
        length += 1 if byte else len(token)
    stripped_count = max(length - len(decoded), 0)  # the space before the first word
    return [start - stripped_count for start in starts]


def copy_unknowns(segment: Segment, tokens: list[str], attention: np.ndarray, tokenizer: Tokenizer) -> list[str]:
    """Write, for each `<unk>`, the source word that it attended to most: an unknown one if there is any."""
    source = tokenizer.encode(segment.marked)
    words = [segment.marked[start:end].strip() for start, end in source.offsets]
    columns = [column for column, word in enumerate(words) if word[:1].isalnum()]
    candidates = [column for column in columns if source.tokens[column] == UNKNOWN] or columns

    def copy_word(row: int) -> str:
        word = words[max(candidates, key=lambda column: attention[row, column])] if candidates else ""
        return word if UNSPACED.match(word) else " " + word

    return [copy_word(row) if token == UNKNOWN else token for row, token in enumerate(tokens)]
