"""sacreBLEU's n-gram counts for each sentence, from which any subset's score and the paired bootstrap follow.

Counting n-grams is most of the cost of a score, and sacreBLEU's public methods repeat it for every subset. This is the
one module that uses the protected methods of its `Metric`; tests compare the results with those of the public ones.
"""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import PairedTest

RESAMPLE_COUNT = 1000
MIN_BOOTSTRAP_SENTENCES = 20  # resamples of fewer are so alike that any difference looks significant
_MAX_BOOTSTRAP_UNITS = 2000  # sacreBLEU holds all resamples in memory at once


class Uncertainty(NamedTuple):
    margin: float | None = None
    """Half the width of the 95% confidence interval."""
    p_value: float | None = None
    """Of the difference from the first model."""


class SentenceStatistics:
    """One metric's counts for `translations`, which has one list for each model."""

    def __init__(self, metric: Metric, references: Sequence[str], translations: Sequence[Sequence[str]]) -> None:
        self._metric = metric
        rows = []
        for reference, *hypotheses in zip(references, *translations, strict=True):
            (reference_ngrams,) = metric._cache_references([[reference]])
            counts = {
                hypothesis: metric._compute_segment_statistics(metric._preprocess_segment(hypothesis), reference_ngrams)
                for hypothesis in set(hypotheses)
            }
            rows.append([counts[hypothesis] for hypothesis in hypotheses])
        self._counts = np.array(rows).swapaxes(0, 1)  # (models, sentences, statistics)
        self.signature = str(metric.get_signature())

    def score_corpus(self, model_index: int, rows: np.ndarray | slice = slice(None)) -> Any:
        """Return sacreBLEU's `Score` for the sentences that `rows` selects."""
        return self._metric._compute_score_from_stats(self._counts[model_index, rows].sum(axis=0).tolist())

    def score_sentences(self) -> np.ndarray:
        """Return the score of each sentence alone, (models, sentences)."""
        compute_score = self._metric._compute_score_from_stats
        return np.array([[compute_score(row).score for row in counts] for counts in self._counts.tolist()])

    def run_paired_bootstrap(self) -> tuple[str | None, list[Uncertainty]]:
        """Return the signature of the test (Koehn, 2004), and its result for each model."""
        model_count, sentence_count, statistic_count = self._counts.shape
        if sentence_count < MIN_BOOTSTRAP_SENTENCES:
            return None, [Uncertainty()] * model_count
        # Counts are additive, so a large set is resampled in interleaved groups of sentences.
        units = np.zeros((model_count, min(sentence_count, _MAX_BOOTSTRAP_UNITS), statistic_count), int)
        np.add.at(units, (slice(None), np.arange(sentence_count) % units.shape[1]), self._counts)
        metric: Any = copy.copy(self._metric)
        metric._extract_corpus_statistics = lambda counts, _: counts
        systems = [(str(index), counts) for index, counts in enumerate(units.tolist())]
        signatures, scores = PairedTest(systems, {"metric": metric}, None, "bs", RESAMPLE_COUNT)()
        ((name, signature),) = signatures.items()
        results: list[Any] = scores[name]
        # For equal scores sacreBLEU can return its smallest p-value, since it counts only strictly larger differences.
        return str(signature), [
            Uncertainty(float(result.ci), 1.0 if index and result.score == results[0].score else result.p_value)
            for index, result in enumerate(results)
        ]
