"""The lesson on attention: two runs that differ in nothing else, on sentences too long for one vector."""

import random
from pathlib import Path
from typing import Any

from seq2seq_hf.resources import example_corpus

STEP_COUNT = 200
ATTENTION_BY_LABEL = {"With attention": "multihead", "Without attention": "none"}
INTRODUCTION = (
    "Without attention, the encoder must fit a whole sentence into one vector. With it, the decoder can look back at "
    "each source word. This trains one model of each kind on sentences of one to four clauses, with the same data, "
    f"size, seed and {STEP_COUNT} updates, and then scores both by sentence length."
)
_PAIR_COUNT, _MAX_CLAUSE_COUNT, _MIN_CLAUSE_WORDS = 4000, 4, 4


def write_lesson_corpus(path: Path) -> None:
    """Join statements of the example corpus with `and`."""
    lines = example_corpus().read_text(encoding="utf-8").splitlines()
    pairs = [line.split("\t") for line in lines]
    statements = [pair for pair in pairs if pair[0].endswith(".") and len(pair[0].split()) >= _MIN_CLAUSE_WORDS]
    generator = random.Random(0)
    with path.open("w", encoding="utf-8") as stream:
        for index in range(_PAIR_COUNT):
            sources, targets = zip(*generator.sample(statements, 1 + index % _MAX_CLAUSE_COUNT), strict=True)
            print(_join_clauses(sources, " and "), _join_clauses(targets, " et "), sep="\t", file=stream)


def build_lesson_settings(corpus_path: Path, attention: str) -> dict[str, Any]:
    terms = {"name": "Joined sentences of the example corpus", "terms": "Apache 2.0", "origin": "model-written"}
    return {
        "data": [{"path": str(corpus_path), **terms}],
        "source": "en",
        "target": "fr",
        "steps": STEP_COUNT,
        "batch_tokens": 500,
        "dev_size": 200,
        "evaluations": 8,
        "keep_best": False,
        "model": {"attention": attention, "hidden_size": 128, "encoder_layers": 1, "start_from_encoder": True},
        "weak_at": "any sentence outside the example corpus's patterns",
    }


def _join_clauses(sentences: tuple[str, ...], conjunction: str) -> str:
    later_clauses = (text if text.startswith("I ") else text[0].lower() + text[1:] for text in sentences[1:])
    return conjunction.join(clause.removesuffix(".") for clause in (sentences[0], *later_clauses)) + "."
