"""A Bloom filter of a model's training lines, so that decoding can avoid reproducing any of them.

It has no false negatives. A false positive, about one line in eighteen, only makes the poet end a line differently.
Lines are hashed in Simplified characters, so that a variant spelling of a line counts as the same line.
"""

from collections.abc import Iterable

import numpy as np

from seq2seq_hf.poetry.forms import split_lines
from seq2seq_hf.text.chinese import each_simplified

BITS_PER_LINE = 6
_HASH_COUNT = 4
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def encode_characters(text: str) -> np.ndarray:
    """Return the code point of each character's Simplified form."""
    characters = "".join(set(text))
    simplified = text.translate(str.maketrans(characters, each_simplified(characters)))
    return np.frombuffer(simplified.encode("utf-32-le"), np.uint32).astype(np.uint64)


def hash_lines(codes: np.ndarray) -> np.ndarray:
    """Hash `codes` `(lines, width)` from `encode_characters` into `(lines,)`."""
    hashes = np.zeros(len(codes), np.uint64)
    for column in codes.T:
        hashes = extend_hashes(hashes, column)
    return hashes


def extend_hashes(hashes: np.ndarray, codes: np.ndarray | np.uint64) -> np.ndarray:
    """Return the hashes after one more character. The arguments broadcast."""
    mixed = (hashes ^ codes) * _MULTIPLIER
    return mixed ^ (mixed >> np.uint64(29))


def hash_corpus(texts: Iterable[str]) -> np.ndarray:
    """Return the distinct hashes of all lines of `texts`."""
    lines_by_width: dict[int, list[str]] = {}
    for text in texts:
        for line in split_lines(text):
            lines_by_width.setdefault(len(line), []).append(line)
    hashes = [
        hash_lines(encode_characters("".join(lines)).reshape(-1, width)) for width, lines in lines_by_width.items()
    ]
    return np.unique(np.concatenate([np.zeros(0, np.uint64), *hashes]))


class LineFilter:
    def __init__(self, bits: np.ndarray) -> None:
        """`bits` is a `uint8` array, which `add` modifies in place."""
        self._bits = bits

    def add(self, hashes: np.ndarray) -> None:
        for indices, masks in self._locate_bits(hashes):
            np.bitwise_or.at(self._bits, indices, masks)

    def contains(self, hashes: np.ndarray) -> np.ndarray:
        return np.all([self._bits[indices] & masks for indices, masks in self._locate_bits(hashes)], axis=0)

    def _locate_bits(self, hashes: np.ndarray) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for salt in np.arange(_HASH_COUNT, dtype=np.uint64):
            positions = extend_hashes(hashes, salt) % np.uint64(8 * len(self._bits))
            yield (positions >> 3).astype(np.intp), (1 << (positions & 7)).astype(np.uint8)
