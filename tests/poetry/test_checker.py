from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf import UserError, check_poem
from seq2seq_hf.poetry.readings import find_rhyme_group
from seq2seq_hf.text.chinese import to_traditional

STORK_TOWER = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
WHITE_EMPEROR = "朝辞白帝彩云间，千里江陵一日还。两岸猿声啼不住，轻舟已过万重山。"
QUIET_NIGHT = "床前明月光，疑是地上霜。举头望明月，低头思故乡。"
SPRING_VIEW = "国破山河在，城春草木深。感时花溅泪，恨别鸟惊心。烽火连三月，家书抵万金。白头搔更短，浑欲不胜簪。"


def faults(text):
    return [(fault.rule, fault.line, fault.position) for fault in check_poem(text).faults]


@pytest.mark.parametrize("script", [str, to_traditional])
@pytest.mark.parametrize(
    ("text", "form", "rhyme", "lines"),
    [
        (STORK_TOWER, "wujue", "十一尤", [2, 4]),
        (WHITE_EMPEROR, "qijue", "十五", [1, 2, 4]),
        (SPRING_VIEW, "wulv", "十二侵", [2, 4, 6, 8]),
    ],
)
def test_regulated_poems_pass(text, form, rhyme, lines, script):
    check = check_poem(script(text))
    assert (check.form, check.rhyming_lines, check.faults) == (form, lines, [])
    assert check.rhymes and check.keeps_pattern and check.rhyme.startswith(rhyme)


def test_an_old_style_poem_rhymes_but_fails_the_pattern():
    check = check_poem(QUIET_NIGHT)
    assert check.rhymes and not check.keeps_pattern
    assert ("alternation", 2, 4) in faults(QUIET_NIGHT)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("白日依山尽，黄河入海东。欲穷千里目，更上一层冬。", [("rhyme", 4, 5)]),
        ("白日依山尽，黄河入海楼。欲穷千里目，更上一层楼。", [("repeated rhyme", 4, 5)]),
        ("白日依山尽，黄河入海流。欲穷千里天，更上一层楼。", [("ending", 3, 5)]),
        ("白日一山天，黄河入海流。欲穷千里目，更上一层楼。", [("ending", 1, 5)]),
        ("白日依山尽，黄河入海流。欲穷千里目，更上千层楼。", [("three level", 4, 3)]),
        ("白日依山尽，绿河入海流。欲穷千里目，更上一层楼。", [("lone level", 2, 2)]),
        ("白日依山尽，黄河入海流。白日千山目，黄天万里楼。", [("adhesion", 3, 2)]),
        ("白日依山尽，黄水一江流。万里千山目，黄天万里楼。", [("opposition", 2, 2)]),
        ("白日依山尽，黄河入海流。", [("shape", 2, 5)]),
        ("白日依山尽，黄河入海流。欲穷千目，更上一层楼。", [("shape", 3, 4)]),
    ],
)
def test_each_broken_rule_is_named_with_its_place(text, expected):
    assert faults(text) == expected


def test_half_of_a_faulty_poem_is_not_taken_for_a_heading():
    assert ("shape", 1, 4) in faults(SPRING_VIEW[1:])


def test_tones_are_those_of_the_pingshui_table():
    assert check_poem("白竹长天𠮷").tones == [["oblique", "oblique", "either", "level", "unknown"]]
    assert check_poem("白竹长天𠮷").unknown == "𠮷"


@pytest.mark.parametrize(
    ("text", "licences"),
    [
        ("岐王宅里寻常见，崔九堂前几度闻。正是江南好风景，落花时节又逢君。", [("transposed tones", 3, 6)]),
        ("横看成岭侧成峰，远近高低各不同。不识庐山真面目，只缘身在此山中。", [("neighbouring rhyme", 1, 7)]),
        ("离离原上草，一岁一枯荣。野火烧不尽，春风吹又生。", [("rescue in the couplet", 3, 4)]),
        ("少小离家老大回，乡音无改鬓毛催。儿童相见不相识，笑问客从何处来。", [("rescue in the line", 4, 5)]),
    ],
)
@pytest.mark.parametrize("script", [str, to_traditional])
def test_licences_are_accepted_and_named(text, licences, script):
    check = check_poem(script(text))
    assert not check.faults and check.rhymes and check.keeps_pattern
    assert [(licence.rule, licence.line, licence.position) for licence in check.licences] == licences


def test_an_oblique_tone_without_its_rescue_is_a_fault():
    assert faults("离离原上草，一岁一枯荣。野火烧不尽，春风又复生。") == [("alternation", 3, 4)]


@pytest.mark.parametrize("text", [STORK_TOWER, WHITE_EMPEROR, SPRING_VIEW])
def test_one_wrong_tone_at_an_even_position_fails(text):
    check = check_poem(text)
    for index, (line, tones) in enumerate(zip(check.lines, check.tones, strict=True)):
        for column in range(1, len(line) - 1, 2):
            wrong = line[:column] + {"level": "竹", "oblique": "松"}[tones[column]] + line[column + 1 :]
            changed = check_poem(text.replace(line, wrong))
            is_licensed = (index + 1, column + 1) in [(licence.line, licence.position) for licence in changed.licences]
            assert is_licensed or not changed.keeps_pattern, wrong


@pytest.mark.parametrize(
    ("text", "fault", "message"),
    [
        (STORK_TOWER.replace("欲穷千里目", "好梦千里外"), ("alternation", 3, 2), "mèng is oblique and must be level"),
        (STORK_TOWER.replace("更上一层楼", "夜夜深山秋"), ("three level", 4, 3), "too rare to assume"),
        (STORK_TOWER.replace("黄河入海流", "秋风起扁舟"), ("alternation", 2, 4), "does not occur in this word"),
        (STORK_TOWER.replace("楼", "台"), ("rhyme", 4, 5), "is in 十灰 and must be a level tone in 十一尤"),
        (STORK_TOWER.replace("千里", "千"), ("shape", 3, 4), "has 4 characters and needs 5"),
    ],
)
def test_a_fault_says_what_is_needed_and_assumes_no_rare_reading(text, fault, message):
    assert faults(text) == [fault]
    assert message in check_poem(text).faults[0].message


@pytest.mark.parametrize(
    ("line", "column", "pinyin"),
    [
        ("千杯酒未干", 4, "gān"),
        ("天边雁两行", 4, "háng"),
        ("山中独自行", 4, "xíng"),
        ("今朝独自看", 4, "kān"),
        ("孤城不肯降", 4, "xiáng"),
        ("秋风入汉都", 4, "dū"),
        ("千金子不来", 2, "zǐ"),
        ("乾坤一草亭", 0, "qián"),
        ("人间有少年", 3, "shào"),
    ],
)
@pytest.mark.parametrize("script", [str, to_traditional])
def test_pinyin_follows_the_reading_in_context(line, column, pinyin, script):
    line = script(line).replace("幹", "乾")
    assert check_poem(f"{script('白日依山尽')}，{line}").pinyin[1][column] == pinyin


def test_a_regulated_poem_has_one_tone_for_each_character_and_a_gloss_for_each_word():
    check = check_poem(WHITE_EMPEROR)
    assert {tone for line in check.tones for tone in line} == {"level", "oblique"}
    assert check.pinyin[3] == ["qīng", "zhōu", "yǐ", "guò", "wàn", "chóng", "shān"]
    assert ["".join(gloss.word for gloss in line) for line in check.glosses] == check.lines
    assert ("千里", "a thousand miles") in check.glosses[1]
    assert all(gloss.meaning for line in check.glosses for gloss in line)


def test_a_titled_poem_with_a_missing_character_has_only_that_fault():
    assert faults("登鹳雀楼\n王之涣\n" + STORK_TOWER.replace("千里", "千")) == [("shape", 3, 4)]


@pytest.mark.parametrize(
    "typed",
    [
        "白日依山尽, 黄河入海流. 欲穷千里目, 更上一层楼.",
        "\ufeff白日依山尽\r\n黄河入海流\r\n\r\n欲穷千里目　更上一层楼\n",
        "《登鹳雀楼》“白日依山尽，黄河入海流。欲穷千里目，更上一层楼。”",
        "登鹳雀楼\n王之涣\n白日依山尽黄河入海流\n欲穷千里目更上一层楼～",
        f"登鹳雀楼\n唐·王之涣\n{STORK_TOWER}",
        f"登鹳雀楼\n作者：王之涣〔唐代〕\n{STORK_TOWER}",
        "登鹳雀楼：白日依山尽，黄河入海流。欲穷千里目，更上一层楼。",
        "白日依山尽黄河入海流欲穷千里目更上一层楼",
        f"登鹳雀楼\n【作者】王之涣 【朝代】唐\n译文对照\n{STORK_TOWER}",
        f"{STORK_TOWER}\n——王之涣",
        f"{STORK_TOWER}——王之涣《登鹳雀楼》",
        "登鹳雀楼⑴\n白日⑵依山尽，黄河入海流[3]。\n欲穷④千里目，更上一层楼（一作：重）。",
        "白日/依山/尽，黄河/入海/流。欲穷、千里目，更上/一层楼。",
        "白日依山尽/黄河入海流/欲穷千里目/更上一层楼",
        "题鹳雀楼诗\n白日依山尽\n黄河入海流\n欲穷千里目\n更上一层楼",
        "bái rì yī shān jìn\n白日依山尽，\nhuáng hé rù hǎi liú\n黄河入海流。\n欲穷千里目，\n更上一层楼。",
        f"{STORK_TOWER}\n译文\n夕阳依傍着西山慢慢沉没，黄河朝着东海奔流。\n注释\n1、白日：太阳。",
    ],
)
def test_a_poem_as_people_type_it_is_the_same_poem(typed):
    assert replace(check_poem(typed), heading="") == check_poem(STORK_TOWER)


@pytest.mark.parametrize(
    ("text", "message"), [("", "Give a poem"), ("明月 moon", "'moon'"), ("月" * 5001, "over 5,000"), (None, "a string")]
)
def test_what_is_no_poem_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        check_poem(text)


@given(st.lists(st.text("天地长看東冬𠮷一山", min_size=1, max_size=9), min_size=2, max_size=10))
def test_any_lines_are_judged_and_each_fault_points_at_its_character(lines):
    check = check_poem("，".join(lines))
    assert list(map(len, check.tones)) == list(map(len, lines))
    assert all(lines[fault.line - 1][fault.position - 1] == fault.character for fault in check.faults)


def test_rhyme_groups_are_found_by_name_or_by_a_character():
    assert {find_rhyme_group(name) for name in ("一东", "上平聲一東", "东", "风", "东韵")} == {"一東"}
    assert (find_rhyme_group("十一尤"), find_rhyme_group("冬")) == ("十一尤", "二冬")
    assert (find_rhyme_group("平"), find_rhyme_group("下平 一先")) == ("八庚", "一先")
    for name, message in (("月", "not a level-tone"), ("车", "several rhyme groups"), ("moon", "'moon'")):
        with pytest.raises(UserError, match=message):
            find_rhyme_group(name)


@pytest.mark.parametrize("name", ["十一先", "一东、二冬"])
def test_a_name_that_only_ends_like_a_groups_is_refused(name):
    with pytest.raises(UserError, match="not a level-tone"):
        find_rhyme_group(name)
