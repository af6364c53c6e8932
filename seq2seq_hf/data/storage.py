"""Pairs as Arrow data, in memory or on disk.

Each `Dataset` is handed a fingerprint: left to make its own, it would serialise the whole table to hash it.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from seq2seq_hf.data.pairs import PackedPairs

if TYPE_CHECKING:
    import pyarrow
    from datasets import Dataset


def build_dataset(corpora: list[PackedPairs], poems: bool) -> "Dataset":
    import pyarrow
    from datasets import Dataset

    schema = _build_schema(poems)
    return Dataset(pyarrow.Table.from_batches(_convert_batches(corpora, schema), schema), fingerprint=_hash(corpora))


def save_pairs(corpora: list[PackedPairs], poems: bool, path: Path) -> str:
    """Write an Arrow file, and return a hash of its text."""
    import pyarrow

    schema = _build_schema(poems)
    with path.open("wb") as file, pyarrow.ipc.new_stream(file, schema) as writer:
        for batch in _convert_batches(corpora, schema):
            writer.write_batch(batch)
    return _hash(corpora)


def open_dataset(path: Path, fingerprint: str) -> "Dataset":
    from datasets import Dataset
    from datasets.table import MemoryMappedTable

    return Dataset(MemoryMappedTable.from_file(str(path)), fingerprint=f"{fingerprint}-{path.stem}")


def _build_schema(poems: bool) -> "pyarrow.Schema":
    import pyarrow

    first, second = ("title", "text") if poems else ("source", "target")
    return pyarrow.schema({first: pyarrow.string(), second: pyarrow.string(), "corpus": pyarrow.int32()})


def _convert_batches(corpora: list[PackedPairs], schema: "pyarrow.Schema") -> Iterator["pyarrow.RecordBatch"]:
    import pyarrow

    for index, pairs in enumerate(corpora):
        for batch in pairs.iterate_batches("Storing"):
            yield pyarrow.record_batch([*batch.unpack_sides(), [index] * len(batch.lines)], schema)


def _hash(corpora: list[PackedPairs]) -> str:
    """Return a hash that does not depend on the batches' boundaries, which vary with the layout of the files."""
    digest = hashlib.sha256()
    for pairs in corpora:
        sources, targets = hashlib.sha256(), hashlib.sha256()
        for batch in pairs.iterate_batches("Hashing"):
            sources.update(batch.packed_sources + b"\0")
            targets.update(batch.packed_targets + b"\0")
        digest.update(sources.digest() + targets.digest())
    return digest.hexdigest()[:32]
