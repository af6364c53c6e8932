"""Reading rows of a memory-mapped corpus that may be far larger than memory."""

import numpy as np
import pyarrow
from datasets import Dataset


def take_rows(dataset: Dataset, rows: np.ndarray) -> dict[str, list]:
    """Return `rows` by column. This reads chunk by chunk, since `Table.take` would copy each whole column."""
    table, order = dataset.data.table, np.argsort(rows)
    chunks = table.to_batches()
    starts = np.cumsum([0, *map(len, chunks)])
    groups = np.split(rows[order], np.searchsorted(rows[order], starts[1:-1]))
    parts = [
        chunk.take(group - start) for chunk, group, start in zip(chunks, groups, starts, strict=False) if len(group)
    ]
    return pyarrow.Table.from_batches(parts, table.schema).take(np.argsort(order)).to_pydict()


def sample_rows(dataset: Dataset, max_count: int) -> dict[str, list]:
    """Return evenly spaced rows, since corpora are often sorted."""
    return take_rows(dataset, np.linspace(0, len(dataset) - 1, min(max_count, len(dataset))).astype(int))


def sample_text(dataset: Dataset, character_count: int, column: str = "source") -> dict[str, list]:
    """Return evenly spaced rows with about `character_count` characters in `column`."""
    probe = sample_rows(dataset, 1000)[column]
    return sample_rows(dataset, character_count * len(probe) // sum(len(text) + 1 for text in probe) + 1)
