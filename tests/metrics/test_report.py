import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from seq2seq_hf import Translator, UserError, compare_translators, evaluate_translator
from seq2seq_hf.data.report import Pair, Report
from seq2seq_hf.metrics.report import highlight_differences, render_sections
from seq2seq_hf.metrics.results import ModelOutput, ResultBuilder
from seq2seq_hf.store.facts import Facts
from tests.toys import example_pairs

INJECTION = '<script>alert(1)</script><img src="//example.org/a" onerror=f()> {{ 7 * 7 }} $\\bad{$'


@pytest.fixture(scope="module")
def comparison(toy_folder):
    pairs = [*example_pairs(40), (f"He sees {INJECTION}", f"Il voit {INJECTION}")]
    return compare_translators({INJECTION: toy_folder, "shipped": "en-fr"}, pairs, num_beams=1)


def build_results(sources, references, *translations):
    pairs = [Pair(*sides, "test.tsv", line) for line, sides in enumerate(zip(sources, references, strict=True), 1)]
    outputs = [ModelOutput(str(index), texts, Facts()) for index, texts in enumerate(translations)]
    return ResultBuilder(("en", "fr"), pairs, outputs, {}).build_results(Report())


def test_results_identify_each_kind_of_error():
    sources = ["Take 1,200 mg.", "Come at 5 p.m.", "No, no, no!", "I want to go.", "The train is late."]
    references = ["Prenez 1 200 mg.", "Venez à 17 h.", "Non, non, non !", "Je veux partir.", "Le train est en retard."]
    faulty = ["Prenez 120 mg.", "Venez ce soir.", "Non, non, non !", "Je veux veux partir.", "Zzz"]
    results = build_results(sources, references, references, faulty)
    perfect_model, faulty_model = results["models"]
    assert (perfect_model["exact_match"], perfect_model["length_ratio"]) == (1, 1)
    assert (perfect_model["numbers"]["lost"], perfect_model["repetitions"]) == (0, [])
    assert faulty_model["exact_match"] == 0.2
    assert faulty_model["numbers"] == {"expected": 1, "lost": 1, "rows": [0]}
    assert faulty_model["repetitions"] == [3]
    assert (faulty_model["best"][0], faulty_model["worst"][0], results["most_different"][0]) == (2, 4, 4)
    assert 2 not in results["most_different"]


@pytest.mark.parametrize("rows", [[("cat", "chat", "chat")], [("", "", "")], [("!", "…", ""), ("a", "", "b")]])
def test_degenerate_test_set_renders(rows):
    results = build_results(*map(list, zip(*rows, strict=True)))
    json.dumps(results, allow_nan=False)
    assert "at least 20 sentences" in render_sections(results, lambda source: [], ())


def test_page_is_self_contained_and_escapes_all_text(comparison, tmp_path):
    page = html.fromstring(comparison.write_report(tmp_path / "new" / "report").read_bytes())
    assert not page.xpath("//script | //link | //*[@onerror] | //*[@href] | //*[@src][not(starts-with(@src, 'data:'))]")
    assert INJECTION in page.text_content()
    assert page.xpath("//h2/text()")[:7] == [
        *["Scores", "Quality by sentence length", "Quality by word frequency", "Lost numbers and repetitions"],
        *["Sentences", "Attention", "Learning curves"],
    ]
    assert {"Dev BLEU by steps", "Dev BLEU by minutes"} <= set(page.xpath("//img/@alt"))
    assert json.loads((tmp_path / "new/report/report.json").read_bytes()) == comparison.results


def test_scores_equal_those_of_evaluate_translator(comparison, shipped):
    pairs = [(row["source"], row["reference"]) for row in comparison.results["rows"]]
    assert evaluate_translator(shipped, pairs, num_beams=1).items() <= comparison.scores[1].items()


def test_notebook_shows_only_requested_sections(comparison):
    fragment = html.fromstring(comparison.show_sections("errors", "scores")._repr_html_())
    assert fragment.xpath("//h2/text()") == ["Scores", "Lost numbers and repetitions"]
    with pytest.raises(UserError, match="no section 'score'"):
        comparison.show_sections("score")


@pytest.mark.parametrize("name", ["index.html", "report.json"])
def test_unrelated_file_is_not_overwritten(comparison, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match="not an evaluation report"):
        comparison.write_report(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("to", ["fr", "en"])
def test_near_copies_of_saved_dev_set_are_reported(toy_folder, to):
    english, french = (toy_folder / "dev.tsv").read_text(encoding="utf-8").splitlines()[0].split("\t")
    pairs = [(english.upper(), french.upper()), ("Rivers flood.", "Les rivières débordent.")]
    warnings = compare_translators(toy_folder, pairs, to).warnings
    assert warnings == ["1 of 2 test sentences is a near copy of a sentence in the dev set of model."]


def test_models_follow_direction_of_first(shipped):
    pairs = [(french, english) for english, french in example_pairs(20)]
    first, second = compare_translators([Translator.from_pretrained("fr-en"), shipped], pairs).scores
    assert (first["name"], second["name"]) == ("model 1", "model 2")
    assert first["bleu"] == second["bleu"] > 20
    assert second["bleu_p_value"] == 1


def test_printed_comparison_mentions_swapped_columns(shipped):
    text = str(compare_translators(shipped, [pair[::-1] for pair in example_pairs(10)], num_beams=1))
    assert "BLEU" in text and "sides were swapped" in text


def test_highlights_only_differing_words():
    assert highlight_differences("Il voit un <b> chat.", "Il a un chat.") == (
        "Il <mark>voit</mark> un <mark>&lt;b&gt;</mark> chat."
    )
    assert highlight_differences("我喝热茶。", "我喝绿茶。") == "我喝<mark>热</mark>茶。"


@given(*[st.text("ab <&>é\u0301茶。'", max_size=30)] * 2)
def test_highlighting_preserves_text(text, other):
    assert html.fromstring(f"<p>|{highlight_differences(text, other)}|</p>").text_content() == f"|{text.rstrip()}|"
