import random

from seq2seq_hf.text.spans import MARKERS
from seq2seq_hf.training.recipe import Augmentation
from seq2seq_hf.training.translation.augmentation import Augmenter, misspell
from seq2seq_hf.training.translation.dictionary_induction import match_words
from tests.text.factories import create_rules
from tests.toys import example_pairs

NO_AUGMENTATION = dict.fromkeys(Augmentation.model_fields, 0)


def test_shared_names_and_numbers_get_the_same_marker_on_both_sides():
    augment = Augmenter(
        Augmentation(**NO_AUGMENTATION | {"mark_spans": 1}), create_rules("en", "fr", words="in Paris paid"), []
    )
    for seed in range(10):
        source, target = augment(
            "Zoë paid 1,200 in Paris in 1999.", "À Paris, 1 200 payés par Zoë.", random.Random(seed)
        )
        name, number = (character for character in source if character in MARKERS)
        assert source == f"{name} paid \ue0001,200{number} in Paris in 1999."
        assert target == f"À Paris, {number} payés par {name}."


def test_a_misspelling_changes_one_word_a_little():
    text = "The kitchen window is open."
    for seed in range(50):
        changed = misspell(text, random.Random(seed))
        assert sum(map(str.__ne__, text.split(), changed.split())) <= 1
        assert abs(len(changed) - len(text)) <= 1
    assert len({misspell(text, random.Random(seed)) for seed in range(50)}) > 25


def test_induced_dictionary_pairs_words_with_their_translations():
    sources, targets = zip(*([text[:-1].lower().split() for text in pair] for pair in example_pairs(1500)), strict=True)
    assert {("sister", "sœur"), ("today", "aujourd'hui"), ("book", "livre")} <= set(match_words(sources, targets))
