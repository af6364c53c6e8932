import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.errors import UserError
from tests.documents.fakes import copy_text, get_unit_texts, return_constant, reverse_words, translate_document

SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}The door is open.

2
00:00:03,000 --> 00:00:05,000 X1:40 X2:600
<i>I want to go
to the station.</i>

3
00:00:05,000 --> 00:00:06,000
- Who is it?
- The {\\i1}old{\\i0} baker.
4
00:00:07,000 --> 00:00:08,000
When the rain stops,

5
00:00:08,000 --> 00:00:09,000
we will walk
to the old harbour.
"""
VTT = """WEBVTT - A title
Language: en

STYLE
::cue { color: red }

NOTE This is no cue

intro
00:05.000 --> 00:06.900 align:start line:0
<v Anna Lee>Fish &amp; <c.loud>hot</c> chips

00:07.000 --> 00:09.000
One <00:07.500>two <00:08.000>three
"""


def test_reads_utterances():
    assert get_unit_texts(SRT, "srt") == [
        "The door is open.",
        "I want to go to the station.",
        "Who is it?",
        "The old baker.",
        "When the rain stops, we will walk to the old harbour.",
    ]
    assert get_unit_texts(VTT, "vtt") == ["Fish & hot chips", "One two three"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("source", "format"), [(SRT, "srt"), (VTT, "vtt")])
def test_changes_only_cue_text(source, format, newline):
    source = source.replace("\n", newline)
    assert translate_document(source, format, copy_text) == source
    output = translate_document(source, format)
    assert output != source
    assert output.lower() == source.lower()


def test_timestamps_stay_in_order():
    output = translate_document(VTT, "vtt", reverse_words)
    assert output.index("<00:07.500>") < output.index("<00:08.000>")
    assert "<v Anna Lee>chips <c.loud>hot</c> &amp; Fish\n" in output


def test_short_translation_leaves_no_cue_empty():
    assert translate_document(SRT, "srt", return_constant("Oui")).endswith(
        "00:00:08,000\nOui\n\n5\n00:00:08,000 --> 00:00:09,000\nOui\n"
    )


@pytest.mark.parametrize(("source", "format"), [(SRT, "srt"), (VTT, "vtt")])
def test_translation_cannot_add_timing_lines(source, format):
    assert translate_document(source, format, return_constant("a --> b")).count("-->") == source.count("-->")


@pytest.mark.parametrize(("format", "name"), [("srt", "SubRip"), ("vtt", "WebVTT")])
def test_refuses_other_content(format, name):
    with pytest.raises(UserError, match=name):
        translate_document("Just a sentence.", format)


@given(
    st.lists(st.sampled_from(["\n", "\r\n", "1", " ", "go", "Hi.", "- ", "<i>", "</i>", "\n00:01.000 --> 00:02.000\n"]))
)
def test_identity_returns_source(pieces):
    source = "WEBVTT\n\n00:00.000 --> 00:01.000\n" + "".join(pieces)
    assert translate_document(source, "vtt", copy_text) == translate_document(source, "srt", copy_text) == source
