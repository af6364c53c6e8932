"""From the translations of a test set to the content of `report.json`. Rows are referred to by their index."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sacrebleu import CHRF

from seq2seq_hf.data.report import Pair, Report
from seq2seq_hf.metrics.analysis import (
    bucket_by_length,
    count_numbers,
    count_repetitions,
    measure_word_accuracy,
    split_words,
)
from seq2seq_hf.metrics.near_copies import NearCopyIndex, find_repeated_sentences
from seq2seq_hf.metrics.scoring import create_bleu
from seq2seq_hf.metrics.sentence_statistics import SentenceStatistics
from seq2seq_hf.store.facts import Facts

GENERATOR = "seq2seq-hf"
FORMAT_VERSION = 1
_EXAMPLE_COUNT = 5


class ModelOutput(NamedTuple):
    name: str
    translations: list[str]
    facts: Facts


class ResultBuilder:
    """Computes each part of the results on first use. `dev_sets` has source sentences, by a description."""

    def __init__(
        self,
        languages: tuple[str, str],
        pairs: Sequence[Pair],
        outputs: Sequence[ModelOutput],
        dev_sets: Mapping[str, Sequence[str]],
    ) -> None:
        self.languages, self._pairs, self._outputs, self._dev_sets = languages, pairs, outputs, dev_sets
        self._references = [pair.target for pair in pairs]
        self._source_words = [split_words(pair.source) for pair in pairs]
        translations = [output.translations for output in outputs]
        self._bleu = SentenceStatistics(create_bleu(languages[1]), self._references, translations)
        self._chrf = SentenceStatistics(CHRF(), self._references, translations)

    @cached_property
    def scores(self) -> list[dict[str, Any]]:
        (signature, bleu_results), (_, chrf_results) = (
            metric.run_paired_bootstrap() for metric in (self._bleu, self._chrf)
        )
        return [
            {
                "name": output.name,
                **self._score_rows(index, slice(None)),
                "signature": self._bleu.signature,
                "chrf_signature": self._chrf.signature,
                "sentences": len(self._pairs),
                "exact_match": _compute_exact_match(output.translations, self._references),
                "bleu_ci": bleu.margin,
                "chrf_ci": chrf.margin,
                "bleu_p_value": bleu.p_value,
                "chrf_p_value": chrf.p_value,
                "bootstrap_signature": signature,
            }
            for index, (output, bleu, chrf) in enumerate(zip(self._outputs, bleu_results, chrf_results, strict=True))
        ]

    @cached_property
    def near_copies(self) -> list[dict[str, Any]]:
        """For the test set itself and for each distinct dev set, the test rows with a near copy in it."""
        originals = find_repeated_sentences(self._source_words)
        groups = {"an earlier test sentence": {row: self._pairs[index].source for row, index in originals.items()}}
        descriptions: dict[tuple[str, ...], list[str]] = {}
        for description, sources in self._dev_sets.items():
            descriptions.setdefault(tuple(sources), []).append(description)
        for sources, (description, *others) in descriptions.items():
            index = NearCopyIndex(map(split_words, sources))
            matches = enumerate(map(index.find_near_copy, self._source_words if sources else ()))
            suffix = f" and {len(others)} more" if others else ""
            groups[f"a sentence in {description}{suffix}"] = {row: sources[i] for row, i in matches if i is not None}
        return [
            {"of": description, "matches": [{"row": row, "original": text} for row, text in matches.items()]}
            for description, matches in groups.items()
            if matches
        ]

    @property
    def warnings(self) -> list[str]:
        return [
            f"{len(group['matches']):,} of {len(self._pairs):,} test sentences "
            f"{'is a near copy' if len(group['matches']) == 1 else 'are near copies'} of {group['of']}."
            for group in self.near_copies
        ]

    def build_results(self, data_report: Report) -> dict[str, Any]:
        sentence_chrf = self._chrf.score_sentences()  # (models, sentences)
        spread = np.ptp(sentence_chrf, axis=0)
        return {
            "generator": GENERATOR,
            "format_version": FORMAT_VERSION,
            "source": self.languages[0],
            "target": self.languages[1],
            "dropped": data_report.dropped,
            "warnings": [*data_report.warnings, *self.warnings],
            "models": self._analyze_models(sentence_chrf),
            "most_different": [row for row in self._select_examples(spread) if spread[row]],
            "near_copies": self.near_copies,
            "rows": [
                {
                    "file": Path(pair.file).name,
                    "line": pair.line,
                    "source": pair.source,
                    "reference": pair.target,
                    "translations": [output.translations[row] for output in self._outputs],
                    "chrf": chrf,
                }
                for row, (pair, chrf) in enumerate(zip(self._pairs, sentence_chrf.T.round(2).tolist(), strict=True))
            ],
        }

    def _analyze_models(self, sentence_chrf: np.ndarray) -> list[dict[str, Any]]:
        length_buckets = list(bucket_by_length(np.array([len(words) for words in self._source_words])))
        reference_words = list(map(split_words, self._references))
        max_repetitions = [
            max(map(count_repetitions, sides)) for sides in zip(self._source_words, reference_words, strict=True)
        ]
        # A number is expected only if the reference has it too: a translator may spell it out or convert it.
        expected_numbers = {
            row: numbers
            for row, pair in enumerate(self._pairs)
            if (numbers := count_numbers(pair.source)) and (numbers := numbers & count_numbers(pair.target))
        }

        def analyze_model(index: int, output: ModelOutput) -> dict[str, Any]:
            words = list(map(split_words, output.translations))
            lost_counts = {
                row: (numbers - count_numbers(output.translations[row])).total()
                for row, numbers in expected_numbers.items()
            }
            return self.scores[index] | {
                "by_length": [
                    {"bucket": label, "sentences": int(mask.sum()), **self._score_rows(index, mask)}
                    for label, mask in length_buckets
                ],
                **measure_word_accuracy(reference_words, words),
                "numbers": {
                    "expected": sum(numbers.total() for numbers in expected_numbers.values()),
                    "lost": sum(lost_counts.values()),
                    "rows": [row for row, count in lost_counts.items() if count],
                },
                "repetitions": [
                    row for row, limit in enumerate(max_repetitions) if count_repetitions(words[row]) > limit
                ],
                "best": self._select_examples(sentence_chrf[index]),
                "worst": self._select_examples(-sentence_chrf[index]),
                "training": output.facts.model_dump(include={"parameters", "steps", "seconds", "history"}),
            }

        return [analyze_model(index, output) for index, output in enumerate(self._outputs)]

    def _score_rows(self, model_index: int, rows: np.ndarray | slice) -> dict[str, float]:
        bleu, chrf = self._bleu.score_corpus(model_index, rows), self._chrf.score_corpus(model_index, rows)
        return {"bleu": bleu.score, "chrf": chrf.score, "length_ratio": bleu.ratio}

    def _select_examples(self, values: np.ndarray) -> list[int]:
        """Return the rows with the highest `values`, the longest first among equals, and each source once."""
        rows: dict[str, int] = {}
        for row in np.lexsort(([-len(reference) for reference in self._references], -values)).tolist():
            if len(rows) < _EXAMPLE_COUNT and self._pairs[row].source.strip() and self._references[row].strip():
                rows.setdefault(self._pairs[row].source, row)
        return list(rows.values())


def _compute_exact_match(translations: Iterable[str], references: Sequence[str]) -> float:
    """Return the fraction of translations that equal their reference, whatever the kind and amount of whitespace."""
    pairs = zip(translations, references, strict=True)
    return sum(translation.split() == reference.split() for translation, reference in pairs) / len(references)
