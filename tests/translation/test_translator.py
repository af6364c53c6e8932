import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2seq_hf import Translator, UserError, train, train_tokenizer
from seq2seq_hf.translation.alignment import compute_token_starts, group_tokens
from seq2seq_hf.translation.loops import get_forbidden_ngram_size, remove_repeated_ngrams
from tests.toys import random_model

SENTENCE = "My sister wants to swim today."


@pytest.fixture(scope="module")
def toy(toy_folder):
    return Translator.from_pretrained(toy_folder)


@pytest.fixture(scope="module", params=["multihead", "none"])
def untrained(request):
    tokenizer = train_tokenizer(["some words to learn from"] * 2, vocab_size=40)
    return Translator(
        random_model(vocab_size=len(tokenizer), attention=request.param, start_from_encoder=True), tokenizer
    )


def test_a_string_gives_a_string_and_anything_else_a_list(toy):
    french = "Ma sœur veut nager aujourd'hui."
    assert toy.translate(SENTENCE) == french
    assert toy.translate(iter([french, ""]), to="en", num_beams=1) == [SENTENCE, ""]
    assert toy.translate([]) == []


@given(
    st.lists(
        st.sampled_from(["some", "to", "4007", "a@b.org", "🙂", "X9", "www.a.org/b", "12"]), min_size=1, max_size=12
    )
)
@settings(max_examples=25)
def test_spans_arrive_once_each_even_through_an_untrained_model(untrained, parts):
    output = untrained.translate(" words ".join(parts), num_beams=1)
    for span in set(parts) - {"some", "to"}:
        assert output.count(span) == parts.count(span)


@given(st.text(max_size=30))
@settings(max_examples=60)
def test_any_text_keeps_its_lines_and_is_never_emptied(toy, text):
    result = toy.translate_detailed(text, num_beams=2)
    assert result.text == toy.translate(text, num_beams=2)
    for sentence in result.sentences:
        assert "".join("".join(word.text for word in sentence.words).split()) == "".join(sentence.text.split())
    assert [bool(line.strip()) for line in result.text.splitlines()] == [
        bool(line.strip()) for line in text.splitlines()
    ]


def test_an_untrained_model_adds_no_lines(untrained):
    outputs = [untrained.translate("some words", temperature=10, seed=seed) for seed in range(20)]
    assert all(len(output.splitlines()) == 1 for output in outputs)


def test_details(toy):
    (sentence,) = toy.translate_detailed(SENTENCE).sentences
    texts, scores = zip(*sentence.alternatives, strict=True)
    assert texts[0] == sentence.text
    assert len(set(texts)) == len(texts) > 1
    assert list(scores) == sorted(scores, reverse=True)
    assert [word.text for word in sentence.words] == ["Ma", "sœur", "veut", "nager", "aujourd'hui", "."]
    assert all(0.3 < word.confidence <= 1 for word in sentence.words)
    assert sentence.source_words == [*SENTENCE[:-1].split(), ".", "</s>"]
    assert sentence.attention.shape == (6, 8)
    np.testing.assert_allclose(sentence.attention.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("model_text", "tokens", "text", "expected"),
    [
        ("Die Straße.", [" Die", " Stra", "ße", "."], "DIE STRASSE.", {"DIE": 1, "STRASSE": 2, ".": 1}),
        ("Voir \ue001.", [" Voir", " ", "\ue001", "."], "Voir a.org/b.", {"Voir": 1, "a.org/b": 2, ".": 1}),
        ("\ue001 par jour", [" ", "\ue001", " par", " jour"], "5 mg par jour", {"5 mg": 2, "par": 1, "jour": 1}),
        ("我们叫。", [" 我们", "<0xE5>", "<0x8F>", "<0xAB>", "。"], "我们叫。", {"我们": 1, "叫": 3, "。": 1}),
        ("(oui", [" (", "oui"], "(oui)", {"(": 1, "oui": 1, ")": 0}),
    ],
)
def test_tokens_are_grouped_by_the_words_of_the_final_text(model_text, tokens, text, expected):
    groups = group_tokens(model_text, compute_token_starts(tokens, model_text), text)
    assert {text[slice(*span)]: len(token_range) for span, token_range in groups} == expected


def test_the_attention_is_that_of_the_chosen_words(shipped):
    (sentence,) = shipped.translate_detailed("I bought a red car.").sentences
    looked_at = sentence.attention[:, :-2].argmax(axis=1)
    pairs = {word.text: sentence.source_words[column] for word, column in zip(sentence.words, looked_at, strict=True)}
    assert (pairs["voiture"], pairs["rouge"]) == ("car", "red")


def test_a_seed_repeats_its_result_while_other_threads_sample(toy):
    def sample(seed):
        torch.rand(3)
        return toy.translate(SENTENCE, temperature=3, seed=seed)

    alone = [sample(seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(sample, [*range(8)] * 3)) == alone * 3
    assert len(set(alone)) > 4
    assert toy.translate(["Hello.", SENTENCE], temperature=3, seed=5)[1] == alone[5]
    unseeded = toy.translate_detailed(SENTENCE, temperature=3)
    assert sample(unseeded.seed) == unseeded.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_beams": 0}, "num_beams is 0"),
        ({"num_beams": 10**6}, "num_beams"),
        ({"length_penalty": float("nan")}, "length_penalty"),
        ({"temperature": 0}, "temperature is 0"),
        ({"top_k": -1}, "top_k is -1"),
        ({"top_p": 1.5}, "top_p is 1.5"),
        ({"repetition_penalty": 0}, "repetition_penalty is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"num_beams": 3, "temperature": 1}, "exclude each other"),
        ({"num_beam": 3}, "Did you mean 'num_beams'"),
        ({"to": "de"}, "en to fr and fr to en"),
    ],
)
def test_bad_options_are_named(toy, options, message):
    with pytest.raises(UserError, match=message):
        toy.translate(SENTENCE, **options)


@pytest.mark.parametrize(("text", "message"), [(None, "NoneType"), (["a", 3], "int"), ("a\ud800", "not valid Unicode")])
def test_bad_input_is_named(toy, text, message):
    with pytest.raises(UserError, match=message):
        toy.translate(text)


def test_a_stream_reads_only_a_little_ahead(toy):
    assert next(toy.translate_stream(itertools.repeat(SENTENCE))) == toy.translate(SENTENCE)


@pytest.mark.parametrize(
    ("source", "output", "loops"),
    [
        ("Window", "Fenêtre fenêtre", True),
        ("Window", "窗户窗户", True),
        ("Mother", "妈妈", False),
        ("It is very big.", "C'est très très très grand.", True),
        ("He left the town.", "Il a quitté la ville de la ville de la ville.", True),
        ("No, no, no!", "Non, non, non !", False),
        ("We wash.", "Nous nous lavons.", False),
        ("I don't know why and I don't know how.", "Je ne sais pas pourquoi et je ne sais pas comment.", False),
    ],
)
def test_loops_are_told_from_true_repeats(source, output, loops):
    assert bool(get_forbidden_ngram_size(source, output)) == loops


def test_an_echo_that_survives_a_second_search_is_said_once():
    assert remove_repeated_ngrams("The dream of gas.", "Le rêve, le rêve de gaz de gaz de gaz.") == "Le rêve de gaz."
    assert remove_repeated_ngrams("Come on, come on!", "Allez viens, allez viens !") == "Allez viens, allez viens !"


def test_a_word_model_copies_unknown_words_by_attention(tmp_path):
    rare = ["".join(letters) for letters in itertools.product("bcdfg", "aeiou", "klmn")]
    pairs = [
        (f"i {verb} {word}.", f"j'ai {done} {word}.")
        for word in rare
        for verb, done in [("met", "rencontré"), ("saw", "vu")]
    ]
    settings = {
        "level": "word",
        "vocab_size": 10,
        "steps": 60,
        "dev_size": 0,
        "model": {"hidden_size": 32, "attention": "additive"},
    }
    folder = train(data=pairs, source="en", target="fr", out=tmp_path / "words", learning_rate=0.01, **settings).folder
    translator = Translator.from_pretrained(folder)
    assert translator.translate("i met quillfeather.") == "j'ai rencontré quillfeather."
    assert translator.translate_detailed("i saw zoë.").sentences[0].source_words == ["i", "saw", "zoë", ".", "</s>"]


def test_chinese_sentences_are_split_and_joined_without_spaces(tmp_path):
    pairs = [("I like tea.", "我喜欢茶。"), ("This is my book.", "这是我的书。"), ("Who is he?", "他是谁？")]
    settings = {"both_directions": True, "steps": 80, "model": {"hidden_size": 32, "dropout": 0}, "learning_rate": 0.01}
    translator = Translator.from_pretrained(
        train(data=pairs, source="en", target="zh", out=tmp_path / "zh", **settings).folder
    )
    assert translator.translate("I like tea. Who is he?") == "我喜欢茶。他是谁？"
    assert translator.translate("這是我的書。他是谁?", to="en") == "This is my book. Who is he?"
    assert translator.translate("“这是我的书。”他是谁？", to="en") == '"This is my book." Who is he?'


def test_a_corpus_of_numbers_is_learned_and_not_copied(tmp_path):
    pairs = [(" ".join(digits), " ".join(digits[::-1])) for digits in itertools.product("1234", repeat=4)]
    settings = {"steps": 150, "dev_size": 0, "model": {"hidden_size": 32, "dropout": 0}, "learning_rate": 0.01}
    folder = train(data=pairs, source="forth", target="back", out=tmp_path / "reverse", **settings).folder
    assert Translator.from_pretrained(folder).translate(["1 2 3 4", "2 2 2 4"]) == ["4 3 2 1", "4 2 2 2"]


class TestFiles:
    def test_one_line_out_for_each_line_in(self, toy, tmp_path):
        source, target = tmp_path / "in.txt", tmp_path / "out.txt"
        source.write_bytes(f"\ufeff{SENTENCE}\r\n\r\n  {SENTENCE}\u2028{SENTENCE}".encode())
        toy.translate_file(source, target)
        french = toy.translate(SENTENCE)
        assert target.read_bytes().decode() == f"{french}\r\n\r\n  {french}\u2028{french}"

    def test_a_failure_leaves_the_old_output_and_nothing_else(self, toy, tmp_path):
        source, target = tmp_path / "in.txt", tmp_path / "out.txt"
        source.write_bytes(f"{SENTENCE}\n".encode() * 5000 + b"caf\xe9\n")
        target.write_text("old")
        with pytest.raises(UserError, match=r"line 5001.*--encoding"):
            toy.translate_file(source, target)
        assert target.read_text() == "old"
        assert sorted(tmp_path.iterdir()) == [source, target]

    def test_the_input_is_never_replaced(self, toy, tmp_path):
        source, link = tmp_path / "in.txt", tmp_path / "link.txt"
        source.write_text(SENTENCE)
        link.symlink_to(source)
        for target in (source, link):
            with pytest.raises(UserError, match="is the input too"):
                toy.translate_file(source, target)
        assert source.read_text() == SENTENCE
