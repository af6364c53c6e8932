import re
from pathlib import Path

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.documents.markdown import OPTIONS
from seq2seq_hf.documents.projection import AlignedText
from tests.documents.fakes import (
    align_texts,
    copy_text,
    get_unit_texts,
    return_constant,
    reverse_words,
    translate_document,
)

ROOT = Path(__file__).parents[2]
DOCUMENT = """---
title: Front matter
---
# Café guide {#guide}

> [!NOTE]
> - [x] Buy a **blue
>   shirt** at https://example.org/a_b or <https://example.org>.[^1]

| Cold milk | 2 \\| 3 |
|---|---|
| `ab` | ![A cat](cat.png) |

```sh
make run
```

    indented code

:::tip Title
I can&rsquo;t press <kbd>Enter</kbd> \\* twice.
:::

<div align="center">
  <b>Big</b> sale
</div>

One sentence.
Another sentence.

[^1]: A note with $x^2$.
"""


def render_html(source):
    return " ".join(pyromark.html(source, options=OPTIONS).split())


def test_reads_only_text():
    assert get_unit_texts(DOCUMENT, "markdown") == [
        "Café guide",
        "Buy a blue shirt at X or X.",
        "Cold milk",
        "2 | 3",
        "A cat",
        "I can’t press X * twice.",
        "Big sale",
        "One sentence.",
        "Another sentence.",
        "A note with X.",
    ]


@pytest.mark.parametrize("path", [None, ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=str)
def test_real_documents_keep_their_structure(path):
    source = path.read_text(encoding="utf-8") if path else DOCUMENT
    assert render_html(translate_document(source, "markdown", copy_text)) == render_html(source)
    output = translate_document(source, "markdown")
    assert output != source
    assert render_html(output).lower() == render_html(source).lower()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a **blue** shirt", "shirt **blue** a"),
        ("a ***very* blue** shirt", "shirt **blue *very*** a"),
        ('see [the _red_ mug](/u "t") now', 'now [mug _red_ the](/u "t") see'),
        ("see [red mug] now\n\n[red mug]: /u", "now [mug red][red mug] see\n\n[red mug]: /u"),
        ("see [red mug][] now\n\n[red mug]: /u", "now [mug red][red mug] see\n\n[red mug]: /u"),
        ("a ~~b~~ <u>c</u> d[^1] e\n\n[^1]: x", "e d[^1] <u>c</u> ~~b~~ a\n\n[^1]: x"),
        ("> one two\r\n> six ten\r\n", "> ten six\r\n> two one\r\n"),
    ],
)
def test_projects_markup(source, expected):
    assert translate_document(source, "markdown", reverse_words) == expected


@pytest.mark.parametrize(
    ("source", "target", "source_indices", "expected"),
    [
        ("a _blue_ shirt", "一件蓝色衬衫", [0, 0, 1, 1, 2, 2], "一件*蓝色*衬衫"),
        ("**Note:** go", "注意：走", [0, 0, 1, 2], "<strong>注意：</strong>走"),
    ],
)
def test_replaces_delimiters_that_would_not_parse(source, target, source_indices, expected):
    assert translate_document(source, "markdown", lambda text: align_texts(text, target, source_indices)) == expected


@given(
    st.lists(st.sampled_from([*"*_`[]()<>!#-+=|~$&\\{}:.^", " ", "a", "1", "amp;", "[r]", "x"]), min_size=1),
    st.sampled_from(["Hi", "# Hi", "- Hi\n  there\n  now", "| Hi |\n|---|", "[Hi](u)", "Hi\nthere\n\n[r]: u"]),
)
def test_escapes_translation(pieces, source):
    text = " ".join("".join(pieces).split()) or "a"
    output = translate_document(source, "markdown", lambda _: AlignedText(text))
    events = [{"Text": " "} if event == "SoftBreak" else event for event in pyromark.events(output, options=OPTIONS)]
    assert "".join(event["Text"] for event in events if "Text" in event) == text
    assert re.findall(r"<\w+", render_html(output)) == re.findall(r"<\w+", render_html(source))


def test_ordinary_punctuation_is_not_escaped():
    text = "Prix : 5 $ (ou 2 * 3), snake_case, R&D [1], a < b !"
    assert translate_document("Hi", "markdown", return_constant(text)) == text


@given(
    st.lists(
        st.sampled_from([*"*_`[]>#-|~\\ é\n\n\t", "a ", "\r\n", "](u)", "![", "<b>", "</b>", "<div>", "- ", "  \n"])
    )
)
def test_identity_returns_source(pieces):
    assert translate_document("".join(pieces), "markdown", copy_text) == "".join(pieces)
