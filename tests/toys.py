"""Small models and corpora, and ways to run the package in a new process."""

import itertools
import random
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "en-fr.tsv"
COMMAND = [sys.executable, "-m", "seq2seq_hf"]
PAD, END, START = 1, 2, 3

SHAPES = {
    f"{cell}-{attention}": {"cell": cell, "attention": attention, "start_from_encoder": attention == "none"}
    for cell, attention in itertools.product(("lstm", "gru", "rnn"), ("multihead", "additive", "none"))
}
VARIANTS = {
    "classic": {
        "residual": False,
        "bidirectional": False,
        "tie_word_embeddings": False,
        "embedding_size": 10,
        "feed_forward_ratio": 0,
        "start_from_encoder": True,
        "encoder_layers": 1,
    },
    "narrow-tied": {"embedding_size": 8, "start_from_encoder": True, "encoder_layers": 3},
}


def random_model(**shape):
    """An untrained model with weights so large that its choices are far from ties."""
    import torch

    from seq2seq_hf import RnnForSeq2SeqLM, RnnSeq2SeqConfig

    torch.manual_seed(0)
    settings = {"vocab_size": 24, "hidden_size": 16, "decoder_layers": 2, "attention_heads": 2} | shape
    model = RnnForSeq2SeqLM(RnnSeq2SeqConfig(**settings)).eval()
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(0.3 * torch.randn_like(weight))
        model.lm_head.bias[END] += 1.0
    return model


def example_pairs(count):
    pairs = [tuple(line.split("\t")) for line in EXAMPLE.read_text(encoding="utf-8").splitlines()]
    return random.Random(0).sample(pairs, count)


# Each character of the first row is answered by the one below it.
CALLS, ANSWERS = "天山風雲花春江東紅空中同千來高清", "地水雨月草夏海北綠滿外異萬去下濁"


def toy_poems(count):
    """Titles and quatrains whose second and fourth lines answer the lines above. The title is the first character."""
    rng, poems = random.Random(0), []
    for _ in range(count):
        calls = ["".join(rng.sample(CALLS, 5)) for _ in range(2)]
        text = "".join(f"{call}，{call.translate(str.maketrans(CALLS, ANSWERS))}。" for call in calls)
        poems.append((text[0], text))
    return poems


def run_command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def run_python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout
