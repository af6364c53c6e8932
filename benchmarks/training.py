"""What `train` reaches with its defaults: in ten minutes, on little data, and on a random cut of one corpus."""

import json
import random
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import COMMAND, parser, read_pairs, report, timed, write_pairs


def train(out: Path, target: str, *options: Any) -> dict[str, Any]:
    """Run the command with an empty cache, and return its metrics with its time and memory."""
    command = [*COMMAND, "train", "--source", "en", "--target", target, "--out", out, *options]
    with tempfile.TemporaryDirectory() as cache:
        done = timed(command, SEQ2SEQ_HF_CACHE=cache)
    metrics = json.loads((out / "metrics.json").read_text())
    figures = {name: metrics[name] for name in ("parameters", "epochs", "tokens_per_second", "bf16")}
    return {"command_seconds": done.seconds, "peak_mb": done.peak_mb, **figures}


def score(model: Path, test: Path, *options: Any) -> dict[str, float]:
    scores = json.loads(timed([*COMMAND, "evaluate", "--model", model, "--data", test, "--json", *options]).output)
    return {"bleu": scores["bleu"], "chrf": scores["chrf"]}


def ten_minutes(data: Path, scratch: Path) -> None:
    french, out = data / "tatoeba/en-fr", scratch / "ten-minutes"
    run = train(out, "fr", "--data", french / "train.tsv.gz", "--minutes", 10)
    report("ten minutes", **run, **score(out, french / "test.tsv"))


def little_data(data: Path, scratch: Path, *options: str) -> None:
    german, name = data / "tatoeba/en-de", options[-1] if options else "nothing"
    few = write_pairs(random.Random(0).sample(read_pairs(german / "train.tsv.gz"), 5000), scratch / f"{name}.tsv")
    run = train(scratch / name, "de", "--data", few, "--minutes", 5, *options)
    report(f"5,000 German pairs from {name}", **run, **score(scratch / name, german / "test.tsv"))


def little_data_fine_tuned(data: Path, scratch: Path) -> None:
    little_data(data, scratch, "--from", "en-fr")


def random_cut(data: Path, scratch: Path) -> None:
    """120,000 pairs, scored on the pairs of a random 1% of their English sentences."""
    rng = random.Random(0)
    pairs = rng.sample(read_pairs(data / "tatoeba/en-fr/train.tsv.gz"), 120_000)
    sources = sorted({source for source, _ in pairs})
    held = set(rng.sample(sources, len(sources) // 100))
    rest = write_pairs((pair for pair in pairs if pair[0] not in held), scratch / "rest.tsv")
    test = write_pairs((pair for pair in pairs if pair[0] in held), scratch / "held.tsv")
    run = train(scratch / "random-cut", "fr", "--data", rest, "--minutes", 5)
    report("random cut, five minutes", **run, **score(scratch / "random-cut", test))


def main() -> None:
    parts = {part.__name__: part for part in (ten_minutes, little_data, little_data_fine_tuned, random_cut)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--keep", type=Path, help="a folder to keep the models in")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.only:
            parts[name](given.data, given.keep or Path(scratch))


if __name__ == "__main__":
    main()
