import random

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest

from seq2seq_hf.metrics import sentence_statistics
from seq2seq_hf.metrics.sentence_statistics import SentenceStatistics
from tests.toys import example_pairs

REFERENCES = [target for _, target in example_pairs(120)]


def drop_words(probability, seed):
    rng = random.Random(seed)
    return [" ".join(word for word in text.split() if rng.random() > probability) for text in REFERENCES]


TRANSLATIONS = [drop_words(0.2, seed=1), drop_words(0.2, seed=2), drop_words(0.5, seed=3)]


@pytest.mark.parametrize("metric_class", [BLEU, CHRF])
def test_results_equal_those_of_public_sacrebleu_api(metric_class):
    statistics = SentenceStatistics(metric_class(), REFERENCES, TRANSLATIONS)
    expected_subset = metric_class().corpus_score(TRANSLATIONS[1][:30], [REFERENCES[:30]])
    assert statistics.score_corpus(1, np.arange(120) < 30).score == expected_subset.score

    signatures, scores = PairedTest(list(enumerate(TRANSLATIONS)), {"metric": metric_class()}, [REFERENCES], "bs")()
    signature, results = statistics.run_paired_bootstrap()
    assert signature == str(signatures[expected_subset.name])
    assert results == [(result.ci, result.p_value) for result in scores[expected_subset.name]]
    assert results[2].p_value < 0.01 < results[1].p_value


def test_sentence_scores_equal_sacrebleus():
    scores = SentenceStatistics(CHRF(), REFERENCES, TRANSLATIONS).score_sentences()
    pairs = zip(TRANSLATIONS[2], REFERENCES, strict=True)
    assert scores[2].tolist() == [CHRF().sentence_score(text, [reference]).score for text, reference in pairs]


def test_identical_models_do_not_differ_significantly():
    _, results = SentenceStatistics(BLEU(), REFERENCES, [TRANSLATIONS[0]] * 2).run_paired_bootstrap()
    assert [result.p_value for result in results] == [None, 1]


def test_tiny_test_set_gets_no_interval_or_p_value():
    statistics = SentenceStatistics(BLEU(), REFERENCES[:3], [texts[:3] for texts in TRANSLATIONS])
    assert statistics.run_paired_bootstrap() == (None, [(None, None)] * 3)


def test_resampling_groups_gives_similar_interval(monkeypatch):
    statistics = SentenceStatistics(CHRF(), REFERENCES, TRANSLATIONS[:1])
    _, (expected,) = statistics.run_paired_bootstrap()
    monkeypatch.setattr(sentence_statistics, "_MAX_BOOTSTRAP_UNITS", 50)
    _, (grouped,) = statistics.run_paired_bootstrap()
    assert grouped.margin != expected.margin
    assert grouped.margin == pytest.approx(expected.margin, rel=0.25)
