"""Each classic recipe beside the tuned default, on the same data for the same time: one run on each core."""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from benchmarks.common import COMMAND, parser, report, timed
from seq2seq_hf.training.recipe import built_in_recipes

SHARED_SETTINGS = ("task", "source", "target", "data", "cleaning", "dev_size", "minutes", "steps")
TWELVE_WORDS = "classic-words-en-zh"


def train_and_score(name: str, recipe: Path, options: list[Any], test: list[Path], scratch: Path) -> None:
    out = scratch / name
    seconds = timed([*COMMAND, "train", recipe, "--out", out, *options], OMP_NUM_THREADS=1).seconds
    metrics = json.loads((out / "metrics.json").read_text())
    evaluate = [*COMMAND, "evaluate", "--model", out, "--json", "--data", *test]
    scores = json.loads(timed(evaluate, OMP_NUM_THREADS=1).output)
    if name.startswith(TWELVE_WORDS):
        scores["unseen"] = timed([*COMMAND, "translate", "--model", out, "mman\nwoman"]).output.split()
    figures = {key: scores[key] for key in ("bleu", "chrf", "perplexity", "unseen") if key in scores}
    dev = {
        f"dev_{key}": one[key] for one in metrics["dev"].values() if isinstance(one, dict) for key in ("bleu", "chrf")
    }
    report(name, seconds=seconds, parameters=metrics["parameters"], epochs=metrics["epochs"], **dev, **figures)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", help="the recipes to run")
    arguments.add_argument("--keep", type=Path, help="a folder to keep the models in, so that a run can be resumed")
    given = arguments.parse_args()
    ted, french, poems = given.data / "ted/en-de", given.data / "tatoeba/en-fr", given.data / "poems"
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        scratch, runs = given.keep or Path(name), []
        scratch.mkdir(parents=True, exist_ok=True)
        systems = {  # the data, the test set and the cells
            "classic-char-en-fr": (["--data", french / "train.tsv.gz"], [french / "test.tsv"], ["lstm"]),
            "classic-word-en-de": (["--data", *ted.glob("train.*")], [*ted.glob("test.*")], ["lstm"]),
            "classic-poems": (["--data", poems / "tang.txt.gz"], [poems / "test.txt"], ["lstm", "gru", "rnn"]),
            TWELVE_WORDS: ([], [scratch / "words.tsv"], ["lstm", "rnn"]),
        }
        for system in given.only or systems:
            (data, test, cells), recipe = systems[system], built_in_recipes()[system]
            settings = yaml.safe_load(recipe.read_bytes())
            if system == TWELVE_WORDS:
                test[0].write_text("".join(f"{word}\t{other}\n" for word, other in settings["data"][0]), "utf-8")
            default = scratch / f"{system}-default.yaml"
            default.write_text(yaml.safe_dump({key: settings[key] for key in SHARED_SETTINGS if key in settings}))
            variants = [(f"{system}-{cell}", recipe, [*data, "--set", f"model.cell={cell}"]) for cell in cells]
            for variant in [*variants, (default.stem, default, data)]:
                runs.append(pool.submit(train_and_score, *variant, test, scratch))
        for run in runs:
            run.result()


if __name__ == "__main__":
    main()
