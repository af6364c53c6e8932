import numpy as np
import pytest
from lxml import html

from seq2seq_hf import Translator, UserError, train_tokenizer
from seq2seq_hf.translation.attention_plot import MAX_PLOT_COUNT
from tests.toys import SHAPES, random_model


def parse_plots(displayable):
    """Return the column labels, row labels and weights of each heat map."""
    return [
        (
            table.xpath(".//th[@scope='col']//text()"),
            table.xpath(".//th[@scope='row']//text()"),
            [
                [float(style.removeprefix("--weight:")) for style in row.xpath("td/@style")]
                for row in table.xpath("tbody/tr")
            ],
        )
        for table in html.fromstring(displayable._repr_html_()).xpath("//table")
    ]


def build_character_translator(shape):
    tokenizer = train_tokenizer(["ab cd"] * 10, "character")
    return Translator(random_model(vocab_size=len(tokenizer), **SHAPES[shape]), tokenizer)


def test_translation_displays_word_attention_of_each_sentence(shipped):
    translation = shipped.translate_detailed("I bought a red car. The train is late.")
    plots = parse_plots(translation)
    assert plots[0][0] == ["I", "bought", "a", "red", "car", ".", "</s>"]
    for (_, rows, weights), sentence in zip(plots, translation.sentences, strict=True):
        assert rows == [word.text for word in sentence.words]
        np.testing.assert_allclose(weights, sentence.attention, atol=0.0051)
    assert parse_plots(translation.sentences[1]) == plots[1:]


def test_token_plot_keeps_letters_of_character_model_apart():
    translation = build_character_translator("lstm-multihead").translate_detailed("ab cd")
    (sentence,) = translation.sentences
    ((columns, rows, weights),) = parse_plots(translation.plot_attention(by="token"))
    assert columns[-6:] == ["a", "b", "▁", "c", "d", "</s>"]
    assert rows[-1] == "</s>"
    assert sentence.token_attention.shape == (len(sentence.tokens), len(sentence.source_tokens))
    np.testing.assert_allclose(weights, sentence.token_attention, atol=0.0051)
    np.testing.assert_allclose(sentence.token_attention.sum(axis=1), 1)
    assert parse_plots(translation)[0][0] == ["ab", "cd", "</s>"]


def test_token_plot_names_markers(shipped):
    translation = shipped.translate_detailed("Please open https://example.org/a now.")
    ((columns, rows, _),) = parse_plots(translation.plot_attention(by="token"))
    assert "<span 1>" in "".join(columns) and "<span 1>" in "".join(rows)


def test_model_without_attention_displays_note():
    translation = build_character_translator("gru-none").translate_detailed("ab cd")
    assert translation.sentences[0].token_attention is None
    assert parse_plots(translation) == []
    assert "no attention" in translation._repr_html_()


@pytest.mark.parametrize("by", ["word", "token"])
def test_plot_escapes_markup(shipped, by):
    translation = shipped.translate_detailed('I like <img src=x onerror="f()"> and <script>f()</script> tea.')
    page = html.fromstring(translation.plot_attention(by)._repr_html_())
    assert page.xpath("//table") and not page.xpath("//img | //script | //*[@onerror]")
    assert translation.text in page.text_content()


def test_plot_count_is_limited(shipped):
    translation = shipped.translate_detailed("It is late. " * 12)
    assert len(parse_plots(translation)) == MAX_PLOT_COUNT
    assert "first 10 of 12" in translation._repr_html_()


def test_unknown_unit_is_refused(shipped):
    with pytest.raises(UserError, match="by is 'letter'"):
        shipped.translate_detailed("").plot_attention(by="letter")
