import pytest
import sacrebleu

from seq2seq_hf import Translator, UserError, evaluate_translator
from seq2seq_hf.metrics import score_translations
from tests.toys import example_pairs


def test_scores_are_sacrebleus():
    outputs, references = ["The cat sat on the mat.", "It is late."], ["The cat sat on a mat.", "It is very late."]
    scores = score_translations(outputs, references, "en")
    assert scores["bleu"] == sacrebleu.corpus_bleu(outputs, [references]).score
    assert scores["chrf"] == sacrebleu.corpus_chrf(outputs, [references]).score
    assert "tok:13a" in scores["signature"]


@pytest.mark.parametrize(("language", "tokenizer"), [("zh", "zh"), ("zh-TW", "zh"), ("cmn", "zh"), ("ja", "char")])
def test_scripts_without_spaces_get_their_tokenizer(language, tokenizer):
    scores = score_translations(["我今天想喝热茶。"], ["我今天想喝绿茶。"], language)
    assert scores["bleu"] > 0
    assert f"tok:{tokenizer}" in scores["signature"]


def test_nothing_to_score_is_a_clear_error():
    with pytest.raises(UserError, match="Cannot score 0"):
        score_translations([], [], "en")


@pytest.mark.parametrize("to", [None, "en"])
def test_a_test_set_is_scored_whole_in_either_direction(toy_folder, to):
    scores = evaluate_translator(Translator.from_pretrained(toy_folder), example_pairs(20) * 2, to)
    assert scores["sentences"] == 40
    assert scores["bleu"] > 70
