"""BLEU and chrF as an `evaluate` metric. `evaluate.load("sacrebleu")` would download and run a script."""

from typing import Any

import datasets
import evaluate

from seq2seq_hf.metrics.scoring import score_translations


class SacreBleu(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Corpus BLEU and chrF, as sacreBLEU computes them.",
            citation="Post (2018), A Call for Clarity in Reporting BLEU Scores",
            inputs_description="predictions and references, one string each; language, the code of their language.",
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )

    def _compute(self, predictions: list[str], references: list[str], language: str = "en") -> dict[str, Any]:
        return dict(score_translations(predictions, references, language))
