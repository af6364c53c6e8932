import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from seq2seq_hf.metrics.analysis import (
    bucket_by_length,
    count_numbers,
    count_repetitions,
    measure_word_accuracy,
    split_words,
)
from seq2seq_hf.metrics.near_copies import find_repeated_sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("L’été, c'est FINI !", ["l", "été", "c", "est", "fini"]),
        ("我有３个iPhone。", ["我", "有", "3", "个", "iphone"]),
        ("मैं ठीक हूँ।", ["मैं", "ठीक", "हूँ"]),
    ],
)
def test_split_words(text, expected):
    assert split_words(text) == expected


@given(st.lists(st.integers(0, 60), min_size=1))
def test_length_buckets_partition_rows(lengths):
    labels, masks = zip(*bucket_by_length(np.array(lengths)), strict=True)
    assert (np.sum(masks, axis=0) == 1).all()
    for label, mask in zip(labels, masks, strict=True):
        bounds = label.split("–")
        assert (int(bounds[0]), int(bounds[-1])) == (np.array(lengths)[mask].min(), np.array(lengths)[mask].max())


def test_word_accuracy_separates_rare_from_frequent_words():
    accuracy = measure_word_accuracy([["the", "cat"], ["the", "dog"]], [["the", "the", "cat"], ["the", "cow"]])
    assert accuracy["by_frequency"] == [
        {"bucket": "1", "words": 2, "f1": pytest.approx(200 / 3)},
        {"bucket": "2–4", "words": 2, "f1": 80},
    ]
    assert accuracy["missed_words"] == [{"word": "dog", "missed": 1, "expected": 1}]


@pytest.mark.parametrize("text", ["1,188.50", "1 188,50", "1\u202f188,50", "1.188,50", "1188.50", "１１８８.５０元"])
def test_numbers_are_equal_in_any_format(text):
    assert count_numbers(f"Room 7, {text}.") == {"7": 1, "1188.50": 1}


def test_decimal_differs_from_integer():
    assert not count_numbers("1.5") & count_numbers("15")


@pytest.mark.parametrize(
    ("text", "expected"), [("the the cat", 1), ("I want to go, I want to", 1), ("the cat and the dog", 0), ("妈妈", 0)]
)
def test_count_repetitions(text, expected):
    assert count_repetitions(split_words(text)) == expected


def test_near_copies_ignore_case_punctuation_and_one_word_in_five():
    texts = ["He wants a big book.", "Hello!", "he wants a big bike", "HELLO", "He wants a pen.", "", "…"]
    assert find_repeated_sentences(map(split_words, texts)) == {2: 0, 3: 1}


@given(st.lists(st.lists(st.sampled_from(["aa", "bb", "cc"]), min_size=3, max_size=11), max_size=25))
def test_index_finds_the_same_rows_as_exhaustive_search(sentences):
    expected_rows = {
        row
        for row, words in enumerate(sentences)
        if any(5 * Levenshtein.distance(words, other) <= max(len(words), len(other)) for other in sentences[:row])
    }
    assert find_repeated_sentences(sentences).keys() == expected_rows
