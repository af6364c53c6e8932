"""What people paste, through the shipped model."""

import re

import pytest

from seq2seq_hf import Translator
from tests.toys import example_pairs

LONG = (
    "When we came home from the long walk in the hills, my mother was cooking dinner, my father was reading a book, "
    "my little sister was playing with the dog in the garden, my brother was writing a letter to his teacher, "
    "the children next door were singing an old song, and the cat was sleeping under the table near the window."
)


def words(text):
    return re.findall(r"\w+", text.casefold())


def test_every_sentence_of_a_paragraph_is_translated(shipped):
    sentences = ["Dr. Lee is late.", "The shop is closed.", "Can we wait?"]
    result = shipped.translate_detailed(" ".join(sentences))
    assert [sentence.source for sentence in result.sentences] == sentences
    assert result.text == " ".join(shipped.translate(sentences))


def test_lines_and_indentation_survive(shipped):
    night, thanks = shipped.translate(["Good night.", "Thank you."])
    assert shipped.translate("Good night.\n\n   \nThank you.") == f"{night}\n\n   \n{thanks}"
    assert shipped.translate("\t- Good night. \r\n  2. Thank you.\n") == f"\t- {night} \r\n  2. {thanks}\n"
    assert shipped.translate('"Good night. Thank you."') == f'"{night} {thanks}"'


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize(("word", "meaning"), [("Window", "fenêtre"), ("slowly", "lentement"), ("dog", "chien")])
def test_a_lone_word_gives_a_lone_word(shipped, word, meaning, beams):
    assert words(shipped.translate(word, num_beams=beams)) == [meaning]


def test_true_repeats_survive(shipped):
    assert words(shipped.translate("No, no, no!")) == ["non"] * 3


@pytest.mark.parametrize(
    "text", ["THE TRAIN IS LATE", "the train is late", "The Train Is Late", "The Train Is Late.", "The train is late"]
)
def test_untidy_text_means_the_same(shipped, text):
    assert words(shipped.translate(text)) == words(shipped.translate("The train is late."))


def test_capitals_stay_capitals_and_a_menu_keeps_its_lines(shipped):
    lines = shipped.translate("HOME\nNEWS\nHELP").split("\n")
    assert lines == [line.upper() for line in shipped.translate(["Home", "News", "Help"])]


@pytest.mark.parametrize("text", ["", "  ", "🙂", "7.", "★★★", "https://example.org", "你好", "...", "</s>"])
def test_what_has_no_words_comes_back(shipped, text):
    assert shipped.translate(text) == text


@pytest.mark.parametrize(
    "form",
    [
        "<p>{}</p>",
        "**{}**",
        "- [x] {}",
        "{} :)",
        "## {}",
        "•{}",
        "(a) {}",
        "II. {}",
        "{}[1]",
    ],
)
def test_markup_around_a_sentence_stays(shipped, form):
    assert shipped.translate(form.format("Open the door.")) == form.format(shipped.translate("Open the door."))


def test_symbols_stay_in_their_place(shipped):
    assert shipped.translate("★★★ I love it 🙂") == f"★★★ {shipped.translate('I love it')} 🙂"


def test_numbers_keep_their_digits_and_take_the_targets_separators(shipped):
    french = shipped.translate("Room 4007 costs 1,188.50 euros.")
    assert re.fullmatch(r"\D*4007\D*coûte 1\u202f188,50 euros\D*", french)
    assert "1,188.50 euros" in shipped.translate("Ça coûte 1 188,50 euros.", to="en")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Ask Zoë Łukasik at https://example.org/red-house.", ["Zoë Łukasik", "https://example.org/red-house"]),
        ("I met Quillfeather.", ["rencontré Quillfeather."]),
        ("I met Jean-Quill.", ["Jean-Quill"]),
        ("Send the code XK-42B to ann@example.org today.", ["XK-42B", "ann@example.org", "aujourd'hui"]),
        ("I wrote </s> in the book.", ["</s>", "livre"]),
        ("The word καλημέρα is Greek.", ["καλημέρα"]),
        ("I saw 11, 22, 33, 44, 55, 66, 77, 88, 99 and 100 birds.", [*map(str, range(11, 100, 11)), "100"]),
    ],
)
def test_what_cannot_be_translated_arrives_once(shipped, text, kept):
    french = shipped.translate(text)
    assert [french.count(part) for part in kept] == [1] * len(kept)


def test_negation_is_kept(shipped):
    agree, *disagree = shipped.translate(["I agree.", "I disagree.", "I do not agree."])
    assert agree not in disagree


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f", ""])
def test_guillemets_become_the_targets_quotes(shipped, space):
    plain = shipped.translate("Je pars. Il pleut.", to="en")
    assert shipped.translate(f"«{space}Je pars. Il pleut.{space}»", to="en") == f'"{plain}"'


def test_the_spaces_inside_guillemets_do_not_reach_other_quotes(shipped):
    assert shipped.translate("Il a dit : « Je suis fatigué. »", to="en").endswith(' tired."')


def test_curly_quotes_change_nothing(shipped):
    assert shipped.translate("Don’t go, Tom!") == shipped.translate("Don't go, Tom!")
    assert shipped.translate("He said “yes” to me.") == shipped.translate('He said "yes" to me.')


@pytest.mark.parametrize(
    ("typed", "tidy", "to"),
    [
        ("I don`t know.", "I don't know.", "fr"),
        ("\u202aThe shop is closed.\u202c", "The shop is closed.", "fr"),
        ("Le coeur de ma soeur.", "Le cœur de ma sœur.", "en"),
    ],
)
def test_a_keyboards_makeshifts_change_nothing(shipped, typed, tidy, to):
    assert shipped.translate(typed, to) == shipped.translate(tidy, to)


def test_detailed_words_are_those_of_the_text(shipped):
    (sentence,) = shipped.translate_detailed("I live in İzmir and it is big.").sentences
    assert "".join(word.text for word in sentence.words) == sentence.text.replace(" ", "")


def test_chinese_keeps_values_and_latin_words():
    chinese = Translator.from_pretrained("en-zh")
    assert "5 million" in chinese.translate("这个城市有500万人。", to="en")
    assert "20亿" in chinese.translate("It costs 2 billion dollars.")
    assert "python" in chinese.translate("我用python写信。", to="en")


def test_a_long_sentence_is_split_at_clauses_and_translated_to_its_end(shipped):
    result = shipped.translate_detailed(LONG)
    assert len(result.sentences) > 1
    assert ", ".join(sentence.source for sentence in result.sentences) == LONG
    assert {"mère", "père", "chien", "lettre", "chat", "fenêtre"} <= set(words(result.text))
    assert result.text.count(".") == 1


@pytest.mark.parametrize("beams", [1, 5])
def test_a_sentence_is_the_same_alone_and_in_a_batch(exact, beams):
    texts = ["Hi.", "7.", LONG.replace(",", ""), "Where is my coat?"]
    assert exact.translate(texts, num_beams=beams) == [exact.translate(text, num_beams=beams) for text in texts]


def test_plain_generate_gives_the_same_translation_in_both_directions(exact):
    model, tokenizer = exact.model, exact.tokenizer
    for text, to in [("Where is my coat?", "fr"), ("Je cherche la gare.", "en")]:
        start = tokenizer.convert_tokens_to_ids(f"<2{to}>")
        ids = model.generate(**tokenizer([text], return_tensors="pt"), decoder_start_token_id=start)
        assert tokenizer.batch_decode(ids, skip_special_tokens=True) == [exact.translate(text, to)]


def test_the_fast_path_agrees_with_fp32(shipped, exact):
    sources = [source for source, _ in example_pairs(200)]
    assert sum(map(str.__eq__, shipped.translate(sources), exact.translate(sources))) >= 190


def test_the_shipped_model_loads_as_fp32():
    assert str(Translator.from_pretrained("en-fr", fast=False).model.dtype) == "torch.float32"
