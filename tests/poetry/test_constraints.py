"""With an untrained model, which gives the constraints no help."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.prosody_judge import broken_rules
from seq2seq_hf import Poet, RnnForCausalLM, RnnLMConfig, UserError, check_poem
from seq2seq_hf.poetry.constraints import RegulatedFormLogitsProcessor
from seq2seq_hf.poetry.forms import FORMS
from seq2seq_hf.poetry.line_filter import LineFilter, hash_corpus
from seq2seq_hf.poetry.pingshui import get_rhyme_groups, load_rhyme_table
from seq2seq_hf.poetry.template import PoemTemplate
from seq2seq_hf.poetry.tokens import PoemTokens, train_poem_tokenizer
from seq2seq_hf.text.chinese import to_traditional

NAMED = "春秋山高水長遠江上雲云悠白日依盡黃河入海流欲窮千里目更一層樓床前明月光疑是地霜"
NAMED += "舉頭望天看李風乾坤正氣吹古臺台凋零落紅岫遠萬城裏東"


def read_back(line):
    return "".join(map(to_traditional, line))


def untrained(characters, **settings):
    torch.manual_seed(0)
    tokenizer = train_poem_tokenizer([characters], 5000)
    line_breaks = PoemTokens(tokenizer).line_breaks
    config = RnnLMConfig(vocab_size=len(tokenizer), hidden_size=8, line_break_ids=line_breaks, **settings)
    return Poet(RnnForCausalLM(config), tokenizer)


@pytest.fixture(scope="module")
def poet():
    return untrained(NAMED + "".join(characters[:12] for _, _, characters in load_rhyme_table()))


@pytest.mark.parametrize("script", ["simplified", "traditional"])
@pytest.mark.parametrize("form", FORMS)
def test_every_poem_keeps_every_rule_at_the_highest_temperature(poet, form, script):
    poems = poet.compose_many(50, form=form, start="秋", script=script, temperature=10, top_k=0, seed=1)
    for poem in poems:
        assert list(map(len, poem.lines)) == [FORMS[form].width] * FORMS[form].lines
        assert poem.lines[0][0] == "秋" and not poem.faults and not poem.check.unknown
        assert not check_poem(str(poem)).faults
        assert not broken_rules(poem.lines if script == "traditional" else list(map(read_back, poem.lines)))
    assert {1 in poem.check.rhyming_lines for poem in poems} == {True, False}
    assert {poem.check.tones[0][1] for poem in poems} >= {"level", "oblique"}


@pytest.mark.parametrize("group", get_rhyme_groups())
def test_any_rhyme_group_can_be_chosen(poet, group):
    poem = poet.compose("wulv", rhyme=group, script="traditional", seed=1)
    assert not broken_rules(poem.lines, group)


@settings(max_examples=30)
@given(st.sampled_from(list(FORMS.values())), st.data())
def test_whatever_is_fixed_is_kept_and_the_poet_adds_no_fault(poet, form, data):
    line = st.text("______春山水長月天看江流樓", min_size=form.width, max_size=form.width)
    keep = data.draw(st.dictionaries(st.integers(1, form.lines), line, max_size=3))
    poems = poet.compose_many(3, form=form.name, keep=keep, script="traditional", seed=1)
    blanked = [keep.get(number, "_" * form.width).replace("_", "𠮷") for number in range(1, form.lines + 1)]
    unavoidable = check_poem("，".join(blanked)).faults
    for poem in poems:
        for given_line, written in zip(blanked, poem.lines, strict=True):
            assert all(old in ("𠮷", new) for old, new in zip(given_line, written, strict=True))
        assert len(poem.faults) <= len(unavoidable)


def test_a_rule_that_the_users_lines_break_is_named(poet):
    poem = poet.compose(start="床前明月光，疑是地上霜", seed=1)
    assert poem.lines[:2] == ["床前明月光", "疑是地上霜"] and poem.check.rhyme == "七阳"
    assert {(fault.rule, fault.line) for fault in poem.faults} == {("alternation", 2)}


def test_an_acrostic_heads_its_lines(poet):
    for typed, form in (("山高水长", "qijue"), ("山高，水长？", "wujue"), ("山高水长远", "free")):
        heads = "".join(line[0] for line in poet.compose(form, acrostic=typed, seed=1).lines)
        assert heads == typed.replace("，", "").replace("？", "")
    poem = poet.compose(acrostic="李白______", seed=1)
    assert (poem.form, poem.lines[0][0], poem.lines[1][0]) == ("qilv", "李", "白")


@pytest.mark.parametrize(
    ("typed", "script", "heads"), [("乾坤正气", None, "乾坤正气"), ("万里长城", "traditional", "萬里長城")]
)
def test_an_acrostic_is_converted_as_a_phrase(poet, typed, script, heads):
    assert "".join(line[0] for line in poet.compose(acrostic=typed, script=script).lines) == heads


@pytest.mark.parametrize(("start", "rhyme"), [("春风吹上古楼台", "十灰"), ("春山一望水凋零", "九青")])
def test_a_given_line_rhymes_by_its_usual_reading(poet, start, rhyme):
    assert {poem.check.rhyme for poem in poet.compose_many(30, start=start, seed=1)} == {rhyme}


def test_a_fault_that_cannot_be_avoided_falls_on_the_users_character(poet):
    for options, fault in (
        ({"start": "红楼依远岫，落日春风"}, ("three level", "春")),
        ({"form": "wulv", "keep": {1: "白日依山尽", 5: "欲穷千里目"}}, ("adhesion", "穷")),
    ):
        poems = poet.compose_many(30, seed=1, **options)
        assert {(one.rule, one.character) for poem in poems for one in poem.faults} == {fault}


@pytest.mark.parametrize("name", ["妈妈", "李鑫雯", "爸爸生日快乐", "王𠮷", "祝姐姐和小鑫新婚快乐"])
def test_any_name_heads_an_acrostic(poet, name):
    poem = poet.compose(acrostic=name, seed=1)
    assert "".join(line[0] for line in poem.lines).startswith(name)
    assert not poem.faults and len(poem.lines) >= 4 and "〇" not in str(poem)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"start": "衣上雨初干"}, "衣上雨初乾"),
        ({"start": "远寺一声钟"}, "遠寺一聲鐘"),
        ({"start": "黄叶秋凉"}, "黃葉秋涼"),
        ({"start": "白发", "keep": {1: "白髮三千丈"}}, "白髮三千丈"),
        ({"acrostic": "余光中"}, "余光中"),
        ({"acrostic": "祝范伟好"}, "祝范偉好"),
        ({"acrostic": "年年有余"}, "年年有餘"),
    ],
)
def test_traditional_forms_follow_the_reading(poet, options, expected):
    poem = poet.compose(script="traditional", seed=1, **options)
    assert ("".join(line[0] for line in poem.lines) if "acrostic" in options else poem.lines[0]).startswith(expected)


def test_variant_tokens_are_written_in_their_standard_form():
    poet = untrained("黄凉爲疎")
    assert set("".join(poet.compose("free", script="traditional", seed=1).lines)) == set("黃涼為疏")


@pytest.mark.parametrize("form", ["wujue", "qilv", "free"])
@pytest.mark.parametrize(("topic", "keyword"), [("moon", "月"), ("白云", "云"), ("咖啡", "咖啡")])
def test_every_poem_contains_its_topic_without_opening_with_it(poet, form, topic, keyword):
    for poem in poet.compose_many(4, form=form, topic=topic, seed=1):
        assert keyword in str(poem) and not str(poem).startswith(keyword) and not poem.faults


def test_a_word_that_the_table_lacks_is_positioned_by_its_mandarin_tones(poet):
    for poem in poet.compose_many(8, topic="咖啡", seed=1):
        assert not check_poem(str(poem).replace("咖啡", "松杉")).faults


def test_the_users_keywords_all_appear(poet):
    for poem in poet.compose_many(4, topic="秋", keywords="明月 故乡", seed=1):
        assert "明月" in str(poem) and "故乡" in str(poem) and poem.title == "秋" and not poem.faults


@pytest.mark.parametrize("form", ["wujue", "free"])
def test_no_training_line_is_written(form):
    poet = untrained("東同紅風空中白日月雪竹", line_filter_bytes=10_000)
    options = {"form": form, "seed": 1, "repetition_penalty": 1}
    training_poems = poet.compose_many(10, **options)
    LineFilter(poet.model.line_filter.numpy()).add(hash_corpus(map(str, training_poems)))
    # A free line ends at the maximum width whatever it contains.
    training_lines = {line for poem in training_poems for line in poem.lines if len(line) < 12}
    assert training_lines.isdisjoint(line for poem in poet.compose_many(10, **options) for line in poem.lines)


def test_free_verse_is_a_whole_poem(poet):
    for poem in poet.compose_many(20, form="free", start="江上，春风", temperature=10, seed=1):
        assert poem.lines[0] == "江上" and poem.lines[1].startswith("春风")
        assert 4 <= len(poem.lines) <= 24 and max(map(len, poem.lines)) <= 12 and str(poem)[-1] in "。？！"


@pytest.mark.parametrize(
    ("options", "opening"),
    [
        ({"start": "江上,"}, "江上"),
        ({"start": "\ufeff 云"}, "云"),
        ({"start": "雲"}, "雲"),
        ({"start": "云", "script": "traditional"}, "雲"),
        ({"start": "雲", "script": "simplified"}, "云"),
        ({"start": "乾"}, "乾"),
        ({"start": "东風"}, "东风"),
        ({"start": "江上，", "form": "free"}, "江上"),
        ({"start": "悠悠"}, "悠悠"),
        ({"start": "白日依山尽黄河", "form": "wujue"}, "白日依山尽，黄河"),
    ],
)
def test_an_opening_is_normalized(poet, options, opening):
    assert str(poet.compose(**options)).startswith(opening)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "moon"}, "'moon', which is not Chinese"),
        ({"start": "春\ufffd"}, "encoding"),
        ({"topic": "123"}, "No word of the topic '123'"),
        ({"keywords": "春 夏 秋 冬"}, "at most 3 keywords"),
        ({"keywords": "雪", "start": "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"}, "no room for the keyword 雪"),
        ({"acrostic": "山高水长远", "form": "qijue"}, "山高水长远 has 5 characters, and qijue"),
        ({"start": "江上，明月"}, "江上 has 2 characters"),
        ({"start": "床前明月光，", "form": "qijue"}, "has 5 characters"),
        ({"start": "“床前明月光，”", "form": "qijue"}, "has 5 characters"),
        ({"start": "白日依山尽，黄河入海流", "acrostic": "山高水长"}, "both 白日依山尽 and 山"),
        ({"start": "春" * 21, "form": "wujue"}, "has 21 characters, .* room for 20. Shorten it by 1"),
        ({"start": "春" * 57}, "room for 56"),
        ({"start": "春", "acrostic": "山高水长"}, "both 春 and 山"),
        ({"keep": {9: "白日依山尽"}, "form": "wulv"}, "no line 9"),
        ({"form": "sonnet"}, "form is 'sonnet'"),
        ({"form": "free", "rhyme": "东"}, "Free form leaves rhyme"),
        ({"temperature": 0}, "temperature is 0"),
        ({"count": 10**6}, "count is"),
        ({"acrostik": "山"}, "Did you mean 'acrostic'"),
    ],
)
def test_a_request_that_cannot_be_met_is_named(poet, options, message):
    with pytest.raises(UserError, match=message):
        poet.compose(**options)


def test_a_model_with_too_few_rhymes_says_so_instead_of_ending_dead():
    poet = untrained("東同紅白日月")
    assert not poet.compose("wujue").faults
    with pytest.raises(UserError, match="too few characters"):
        poet.compose("wulv")


def test_a_seed_repeats_its_poems_and_candidates_are_ranked(poet):
    poems = poet.compose_many(5)
    assert poet.compose_many(5, seed=poems[0].seed) == poems
    assert [poem.score for poem in poems] == sorted((poem.score for poem in poems), reverse=True)
    assert len(set(map(str, poems))) == 5


def test_the_processor_also_works_in_generate(poet):
    verse = RegulatedFormLogitsProcessor(poet._alphabet, PoemTemplate(FORMS["wujue"], ["_" * 5] * 4), 1)
    ids = poet.model.generate(torch.tensor([[poet.tokenizer.bos_token_id]]), logits_processor=[verse], num_beams=3)
    check = check_poem(poet.tokenizer.decode(ids[0], skip_special_tokens=True))
    assert check.form == "wujue" and not check.faults
