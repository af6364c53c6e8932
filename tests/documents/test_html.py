import lxml.etree
import lxml.html
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.documents.projection import AlignedText, SentenceAlignment
from tests.documents.fakes import (
    align_texts,
    copy_text,
    find_words,
    get_unit_texts,
    return_constant,
    reverse_words,
    translate_document,
)

PAGE = """<!DOCTYPE html>
<html lang=en><head><meta charset="iso-8859-1"><title>Tea &amp; cake</title>
<meta name="description" content='A shop'><style>p > b { color: red }</style>
<script>if (a < b) alert("<b>Hello</b>")</script></head>
<body><!-- A comment -->
<p class="note"
   id=x>I can&rsquo;t <a href="/swim?a=1&amp;b=2" title="A link">swim</a>, so run <code>make <b>run</b></code>.
<pre>Keep this</pre><p translate="no">And this<p>But not <img src=a.png alt="A cat"> this<br>Next line
<nav><a href=/>Home</a> | <a href=/n>Latest news</a></nav>
<input type=submit value=Send><input name=q value=Data placeholder=Search>
</body></html>
"""


def test_reads_only_text():
    assert get_unit_texts(PAGE, "html") == [
        "Tea & cake",
        "A shop",
        "I can’t swim, so run X.",
        "A link",
        "But not X this",
        "A cat",
        "Next line",
        "Home",
        "Latest news",
        "Send",
        "Search",
    ]


def test_identity_changes_only_language_and_charset():
    expected = PAGE.replace("lang=en", 'lang="fr"').replace("iso-8859-1", "utf-8")
    expected = expected.replace("=Send", '="Send"').replace("=Search", '="Search"')
    assert translate_document(PAGE, "html", copy_text) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a <b>very <i>blue</i></b> shirt", "shirt <b><i>blue</i> very</b> a"),
        ("<b>one</b> and <i>two</i>", "<i>two</i> and <b>one</b>"),
        ("<span>we</span> <span>go</span>", "<span>go</span> <span>we</span>"),
        ("<b>bold </b>text", "text <b>bold</b>"),
        ("drink H<sub>2</sub>O daily", "daily H<sub>2</sub>O drink"),
        ("tea<sup>[1]</sup> is hot", "hot is tea<sup>[1]</sup>"),
        ("a b <b>c d<br>e f</b> g h", "b a <b>d c<br>f e</b> h g"),
        ('ask <span translate="no">Red Cup</span> now', 'now <span translate="no">Red Cup</span> ask'),
    ],
)
def test_projects_markup(source, expected):
    assert translate_document(f"<p>{source}</p>", "html", reverse_words) == f"<p>{expected}</p>"


def test_span_covers_several_target_words():
    def translate_text(text):
        return align_texts(text, "Une pomme de terre chaude.", [0, 2, 2, 2, 1, 3])

    assert translate_document("A hot <b>potato</b>.", "html", translate_text) == "Une <b>pomme de terre</b> chaude."


def test_escapes_translation():
    text = """<script>"a" & 'b'"""
    output = translate_document("""<p title="Hi" aria-label='Hi'>Hi</p>""", "html", return_constant(text))
    element = lxml.html.fromstring(output)
    assert (len(element), element.text, element.get("title"), element.get("aria-label")) == (0, text, text, text)


def test_deep_nesting_does_not_overflow_stack():
    source = "<b>a " * 3000 + "</b>" * 3000
    assert translate_document(source, "html").replace(" ", "") == "<b>A" * 3000 + "</b>" * 3000


WORDS = st.sampled_from(["red ", "Mug", " cup", ", ", "茶", "&amp;", " ", "<br/>", '<img src="a"/>', "<!--c-->", "\n"])
FRAGMENTS = st.recursive(
    WORDS,
    lambda children: st.builds(
        lambda name, content: f"<{name}>{''.join(content)}</{name}>" if name else "".join(content),
        st.sampled_from(["", "", "b", "i", "a", "sup", "div", "code"]),
        st.lists(children, max_size=5),
    ),
    max_leaves=20,
)


@given(FRAGMENTS, st.integers(0, 1000))
def test_markup_nests_under_any_alignment(fragment, seed):
    random = np.random.default_rng(seed)

    def translate_text(text):
        target = return_constant(" ".join(["mot"] * random.integers(1, 6)))(text).text
        source_words, target_words = find_words(text), find_words(target)
        weights = random.random((len(target_words), len(source_words))) ** 4
        return AlignedText(target, [SentenceAlignment(source_words, target_words, weights)])

    def list_paths(document):
        root = lxml.etree.fromstring(document)
        lxml.etree.strip_elements(root, "img", "code")  # like words, these may move into or out of a span
        return sorted([element.tag, *(parent.tag for parent in element.iterancestors())] for element in root.iter("*"))

    source = f"<p>{fragment}</p>"
    output = translate_document(source, "html", translate_text)
    assert list_paths(output) == list_paths(source)
    assert [output.count(tag) for tag in ("<img", "<code")] == [source.count(tag) for tag in ("<img", "<code")]


@given(st.lists(st.sampled_from([*"<>&/!-\"' =\n\r", "a", "b ", "<b>", "</b>", "<p>", "<script>", "<!--", "&lt"])))
def test_identity_returns_malformed_source(pieces):
    assert translate_document("".join(pieces), "html", copy_text) == "".join(pieces)
