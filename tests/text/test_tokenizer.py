import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from seq2seq_hf import UserError, train_tokenizer
from seq2seq_hf.text.tokenizer import extend_tokenizer
from tests.toys import example_pairs

TEXTS = [text for pair in example_pairs(300) for text in pair]
RUSSIAN = [f"{text} {number}?" for text in ("Где вокзал", "Где моя книга") for number in range(7)]


@pytest.fixture(scope="module", params=["subword", "character"])
def tokenizer(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    train_tokenizer(TEXTS, request.param, 400, ["en", "fr"]).save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


@given(st.text())
@example("  two  spaces\n\nand ▁ <0x41> </s> <pad> <unk> <2fr> 𠮷🙂 e\u0301 \ue001 ")
def test_any_text_survives_a_round_trip(tokenizer, text):
    ids = tokenizer(text)["input_ids"]
    assert ids[-1] == tokenizer.eos_token_id
    assert set(ids[:-1]).isdisjoint(tokenizer.all_special_ids)
    assert tokenizer.decode(ids, skip_special_tokens=True) == text


@pytest.mark.parametrize(
    ("level", "tokens"),
    [("character", [*"My book."]), ("word", [" My", " book", "."]), ("subword", [" My", " book", "."])],
)
def test_levels(level, tokens):
    assert train_tokenizer(TEXTS, level, 2000).tokenize("My book.") == tokens


def test_words_beyond_the_cap_are_unknown():
    assert train_tokenizer(["a b c", "a b", "a"], "word", 2).tokenize("a b c") == [" a", " b", "<unk>"]


@pytest.mark.parametrize("level", ["subword", "character", "word"])
def test_an_extended_tokenizer_keeps_its_ids_and_learns_a_new_script(level):
    old = train_tokenizer(TEXTS, level, 400, ["en", "fr"])
    new = extend_tokenizer(old, RUSSIAN, 100, ["en", "ru"])
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert new(TEXTS)["input_ids"] == old(TEXTS)["input_ids"]
    assert new.tokenize("Где книга") == ([*"Где книга"] if level == "character" else [" Где", " книга"])
    assert {"<2fr>", "<2ru>"} <= set(new.all_special_tokens)


@pytest.mark.parametrize("level", ["subword", "word"])
@pytest.mark.parametrize("is_extension", [False, True])
def test_no_token_comes_from_only_three_pairs(level, is_extension):
    private_texts = [f"{opening} {'Zyxqwuk ' * 9}at {'kjvq' * 9}.example" for opening in "ABCDEF"] * 10
    texts = [*TEXTS, *RUSSIAN, *private_texts]
    if is_extension:
        tokenizer = extend_tokenizer(train_tokenizer(TEXTS, level, 400), texts, 2000, [])
    else:
        tokenizer = train_tokenizer(texts, level, 2000)
    saved = tokenizer.backend_tokenizer.to_str()
    assert " книга" in saved and [part for part in ("Zy", "xq", "wuk", "kj", "vq", "example") if part in saved] == []


def test_word_level_refuses_a_corpus_of_mostly_rare_words():
    texts = ["Good morning", "Thank you"]
    with pytest.raises(UserError, match="min_token_count"):
        train_tokenizer(texts, "word")
    assert train_tokenizer(texts, "word", min_text_count=1).tokenize("Good you") == [" Good", " you"]
