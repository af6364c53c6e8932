"""Preparing a corpus for training: cold, from the cache, and at ten times the size."""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import parser, read_pairs, report, timed, write_pairs

PREPARE = """
import sys, time
from seq2seq_hf.store.quiet import quiet_libraries
from seq2seq_hf.training.plan import resolve_plan
from seq2seq_hf.training.run import build_stream, create_task, load_data
from seq2seq_hf.training.recipe import load_recipe
start = time.perf_counter()
recipe = load_recipe(None, dict(data=sys.argv[1], source="en", target="fr", out="unused", steps=1, vocab_size=8000))
with quiet_libraries():
    splits = load_data(recipe)
    task = create_task(recipe)
    plan = resolve_plan(recipe, task, task.measure_corpus(recipe, splits))
    build_stream(task, plan, splits, task.build_tokenizer(plan, splits))
    print(len(splits.train), time.perf_counter() - start)
"""


def main() -> None:
    corpus = parser(__doc__).parse_args().data / "tatoeba/en-fr/train.tsv.gz"
    with tempfile.TemporaryDirectory() as scratch:
        # A different word before each copy keeps the pairs distinct.
        words = ["So", "Now", "Well", "Yes", "No", "Oh", "Look", "Still", "Then", "Here"]
        pairs = read_pairs(corpus)
        copies = ((f"{word}, {source}", f"{word}, {target}") for word in words for source, target in pairs)
        large = write_pairs(copies, Path(scratch) / "large.tsv")
        for name, file in (("cold", corpus), ("cached", corpus), ("ten times", large)):
            done = timed([sys.executable, "-c", PREPARE, file], SEQ2SEQ_HF_CACHE=scratch)
            count, seconds = done.output.split()
            report(name, pairs=int(count), seconds=float(seconds), with_imports=done.seconds, peak_mb=done.peak_mb)


if __name__ == "__main__":
    main()
