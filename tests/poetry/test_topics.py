import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf import UserError
from seq2seq_hf.poetry.tokens import MAX_KEYWORDS, MAX_TITLE
from seq2seq_hf.poetry.topics import infer_topic, parse_topic


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("plum blossom", "梅花"),
        ("Plum Blossoms!", "梅花"),
        ("farewell", "送别"),
        ("loneliness", "孤寂"),
        ("Write a poem about the autumn night", "秋夜"),
        ("missing my wife", "忆妻"),
        ("wolves", "狼"),
        ("growing old", "白发"),
        ("coffee", "咖啡"),
        ("月亮", "月"),
        ("关于春天的诗", "春"),
        ("我想念妈妈", "忆慈母"),
        ("送友人", "送友人"),
        ("長城懷古", "長城懷古"),
    ],
)
def test_a_topic_becomes_a_classical_title(text, title):
    assert parse_topic(text).title == title


def test_the_description_gives_meanings_other_senses_and_unused_words():
    description = str(parse_topic("Zzyzx's kite in the snow"))
    assert all(part in description for part in ("鸢 (kite) + 雪 (snow)", "风筝 (kite)", "Not used: zzyzx's"))


@pytest.mark.parametrize(
    ("text", "word"), [("a friend's birthday", "生日"), ("the sea at night", "海"), ("昭君", "昭君")]
)
def test_the_most_specific_subject_is_required(text, word):
    assert [term.word for term in parse_topic(text).required_terms] == [word]


def test_keywords_replace_the_topics_own():
    topic = parse_topic("plum blossom", "暗香，雪")
    assert (topic.title, [term.keywords for term in topic.terms]) == ("梅花", [("暗香",), ("雪",)])


def test_an_acrostic_gives_its_occasion_but_a_name_gives_no_topic():
    assert (infer_topic("妈生日快乐").title, infer_topic("李雪").terms) == ("生日", ())


@given(st.text(max_size=30) | st.text("的我山上春天梅花𠮷 moon'", max_size=20))
def test_any_text_gives_a_bounded_topic_or_a_user_error(text):
    try:
        topic = parse_topic(text)
    except UserError as error:
        assert "No word of the topic" in str(error)
    else:
        assert len(topic.title) <= MAX_TITLE and len(topic.terms) <= MAX_KEYWORDS
