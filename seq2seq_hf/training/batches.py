"""An endless, deterministic stream of training batches, built by background workers.

Each epoch is shuffled and cut into pools. A pool is augmented, sorted by length and cut into batches. Its content
depends only on the seed and its position, so a run resumes exactly, and all processes see the same batches.
Every dimension is padded to a bucket size: oneDNN and MPS compile and cache a kernel for each shape.
"""

import collections
import gc
import itertools
import math
import multiprocessing
import os
import random
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from seq2seq_hf.errors import UserError
from seq2seq_hf.model.pretrained import IGNORED_LABEL
from seq2seq_hf.training.loss import round_up_to_bucket, sample_vocabulary
from seq2seq_hf.training.plan import Plan
from seq2seq_hf.training.task import Example, Examples

_POOL_SIZE = 50_000  # examples that are sorted together; this bounds memory, whatever the corpus size
_ACCELERATOR_WORKERS = 3


class StreamPosition(NamedTuple):
    epoch: int = 0
    pool: int = 0
    batch: int = 0


class Batch(NamedTuple):
    micro_batches: list[dict[str, np.ndarray]]
    """This process's model inputs, one for each gradient accumulation step."""
    token_count: int
    """Target tokens on all processes."""
    next_position: StreamPosition
    epochs_done: float


class _Pool(NamedTuple):
    start: StreamPosition
    pool_count: int  # in its epoch
    example_ids: np.ndarray  # row * variant count + variant


@dataclass
class BatchStream:
    examples: Examples
    corpus_weights: Sequence[float]
    vocab_size: int
    pad_id: int
    plan: Plan
    process_index: int = 0
    process_count: int = 1

    def iterate_batches(self, start: StreamPosition) -> Generator[Batch, None, None]:
        """Yield the batches from `start` on. Close the generator to stop its workers."""
        worker_count, pools = 1 if self.plan.use_cpu else _ACCELERATOR_WORKERS, self._iterate_pools(start)
        with _create_executor(self, worker_count) as executor:
            try:
                futures = collections.deque(executor.submit(_build_pool, next(pools)) for _ in range(worker_count))
                while True:
                    batches = futures.popleft().result()
                    futures.append(executor.submit(_build_pool, next(pools)))
                    yield from batches
            except BrokenExecutor as error:
                raise UserError(
                    "The process that builds batches was killed, perhaps for lack of memory. "
                    "Run the same command to resume."
                ) from error

    def _iterate_pools(self, start: StreamPosition) -> Iterator[_Pool]:
        corpus_indices = self.examples.dataset.data.column("corpus").to_numpy()
        for epoch in itertools.count(start.epoch):
            rng = np.random.default_rng([self.plan.seed, epoch])
            # A weight of 2.3 gives two copies, and a third with probability 0.3.
            counts = np.outer(self.corpus_weights, self.examples.variants)[corpus_indices].ravel()
            counts += rng.random(len(counts))
            example_ids = np.arange(len(counts), dtype=np.uint32).repeat(counts.astype(np.int32))
            del counts
            rng.shuffle(example_ids)
            pools = np.array_split(example_ids, len(example_ids) // _POOL_SIZE + 1)
            for index in range(start.pool if epoch == start.epoch else 0, len(pools)):
                yield _Pool(max(StreamPosition(epoch, index), start), len(pools), pools[index])

    def build_batches(self, pool: _Pool) -> list[Batch]:
        epoch, pool_index, first_batch = pool.start
        rng = np.random.default_rng([self.plan.seed, epoch, pool_index])
        rows, variants = np.divmod(pool.example_ids.astype(np.int64), len(self.examples.variants))
        examples = self.examples.encode_rows(rows, variants, random.Random(int(rng.integers(2**63))))
        groups = self._group_by_length(examples, rng) if examples else []
        token_counts = np.bincount(_concatenate_labels(examples), minlength=self.vocab_size)
        batches = []
        for index, (group, row_count) in itertools.islice(enumerate(groups), first_batch, None):
            labels, rng = _concatenate_labels(group), np.random.default_rng([self.plan.seed, epoch, pool_index, index])
            softmax_sample = sample_vocabulary(labels, token_counts, self.plan.sampled_softmax, rng)
            micro_batches = [inputs | softmax_sample for inputs in self._split_batch(group, row_count)]
            epochs_done = epoch + (pool_index + (index + 1) / len(groups)) / pool.pool_count
            batches.append(Batch(micro_batches, len(labels), StreamPosition(epoch, pool_index, index + 1), epochs_done))
        return batches

    def _group_by_length(self, examples: list[Example], rng: np.random.Generator) -> list[tuple[list[Example], int]]:
        """Return shuffled groups of similar length, each with its padded row count. Only the shortest is not full."""
        sizes = self.examples.compute_sizes(examples)
        order = np.argsort(-sizes - rng.random(len(sizes)), kind="stable")
        groups, start = [], 0
        while start < len(order):
            width = round_up_to_bucket(math.ceil(sizes[order[start]]))
            row_count = self.plan.batch_size or max(round((self.plan.batch_tokens or 0) / width), 1)
            group = [examples[index] for index in order[start : start + row_count]]
            groups.append((group, min(row_count, round_up_to_bucket(len(group)))))
            start += row_count
        return [groups[index] for index in rng.permutation(len(groups))]

    def _split_batch(self, group: list[Example], row_count: int) -> Iterator[dict[str, np.ndarray]]:
        """Yield this process's micro-batches. Padding rows repeat an example and have no labels."""
        part_count = self.process_count * self.plan.accumulation
        for part_index in range(self.process_index, part_count, self.process_count):
            part = group[part_index::part_count]
            padding_rows = [group[0]] * (math.ceil(row_count / part_count) - len(part))
            inputs = {}
            for name, ids in self.examples.collate(part + padding_rows).items():
                padding = ((0, 0), (0, round_up_to_bucket(ids.shape[1]) - ids.shape[1]))
                inputs[name] = np.pad(ids, padding, constant_values=IGNORED_LABEL if name == "labels" else self.pad_id)
            inputs["labels"][len(part) :] = IGNORED_LABEL
            yield inputs


def _concatenate_labels(examples: Sequence[Example]) -> np.ndarray:
    return np.fromiter(itertools.chain.from_iterable(example.target for example in examples), np.int64)


_worker = threading.local()


def _create_executor(stream: BatchStream, worker_count: int) -> Executor:
    """Use forked processes, which avoid the GIL and share the mapped corpus, where that is safe; else a thread.

    Spawned processes would import PyTorch again, and run a user's script again unless it has a `__main__` guard.
    """
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return ThreadPoolExecutor(1, initializer=setattr, initargs=(_worker, "stream", stream))
    return ProcessPoolExecutor(worker_count, multiprocessing.get_context("fork"), _initialize_process, (stream,))


def _initialize_process(stream: BatchStream) -> None:
    gc.freeze()  # collecting inherited objects would copy their pages, and could free CUDA memory
    _worker.stream = stream
    os.setpgid(0, 0)  # a signal to the parent's group must not stop this process before the parent's step ends
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The parent's thread pools do not survive the fork.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _build_pool(pool: _Pool) -> list[Batch]:
    return _worker.stream.build_batches(pool)
