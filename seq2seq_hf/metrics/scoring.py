"""Scoring translations, and a translator or a poet on a data set."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from sacrebleu import BLEU, CHRF

from seq2seq_hf.data import Cleaning, DataSource, Report, load_corpora
from seq2seq_hf.data.report import Pair
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.languages import base_language

if TYPE_CHECKING:
    from transformers import EvalPrediction

    from seq2seq_hf.poetry.poet import Poet
    from seq2seq_hf.translation import Translator

CORPUS_OPTIONS: dict[str, Any] = {"format": "lines", "check_language": False}
"""Options of `Translator.translate` for a corpus, whose language is checked when it is read."""
# BLEU counts words, so scripts without spaces need another tokenizer.
_TOKENIZERS = {"zh": "zh", "yue": "zh"} | dict.fromkeys(["ja", "th", "lo", "km", "my", "bo"], "char")
_logger = logging.getLogger(__name__)


class Scores(TypedDict):
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    sentences: int


class EvaluationSet(NamedTuple):
    pairs: list[Pair]
    """In the direction that is scored: each `target` is a reference."""
    report: Report


def create_bleu(language: str) -> BLEU:
    return BLEU(tokenize=_TOKENIZERS.get(base_language(language), "13a"), force=True)


def score_translations(predictions: Sequence[str], references: Sequence[str], language: str) -> Scores:
    """Compute corpus BLEU and chrF with sacreBLEU. `language` is that of `references`, and selects the tokenizer."""
    if not predictions or len(predictions) != len(references):
        raise UserError(f"Cannot score {len(predictions)} translations against {len(references)} references.")
    bleu, chrf = create_bleu(language), CHRF()
    return Scores(
        bleu=bleu.corpus_score(predictions, [references]).score,
        chrf=chrf.corpus_score(predictions, [references]).score,
        signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        sentences=len(predictions),
    )


def trainer_metrics(tokenizer: Any, language: str) -> Callable[["EvalPrediction"], dict[str, float]]:
    """BLEU and chrF as `compute_metrics` for a plain `Seq2SeqTrainer` with `predict_with_generate=True`."""
    from seq2seq_hf.metrics.sacrebleu_metric import SacreBleu  # `evaluate` imports torch

    metric = SacreBleu(keep_in_memory=True)

    def decode(rows: Any) -> list[str]:
        # The Trainer pads both predictions and labels with -100.
        return tokenizer.batch_decode([row[row >= 0].tolist() for row in rows], skip_special_tokens=True)

    def compute_metrics(evaluated: "EvalPrediction") -> dict[str, float]:
        predictions, references = decode(evaluated.predictions), decode(evaluated.label_ids)
        scores = metric.compute(predictions=predictions, references=references, language=language)
        return {"bleu": scores["bleu"], "chrf": scores["chrf"]}

    return compute_metrics


def load_evaluation_set(
    translator: "Translator", data: DataSource | Sequence[DataSource], to: str | None, encoding: str
) -> EvaluationSet:
    """Read `data` without cleaning, in the direction that `to` selects.

    Unnamed columns are in the model's order of languages, unless their script or common words show the reverse.
    """
    languages = translator.direction()
    is_reversed = translator.direction(to) != languages
    loaded = load_corpora(data, languages, cleaning=Cleaning.off(), encoding=encoding, reorder_columns=True)
    pairs = [pair for corpus in loaded.packed_pairs for pair in corpus]
    if is_reversed:
        pairs = [pair._replace(source=pair.target, target=pair.source) for pair in pairs]
    if empty_count := sum(not (pair.source.strip() and pair.target.strip()) for pair in pairs):
        loaded.report.warnings.append(f"Pairs with an empty side are scored as they are: {empty_count:,}.")
    return EvaluationSet(pairs, loaded.report)


def evaluate_translator(
    translator: "Translator",
    data: DataSource | Sequence[DataSource],
    to: str | None = None,
    *,
    encoding: str = "utf-8",
    **options: Any,
) -> Scores:
    """Score `translator` on `data`, whole and unchanged. `options` are those of `Translator.translate`.

    Unreadable rows and swapped columns are logged as a warning.
    """
    pairs, report = load_evaluation_set(translator, data, to, encoding)
    if report.details():
        _logger.warning("%s", report)
    translations = translator.translate([pair.source for pair in pairs], to, **CORPUS_OPTIONS | options)
    return score_translations(translations, [pair.target for pair in pairs], translator.direction(to)[1])


def evaluate_poet(
    poet: "Poet", data: DataSource | Sequence[DataSource], *, titles: bool = False, encoding: str = "utf-8"
) -> dict[str, float]:
    """The perplexity for each Chinese character of `data`'s poems, all of them. With `titles`, the model sees those."""
    from seq2seq_hf.metrics.perplexity import surprise
    from seq2seq_hf.poetry.tokens import PoemTokens, as_read

    # Notes and stray spaces are no part of a poem, but no poem is left out.
    cleaning = Cleaning.off().model_copy(update={"normalize": True, "remove_notes": True})
    loaded = load_corpora(data, None, cleaning=cleaning, encoding=encoding)
    if loaded.report.details():
        _logger.warning("%s", loaded.report)
    poems = [as_read(poem.source if titles else "", poem.target) for corpus in loaded.pairs for poem in corpus]
    total = surprise(poet.model, PoemTokens(poet.tokenizer), poems)
    if total.characters == total.unknown:
        raise UserError("The data has no Chinese characters that the model knows. Give poems, one on each line.")
    return {
        "perplexity": total.perplexity,
        "poems": len(poems),
        "characters": total.characters,
        "unknown": total.unknown,
    }
