"""Keeping the sentences of the dev and test sets, however they are spelled, out of training."""

import random
import unicodedata

import numpy as np
import regex
from xxhash import xxh3_64_intdigest

from seq2seq_hf.data.pairs import PackedPairs
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.chinese import HAN, in_todays_shapes, to_simplified

_MIN_ROWS_FOR_DEV = 200
_MIN_DEV_ROWS, _MAX_DEV_ROWS = 20, 1000
_SPACE_AND_PUNCTUATION = regex.compile(r"[\s\p{P}]+")
_ASCII_SPACE_AND_PUNCTUATION = bytes(code for code in range(128) if _SPACE_AND_PUNCTUATION.match(chr(code)))


def hash_sentence(text: str) -> int:
    """Return a hash of a sentence without its case, spacing, punctuation or Chinese script."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = to_simplified(text) if HAN.search(text) else text
    key = text.casefold().encode().translate(None, _ASCII_SPACE_AND_PUNCTUATION)  # far faster than the pattern
    if not (key.isascii() or (letters := key.decode()).isalnum()):
        key = _SPACE_AND_PUNCTUATION.sub("", letters).encode()
    return xxh3_64_intdigest(key or text.encode())


def hash_sentences(pairs: PackedPairs, poems: bool) -> np.ndarray:
    """Return the hashes of both sides, (pairs, 2). Unrelated poems share titles, so a poem's are both of its text."""
    if poems:
        return pairs.map_sides("Indexing", lambda text: hash_sentence(in_todays_shapes(text)))[:, [1, 1]]
    return pairs.map_sides("Indexing", hash_sentence)


def get_dev_count(dev_size: int | float | None, row_count: int, is_seeded: bool) -> int:
    """By default 10% of the rows: on fewer than some hundred, two runs differ mostly by chance. With a seed, 1%."""
    if dev_size is None:
        count = min(max(row_count // (100 if is_seeded else 10), _MIN_DEV_ROWS), _MAX_DEV_ROWS)
        return count if row_count >= _MIN_ROWS_FOR_DEV else 0
    size = max(1, round(dev_size * row_count)) if 0 < dev_size < 1 else dev_size
    if not 0 <= size < row_count or size != int(size) or (isinstance(dev_size, float) and dev_size == 1):
        raise UserError(
            f"A dev size of {dev_size} does not fit {row_count:,} rows. Give a smaller count, or a fraction below 1."
        )
    return int(size)


def choose_dev(hashes: np.ndarray, count: int, seed: int | None) -> np.ndarray:
    """Return a mask of up to `count` pairs for the dev set. Pairs that are linked by a shared sentence go together.

    Without a `seed`, the text decides, so the choice survives reordering the corpus and, mostly, adding to it.
    """
    sentences, edges = np.unique(hashes, return_inverse=True)
    groups = _find_connected_components(edges.reshape(-1, 2), len(sentences))
    sizes = np.bincount(groups)
    max_size = max(10, count // 10)  # or one much-translated sentence could fill the dev set
    # Groups are drawn, not pairs, which would favour large groups.
    if seed is None:
        candidates = np.flatnonzero(sizes)
        # A group is named by its smallest hash, which biases the high bits but not the low ones.
        candidates = candidates[np.argsort(sentences[candidates].astype(np.uint32), kind="stable")]
    else:
        first_rows = np.sort(np.unique(groups, return_index=True)[1]).tolist()
        random.Random(seed).shuffle(first_rows)
        candidates = groups[first_rows]
    chosen_groups = []
    for group in candidates:
        if sizes[group] <= min(count, max_size):
            chosen_groups.append(group)
            count -= int(sizes[group])
            if not count:
                break
    return np.isin(groups, chosen_groups)


def _find_connected_components(edges: np.ndarray, node_count: int) -> np.ndarray:
    """Return the smallest node of each edge's component. Sentences are the nodes, and pairs the edges."""
    parents = np.arange(node_count)
    while True:
        ends = parents[edges]  # (pairs, 2)
        if (ends[:, 0] == ends[:, 1]).all():
            return ends[:, 0]
        np.minimum.at(parents, ends.max(axis=1), ends.min(axis=1))
        parents = parents[parents]
