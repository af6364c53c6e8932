import json

import pytest

from seq2seq_hf.data import Cleaning, load_corpora, load_splits
from tests.data.samples import kept, read

# Model-written.
LINES = ["山高雲自遠，水靜月長明。", "夜半風初起，松間一鳥鳴。"]
POEM = "".join(LINES)
HEADINGS = [
    "《山居》",
    "《山居》佚名 ",
    "山居\t佚名\t",
    "山居:佚名:",
    "山居::佚名::",
    "山居 佚名 ",
    "山居\n作者：佚名\n",
]


@pytest.mark.parametrize(
    ("line", "title", "text"),
    [
        (f"山居:{POEM}", "山居", POEM),
        (f"山居：{POEM}", "山居", POEM),
        (f"山居 二 : {POEM}", "山居 二", POEM),
        (POEM, "", POEM),
        *((f"{heading}{POEM}", "山居", POEM) for heading in HEADINGS),
        (f"{POEM}客問：何處去？", "", f"{POEM}客問：何處去？"),
        (f"山居（一作：山中。）：{POEM}", "山居", POEM),
        ("山居:山高雲自遠, 水靜月長明. 夜半風初起 松間一鳥鳴。", "山居", POEM),
        (f"山居:山高（一作「深」）[雲]自遠，水靜月長明。{LINES[1]}（見《集》（卷二）。）。", "山居", POEM),
    ],
)
def test_a_line_gives_title_and_verse(write, line, title, text):
    assert read(write("poems.txt", f"\ufeff{line}\r\n\r\n"), languages=None) == [(title, text)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("poet.tang.0.json", json.dumps([{"author": "佚名", "paragraphs": LINES, "title": "山居"}], indent=2)),
        ("poems.csv", f"Text,Title\n{POEM},山居\n"),
        ("chinese.csv", f"题目,朝代,作者,内容\n山居,唐,佚名,{POEM}\n"),
        ("poems.tsv", f"山居\t{POEM}\n"),
        ("authors.csv", f"山居,唐,佚名,{POEM},{'譯文' * 20}\n"),
        ("one column.csv", f"山居：{POEM}\n"),
        ("strings.json", json.dumps([f"山居:{POEM}"])),
    ],
)
def test_poems_in_tables(write, name, content):
    dataset = load_corpora([write(name, content)], None).dataset
    assert dataset.to_list() == [{"title": "山居", "text": POEM, "corpus": 0}]


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
@pytest.mark.parametrize("verse", ["\n".join(LINES), POEM.replace("，", "，\n").replace("。", "。\n").strip()])
def test_poems_that_are_set_out_as_verse_stay_whole(write, verse, gap):
    text = gap.join(f"{first}居\n佚名\n{verse.replace('山', first)}" for first in "天樓峰")
    expected = [(f"{first}居", POEM.replace("山", first)) for first in "天樓峰"]
    assert read(write("poems.txt", text), languages=None) == expected


@pytest.mark.parametrize(
    "layout",
    ["{0}\n\n{1}\n{2}", "{0}\n佚名\n\n{1}{2}", "{0}\n\n佚名\n\n{1}\n\n{2}", "{0}\r\r\n{1}\r\r\n{2}"],
)
def test_a_blank_line_parts_neither_a_title_from_its_poem_nor_double_spaced_verse(write, layout):
    text = "\n\n".join(layout.format(f"{first}居", LINES[0].replace("山", first), LINES[1]) for first in "天樓峰")
    data = load_corpora([write("poems.txt", text)], None)
    assert (kept(data), data.report.dropped) == ([(f"{first}居", POEM.replace("山", first)) for first in "天樓峰"], {})


def test_a_books_title_and_a_lone_couplet_join_no_poem(write):
    text = "\n\n".join(["詩選", "\n".join(["山居", *LINES]), LINES[1]])
    assert read(write("poems.txt", text), languages=None) == [("山居", POEM), ("", LINES[1])]


def test_untitled_poems_are_parted_by_blank_lines_or_are_strings_of_a_list(write):
    poems = [POEM.replace("山", first) for first in "天樓峰"]
    verse = write("poems.txt", "\n\n".join(poem.replace("。", "。\n", 1) for poem in poems))
    assert read(verse, languages=None) == read(write("a.json", json.dumps(poems)), languages=None)
    assert read(verse, languages=None) == [("", poem) for poem in poems]


def test_two_editions_of_a_poem_are_never_split_apart():
    data = load_splits([[("", POEM.replace("靜", "疎")), ("", POEM)]], [[("", POEM.replace("靜", "疏"))]], None, seed=0)
    assert data.report.dropped == {"in the dev set": 1}


def test_each_fault_is_counted(write):
    faulty = {
        "empty": "（闕）",
        "gaps": POEM.replace("月", "□"),
        "not Chinese verse": f"{POEM}page 12",
        "too short": "山高雲自遠。",
        "too long": POEM * 11,
        "duplicate": f"{POEM}（又見）",
    }
    path = write("poems.txt", "\n".join(f"山居:{text}" for text in [POEM, *faulty.values()]))
    data = load_corpora([path], None)
    assert (kept(data), data.report.dropped) == ([("山居", POEM)], dict.fromkeys(faulty, 1))
    assert "notes and marks removed: 2" in str(data.report)
    assert load_corpora([path], None, cleaning=Cleaning.off()).report.kept == 7


def test_a_shared_title_does_not_tie_poems_together():
    poems = [("無題", POEM.replace("山", first)) for first in "天樓峰臺城"]
    splits = load_splits([poems], None, None, dev_size=2, seed=0)
    assert (len(splits.train), len(splits.dev)) == (3, 2)
