import gzip

import pytest

from seq2seq_hf.data import Corpus, load_corpora
from seq2seq_hf.errors import UserError
from tests.data.samples import EN_FR, PAIRS, read, tsv

ENGLISH, FRENCH = ("".join(f"{pair[side]}\n" for pair in PAIRS) for side in (0, 1))


def xml(opening, *segments, doctype=""):
    body = "".join(f'<seg id="{number}"> {text} </seg>\n' for number, text in segments)
    document = f'<mteval><{opening}><doc docid="1"><title>A talk</title>\n{body}</doc></{opening.split()[0]}></mteval>'
    return f'<?xml version="1.0" encoding="UTF-8"?>{doctype}\n{document}'


@pytest.mark.parametrize(
    "names",
    [
        ("a.en", "a.fr"),
        ("a.en-fr.en", "a.en-fr.fr"),
        ("a_eng.txt", "a_fra.txt"),
        ("en_train.txt", "fr_train.txt"),
        ("news.english.v2.txt", "news.french.v2.txt"),
        ("en/train.txt", "fr/train.txt"),
        ("a.src", "a.tgt"),
        ("a.en", "a.fr-CA"),
    ],
)
def test_files_that_differ_in_language_are_one_corpus_in_any_order(write, names):
    assert read(write(names[1], FRENCH), write(names[0], ENGLISH)) == PAIRS


def test_partners_are_found_among_other_corpora(write):
    named = [write("a/t.en", "One.\n"), write("b/t.fr.gz", gzip.compress(b"Deux.\n")), write("c.tsv", tsv(PAIRS))]
    data = load_corpora([*named, write("b/t.en", "Two.\n"), write("a/t.fr", "Un.\n")], EN_FR)
    assert [pairs[0][:2] for pairs in data.pairs] == [("One.", "Un."), PAIRS[0], ("Two.", "Deux.")]


@pytest.mark.parametrize("names", [("left", "right"), ("x.en", "y.fr")])
def test_a_recipe_can_align_any_two_files(write, names):
    paths = [str(write(names[0], ENGLISH)), str(write(names[1], FRENCH))]
    assert read(Corpus(path=paths if names[0] == "left" else paths[::-1])) == PAIRS


@pytest.mark.parametrize("inside", ["\u2028", "\u2029", "\x85", "\x0c", "\x1c", "\t", "\r"])
def test_a_separator_inside_a_sentence_shifts_nothing(write, inside):
    english, french = write("a.en", f"Good{inside}night.\nYes.\n"), write("a.fr", f"Bonne nuit.\nMais{inside}oui.\n")
    assert read(english, french) == [("Good night.", "Bonne nuit."), ("Yes.", "Mais oui.")]


def test_line_ends_and_trailing_blank_lines_may_differ(write):
    assert read(write("a.en", ENGLISH.replace("\n", "\r")), write("a.fr", f"\ufeff{FRENCH}\r\n\r\n")) == PAIRS


def test_unequal_lengths_are_refused(write):
    with pytest.raises(UserError, match=r"a\.en has 7 lines and .*a\.fr has 6: line 7 of .*a\.en"):
        read(write("a.en", ENGLISH + "More.\n"), write("a.fr", FRENCH))


def test_a_side_without_its_partner_is_refused(write):
    with pytest.raises(UserError, match=r"a\.en holds one language"):
        read(write("a.en", tsv(PAIRS)), write("a.de", FRENCH))


def test_talk_metadata_is_skipped_on_each_side(write):
    english = write("train.tags.en-fr.en", f"<url>x</url>\n<title>A talk</title>\n{ENGLISH}</doc>\n")
    french = write("train.tags.en-fr.fr", f'<url>x</url>\n{FRENCH}<translator href="y">Z</translator>\n')
    assert read(english, french) == PAIRS


@pytest.mark.parametrize("names", [("dev.en-fr.en.xml", "dev.en-fr.fr.xml"), ("one.xml", "two.xml")])
def test_xml_is_paired_by_name_or_attribute(write, names):
    english = write(names[0], xml('srcset srclang="english"', (1, "Salt & pepper."), (2, "Two &lt; three.")))
    french = write(names[1], xml('refset srclang="english" trglang="french"', (1, "Sel et poivre."), (2, "2 &lt; 3.")))
    assert read(french, english) == [("Salt & pepper.", "Sel et poivre."), ("Two < three.", "2 < 3.")]


def test_xml_segments_must_match(write):
    with pytest.raises(UserError, match="line 3, has segment 1/1 where"):
        read(write("a.en.xml", xml("srcset", (1, "One."))), write("a.fr.xml", xml("refset", (2, "Deux."))))


def test_xml_entities_are_never_resolved(write):
    doctype = f'<!DOCTYPE mteval [<!ENTITY other SYSTEM "{write("other.txt", "private").as_uri()}">]>'
    with pytest.raises(UserError, match="&other; is never resolved"):
        read(
            write("a.en.xml", xml("srcset", (1, "&other;"), doctype=doctype)),
            write("a.fr.xml", xml("refset", (1, "x"))),
        )
