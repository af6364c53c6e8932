import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.text.sentences import split_clauses, split_sentences


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Lee is late. ", "The shop is closed.  ", "Can we wait?"]),
        ("en", ["It costs 3.5 dollars. ", "See https://example.org/a?B=1.C now."]),
        ("en", ['He said "Go home. ', 'I am tired." and left.']),
        ("en", ["J. Doe of the U.S. Army came at 5 p.m. ", "We left. ", "No. 5 won."]),
        ("en", ['"Why?" he asked... ', "Nobody knew."]),
        ("en", ["i am late. ", "the shop is closed."]),
        ("en", ["<b>Stop.</b> ", "He won.[1] ", "She lost.[2]"]),
        ("en", ["‘I am late. ", "The shop is closed. ", "We can't wait,’ he said."]),
        ("en", ["I loved the '90s. ", "The shop is closed. ", "It is the boys' fault."]),
        ("fr", ["M. Dupont est là ! ", "« Ah bon ? » ", "« Je pars. » dit-il."]),
        ("de", ["Am 3. Oktober zog sie in den 4. Stock. ", "Es war 2019. ", "Dann z. B. Hunde."]),
        ("zh", ["你好。", "他说：“好。”", "对吗？！", "好"]),
        ("xx", ["One here. ", "Two there."]),
    ],
)
def test_sentences_end_where_a_reader_would_stop(language, sentences):
    assert split_sentences("".join(sentences), language) == sentences


@given(st.text(alphabet='aB1 .,!?"。中🙂', max_size=30))
def test_pieces_join_to_the_line(line):
    assert "".join(split_sentences(line, "en")) == line
    assert "".join(split_clauses(line, "en", lambda text: len(text) / 4)) == line


@pytest.mark.parametrize(
    ("limit", "clauses"),
    [
        (40, ["We went out, as we do; ", "it rained, so we came home"]),
        (20, ["no marks in here at all"]),
        (14, ["no marks in ", "here at all"]),
    ],
)
def test_a_long_sentence_is_split_at_the_strongest_mark(limit, clauses):
    assert list(split_clauses("".join(clauses), "en", lambda text: len(text) / limit)) == clauses
