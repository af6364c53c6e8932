"""Token alignment by IBM model 1 (Brown et al., 1993), for shortlists, dictionaries and transfer."""

import itertools
from collections.abc import Sequence

import numpy as np

Rows = Sequence[Sequence[int]]
Links = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Source ids, target ids, and the expected number of alignment links between each two."""

_MIN_LINK_COUNT = 0.3
_LINKS_PER_SHARD = 1_000_000
_EM_ITERATIONS = 2


def count_tokens(rows: Rows, vocab_size: int) -> np.ndarray:
    """Return, for each token, the number of rows that contain it."""
    return np.bincount(_flatten_distinct(rows)[0], minlength=vocab_size)


def align_tokens(sources: Rows, targets: Rows, ignored_target_ids: np.ndarray) -> Links:
    source_tokens, source_rows = _flatten_distinct(sources)
    target_tokens, target_rows = _flatten_distinct(targets)
    keep_mask = ~np.isin(target_tokens, ignored_target_ids)
    target_tokens, target_rows = target_tokens[keep_mask], target_rows[keep_mask]
    # Target tokens are independent of each other, so sharding by token bounds the memory.
    shard_count = int(np.bincount(source_rows)[target_rows].sum()) // _LINKS_PER_SHARD + 1
    masks = (target_tokens % shard_count == shard for shard in range(shard_count))
    shards = [_estimate_links(source_tokens, source_rows, target_tokens[mask], target_rows[mask]) for mask in masks]
    source_ids, target_ids, link_counts = map(np.concatenate, zip(*shards, strict=True))
    return source_ids, target_ids, link_counts


def _flatten_distinct(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct tokens of each row, concatenated, and the row index of each."""
    tokens = np.fromiter(itertools.chain.from_iterable(map(set, rows)), np.int64)
    return tokens, np.arange(len(rows)).repeat([len(set(row)) for row in rows])


def _estimate_links(
    source_tokens: np.ndarray, source_rows: np.ndarray, target_tokens: np.ndarray, target_rows: np.ndarray
) -> Links:
    starts, ends = np.searchsorted(source_rows, [target_rows, target_rows + 1])
    occurrences = np.arange(len(target_tokens)).repeat(ends - starts)  # once for each source token of its row
    positions = starts[occurrences] + np.arange(len(occurrences)) - np.searchsorted(occurrences, occurrences)
    keys, key_indices = np.unique(source_tokens[positions] << 32 | target_tokens[occurrences], return_inverse=True)
    source_ids, target_ids = np.divmod(keys, 2**32)
    source_counts, link_counts = np.bincount(source_tokens)[source_ids], np.bincount(key_indices).astype(float)
    for _ in range(_EM_ITERATIONS):  # divide each occurrence of a target token among its row's source tokens
        weights = (link_counts / source_counts)[key_indices]
        link_counts = np.bincount(key_indices, weights / np.bincount(occurrences, weights)[occurrences], len(keys))
    keep_mask = link_counts >= _MIN_LINK_COUNT
    return source_ids[keep_mask], target_ids[keep_mask], link_counts[keep_mask]
