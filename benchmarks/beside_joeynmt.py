"""Training beside JoeyNMT: greedy dev BLEU for the time spent, target tokens a second, and the share of the peak."""

import itertools
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import yaml

from benchmarks.common import parser, read_pairs, report, timed
from benchmarks.training import score, train
from seq2seq_hf.store.loading import load_model
from seq2seq_hf.training.batches import StreamPosition
from seq2seq_hf.training.plan import resolve_plan
from seq2seq_hf.training.recipe import load_recipe
from seq2seq_hf.training.run import build_stream, create_task, load_data

SUBWORDS = """
import os, sys, sentencepiece
os.chdir(sys.argv[1])
sentencepiece.SentencePieceTrainer.train(
    input="train.en,train.fr", model_prefix="bpe", vocab_size=4000, model_type="bpe", character_coverage=1.0,
    unk_id=0, pad_id=1, bos_id=2, eos_id=3, minloglevel=2)
pieces = [line.split("\\t")[0] for line in open("bpe.vocab", encoding="utf-8")][4:]
open("joint.vocab", "w", encoding="utf-8").write("\\n".join(pieces))
"""


def run_joeynmt(python: Path, french: Path, folder: Path, minutes: float, changes: dict[str, Any]) -> None:
    """Its best score up to the first validation after `minutes`. Start-up and validations are not on its clock."""
    for split, file in (("train", "train.tsv.gz"), ("dev", "dev.tsv")):
        for language, lines in zip(("en", "fr"), zip(*read_pairs(french / file), strict=True), strict=True):
            (folder / f"{split}.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    timed([python, "-c", SUBWORDS, folder])
    config = yaml.safe_load(Path(__file__).with_name("joeynmt.yaml").read_text())
    config["training"] |= changes
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [python, "-m", "joeynmt", "train", "config.yaml", "--skip-test"]
    rates, curve, trained, since = [], [], 0.0, 0.0
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.STDOUT, stdout=subprocess.PIPE, text=True) as peer:
        for line in peer.stdout or ():
            if rate := re.search(r"Tokens per Sec: +(\d+)", line):
                rates.append(int(rate[1]))
                trained += time.perf_counter() - since
            if bleu := re.search(r"\(greedy\): bleu: +([\d.]+), loss: +([\d.]+)", line):
                curve.append((round(trained / 60, 1), float(bleu[1]), float(bleu[2])))
                if trained >= 60 * minutes:
                    peer.kill()
            if rate or re.search(r"EPOCH 1$|Hypothesis:", line):
                since = time.perf_counter()
            if size := re.search(r"Total params: (\d+)", line):
                parameters = int(size[1])
    speed = sum(rates) // len(rates)
    report("JoeyNMT", changes=changes, parameters=parameters, tokens_per_second=speed, minutes_bleu_loss=curve)


def matrix_peak(bf16: bool) -> float:
    """Floating-point operations a second, in the best of several large products."""
    matrix, times = torch.randn(2048, 2048, dtype=torch.bfloat16 if bf16 else torch.float32), []
    for _ in range(8):
        start = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(times)


def operations_for_each_token(folder: Path, corpus: Path) -> float:
    """In the weights' products, forward and backward. Padding and the optimizer's products do not count."""
    model, tokenizer, _ = load_model(folder)
    recipe = load_recipe(folder / "recipe.yaml", {"data": corpus, "out": folder})
    task, splits = create_task(recipe), load_data(recipe)
    stream = build_stream(task, resolve_plan(recipe, task, task.measure_corpus(recipe, splits)), splits, tokenizer)
    sizes = {
        name: weight.numel() for name, weight in model.named_parameters() if weight.ndim == 2 and "tokens" not in name
    }
    reading = sum(size for name, size in sizes.items() if "encoder" in name or "key_value" in name)
    products = tokens = 0
    for (batch,), *_ in itertools.islice(stream.iterate_batches(StreamPosition()), 200):
        sources, targets = int((batch["input_ids"] != tokenizer.pad_token_id).sum()), int((batch["labels"] >= 0).sum())
        softmax = len(batch["softmax_ids"]) * model.lm_head.in_features
        products += sources * reading + targets * (sum(sizes.values()) - reading + softmax)
        tokens += targets
    return 6 * products / tokens


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("python", type=Path, help="the Python of an environment that has JoeyNMT")
    arguments.add_argument("--minutes", type=float, default=20, help="JoeyNMT's time")
    arguments.add_argument("--tune", type=yaml.safe_load, help="run only JoeyNMT, with these training settings")
    arguments.add_argument("--only-like-size", action="store_true", help="skip JoeyNMT and the run for BLEU")
    given = arguments.parse_args()
    french = given.data / "tatoeba/en-fr"
    corpus, dev = french / "train.tsv.gz", french / "dev.tsv"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not given.only_like_size:
            run_joeynmt(given.python, french, scratch, given.minutes, given.tune or {})
        if given.tune is not None:
            return
        # JoeyNMT's rate leaves out its validations, so these runs evaluate only at their end.
        like_size = ["--minutes", 1, "--set", "evaluations=1", "model.hidden_size=256"]
        tenth = {"a tenth": ["--minutes", given.minutes / 10]}
        runs = {f"like size, {depth} + 1": [*like_size, f"model.encoder_layers={depth}"] for depth in (1, 2)}
        for label, options in (runs if given.only_like_size else tenth | runs).items():
            run = train(out := scratch / label, "fr", "--data", corpus, "--dev", dev, *options)
            peak = matrix_peak(run["bf16"])
            share = run["tokens_per_second"] * operations_for_each_token(out, corpus) / peak
            report(label, **run, **score(out, dev, "--beams", 1), peak_gflops=peak / 1e9, share_of_peak=share)


if __name__ == "__main__":
    main()
