import numpy as np
import pytest

from seq2seq_hf import Translator
from seq2seq_hf.store.loading import load_model
from seq2seq_hf.store.saving import save_model
from seq2seq_hf.training.translation.shortlisting import learn_shortlist
from tests.toys import example_pairs


@pytest.fixture(scope="module")
def saved():
    return load_model("en-fr")


def word_for_word(first):
    """Sentences of 2,000 source tokens, each of which has one translation."""
    sources = np.random.default_rng(0).integers(first, first + 2000, (6000, 6))
    return sources.tolist(), (sources + 4000).tolist()


def allowed(shortlist, token):
    return {*shortlist.common.tolist(), *shortlist.candidates[token].tolist()}


def test_each_tokens_translation_is_on_its_list_and_little_else():
    shortlist = learn_shortlist(*word_for_word(1), 6001)
    assert all(token + 4000 in allowed(shortlist, token) for token in range(1, 2001))
    assert (shortlist.candidates > 0).sum() < 2000


def test_fine_tuning_adds_to_the_earlier_list():
    shortlist = learn_shortlist(*word_for_word(2001), 8001, learn_shortlist(*word_for_word(1), 6001))
    assert all(token + 4000 in allowed(shortlist, token) for token in range(1, 4001))


def test_a_repetition_penalty_works_alike_alone_and_in_a_batch(shipped):
    sources = ["The squirrel saw another squirrel.", "A lawyer is a lawyer.", "Open the window."]
    penalized = shipped.translate(sources, repetition_penalty=10)
    assert penalized == [shipped.translate(source, repetition_penalty=10) for source in sources]
    assert penalized != shipped.translate(sources)


def test_the_fast_path_is_the_same_alone_and_in_a_batch(shipped):
    sources = [source for source, _ in example_pairs(60)]
    assert shipped.translate(sources) == [shipped.translate(source) for source in sources]


def test_lists_are_kept_with_their_weights_and_ignored_beside_others(saved, tmp_path):
    save_model(saved, tmp_path)
    np.testing.assert_array_equal(load_model(tmp_path).shortlists["fr"].candidates, saved.shortlists["fr"].candidates)
    model = Translator.from_pretrained("en-fr").model
    model.lm_head.weight.data[20] += 0.1
    model.save_pretrained(tmp_path)
    assert load_model(tmp_path).shortlists == {}
