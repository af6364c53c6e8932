import contextlib
import itertools
import os
import random
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.data import Corpus
from seq2seq_hf.training import batches
from seq2seq_hf.training.batches import StreamPosition
from seq2seq_hf.training.loss import round_up_to_bucket
from seq2seq_hf.training.plan import resolve_plan
from seq2seq_hf.training.recipe import Augmentation, load_recipe
from seq2seq_hf.training.run import build_stream, create_task, load_data
from tests.toys import example_pairs

NO_AUGMENTATION = dict.fromkeys(Augmentation.model_fields, 0)
PAIRS = example_pairs(300)


def create_stream(**settings):
    defaults = {"data": PAIRS, "source": "en", "target": "fr", "out": "model", "steps": 1, "dev_size": 0}
    recipe = load_recipe(None, defaults | {"batch_tokens": 200, "vocab_size": 500} | settings)
    task, splits = create_task(recipe), load_data(recipe)
    plan = resolve_plan(recipe, task, task.measure_corpus(recipe, splits))
    tokenizer = task.build_tokenizer(plan, splits)
    return build_stream(task, plan, splits, tokenizer), tokenizer


def read_epochs(stream, epoch_count=1, start=None):
    with contextlib.closing(stream.iterate_batches(start or StreamPosition())) as iterator:
        return list(itertools.takewhile(lambda batch: batch.next_position.epoch < epoch_count, iterator))


def get_source_rows(batch_list):
    """Return the source ids of all rows that have labels."""
    parts = (part for batch in batch_list for part in batch.micro_batches)
    return [row.tolist() for part in parts for row in part["input_ids"][part["labels"][:, 0] >= 0]]


def test_epoch_repeats_each_pair_by_its_weight_within_the_token_budget(tmp_path):
    for name, pairs in (("a", PAIRS[:100]), ("b", PAIRS[100:])):
        (tmp_path / f"{name}.tsv").write_text("".join("\t".join(pair) + "\n" for pair in pairs), encoding="utf-8")
    data = [Corpus(path=str(tmp_path / "a.tsv"), weight=3), tmp_path / "b.tsv"]
    stream, tokenizer = create_stream(data=data, augmentation=NO_AUGMENTATION, accumulation=3)
    epoch = read_epochs(stream)
    sources = Counter(tokenizer.batch_decode(get_source_rows(epoch), skip_special_tokens=True))
    assert sources == Counter(source for source, _ in PAIRS[:100] * 3 + PAIRS[100:])
    for batch in epoch:
        assert batch.token_count == sum((part["labels"] >= 0).sum() for part in batch.micro_batches) <= 220


def test_split_subwords_keep_the_text_and_reverse_weight_applies():
    augmentation = NO_AUGMENTATION | {"split_source": 0.3}
    stream, tokenizer = create_stream(both_directions=True, reverse_weight=0.3, augmentation=augmentation)
    rows = get_source_rows(read_epochs(stream))
    texts = tokenizer.batch_decode(rows, skip_special_tokens=True)
    assert {source for source, _ in PAIRS} <= set(texts) <= {text for pair in PAIRS for text in pair}
    assert 360 < len(texts) < 420
    token_count = sum(len(row) - row.count(tokenizer.pad_token_id) for row in rows)
    assert token_count > 1.15 * sum(map(len, tokenizer(texts).input_ids))


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_stream_resumes_exactly_from_any_position(platform, monkeypatch):
    if platform == "linux" != sys.platform:
        pytest.skip("workers are forked only on Linux")
    stream, _ = create_stream(sampled_softmax=20)
    monkeypatch.setattr(batches, "_POOL_SIZE", 110)
    monkeypatch.setattr(batches, "sys", type("System", (), {"platform": platform}))
    expected_batches = read_epochs(stream, 2)
    last_of_first_epoch = [batch.epochs_done for batch in expected_batches].index(1)
    for index in (0, 7, last_of_first_epoch, last_of_first_epoch + 9):
        resumed_batches = read_epochs(stream, 2, expected_batches[index].next_position)
        np.testing.assert_equal(resumed_batches, expected_batches[index + 1 :])


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_batches_are_built_in_another_process(monkeypatch):
    stream, _ = create_stream()
    monkeypatch.setattr(stream, "build_batches", lambda _: [os.getpid()])
    with contextlib.closing(stream.iterate_batches(StreamPosition())) as iterator:
        assert next(iterator) != os.getpid()


def test_batch_shapes_recur_with_little_padding():
    rng = random.Random(0)
    pairs = [tuple(map(" ".join, zip(*rng.sample(PAIRS, rng.randint(1, 5)), strict=True))) for _ in range(3000)]
    parts = [batch.micro_batches[0] for batch in read_epochs(create_stream(data=pairs, batch_tokens=500)[0], 4)]
    shapes = {part["labels"].shape for part in parts}
    assert all(width == round_up_to_bucket(width) for width in {part["input_ids"].shape[1] for part in parts})
    assert len(shapes) < len(parts) / 10
    assert sum((part["labels"] >= 0).sum() for part in parts) > 0.88 * sum(part["labels"].size for part in parts)


@given(st.integers(1, 100_000))
def test_bucket_adds_at_most_an_eighth(size):
    bucket = round_up_to_bucket(size)
    assert size <= bucket == round_up_to_bucket(bucket) <= 1.125 * size
