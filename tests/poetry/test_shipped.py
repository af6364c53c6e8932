import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex
from transformers import pipeline

from seq2seq_hf.cli import main


def repeats(poem):
    undoubled = (regex.sub(r"(.)\1", r"\1", line) for line in poem.lines)
    return sum(count - 1 for count in Counter("".join(undoubled)).values())


def test_repeats_are_limited_but_doubling_is_not(poet):
    poems = poet.compose_many(20, form="qilv", topic="山", seed=1)
    free = poet.compose_many(20, form="qilv", topic="山", seed=1, repetition_penalty=1)
    assert sum(map(repeats, poems)) <= 3 < sum(map(repeats, free))
    assert any(regex.search(r"(.)\1", str(poem)) for poem in poems)


@pytest.mark.parametrize(("topic", "character"), [("梅花", "梅"), ("雪", "雪"), ("the moon", "月")])
def test_the_topic_shows_in_the_poems(poet, topic, character):
    for poem in poet.compose_many(8, topic=topic, seed=1):
        assert character in str(poem) and not str(poem).startswith(character)


def test_pinyin_has_a_reading_for_each_character(poet):
    poem = poet.compose(start="白日依山盡", seed=1)
    assert poem.pinyin[0] == ["bái", "rì", "yī", "shān", "jìn"]
    assert list(map(len, poem.pinyin)) == [5] * 4


def test_threads_do_not_change_a_seeds_poem(poet):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda seed: poet.compose(seed=seed), range(4))) == [
            poet.compose(seed=n) for n in range(4)
        ]


def test_the_text_generation_pipeline_continues_an_opening(poet):
    text = pipeline("text-generation", poet.model, tokenizer=poet.tokenizer)("春風")[0]["generated_text"]
    assert regex.fullmatch(r"春風[\p{Han}，。？！；、：]{8,}", text)


def printed(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(arguments))
    assert not ending.value.code
    return capsys.readouterr()


def test_the_command_gives_the_librarys_poems(poet, capsys):
    options = ["--form", "wujue", "--keep", "2=黄河入海流", "--count", "2", "--seed", "3"]
    poems = poet.compose_many(2, form="wujue", keep={2: "黄河入海流"}, seed=3)
    rows = printed(capsys, "poem", *options, "--json").out.splitlines()
    assert [json.loads(row)["lines"] for row in rows] == [poem.lines for poem in poems]
    assert printed(capsys, "poem", *options).out == f"{poems[0]}\n\n{poems[1]}\n"


def test_the_command_shows_the_topic_and_the_glosses(capsys):
    output = printed(capsys, "poem", "--topic", "plum blossom", "--start", "千里", "--glosses", "--pinyin")
    assert "梅花 (plum blossom)" in output.err
    assert "qiān lǐ" in output.out and "千里 a thousand miles" in output.out


def test_check_poem_names_the_table_the_rhyme_and_each_fault(capsys):
    report = printed(capsys, "check-poem", "床前明月光，疑是地上霜。举头望明月，低头思故乡。").out
    assert all(part in report for part in ("Pingshui", "七阳, passes", "even positions: fails", "Line 2, character 4"))


@pytest.mark.parametrize(
    ("name", "script", "heads"), [("王昇快乐", None, "王昇快乐"), ("沈從文好", "simplified", "沈从文好")]
)
def test_a_name_keeps_its_own_characters(poet, name, script, heads):
    poem = poet.compose(acrostic=name, script=script, seed=1)
    assert ("".join(line[0] for line in poem.lines), poem.script) == (heads, "simplified")
