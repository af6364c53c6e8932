"""Comparing translators on one test set: translate, score, then analyze the errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from seq2seq_hf.data import DataSource, Report
from seq2seq_hf.errors import UserError
from seq2seq_hf.metrics.results import ModelOutput, ResultBuilder
from seq2seq_hf.metrics.scoring import CORPUS_OPTIONS, load_evaluation_set
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import DEV_SET, find_model
from seq2seq_hf.text.languages import base_language
from seq2seq_hf.translation import Translation, Translator
from seq2seq_hf.translation.attention_plot import Html
from seq2seq_hf.translation.routes import find_shipped_pair

type Model = str | Path | Translator


class _LoadedModel(NamedTuple):
    translator: Translator
    directory: Path | None
    """None for a `Translator` object, and for a pair of languages that is no model's name."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """The scores and the error analysis of one or more translators. A notebook displays it as the report."""

    data_report: Report
    _builder: ResultBuilder
    _translators: list[tuple[Translator, dict[str, Any]]] = field(compare=False)
    """Each model, with its options for `translate`."""

    @property
    def scores(self) -> list[dict[str, Any]]:
        """For each model: its `name`, BLEU and chrF with their uncertainty, `exact_match` and `length_ratio`."""
        return self._builder.scores

    @property
    def warnings(self) -> list[str]:
        """On near copies among the test sentences. Those on reading the data are in `data_report`."""
        return self._builder.warnings

    @cached_property
    def results(self) -> dict[str, Any]:
        """The content of `report.json`."""
        return self._builder.build_results(self.data_report)

    def show_sections(self, *sections: str) -> Html:
        """Return the named sections of the report, or all of them, for a notebook."""
        from seq2seq_hf.metrics.report import render_sections

        return Html(render_sections(self.results, self._explain_source, sections))

    def write_report(self, directory: str | Path) -> Path:
        """Write `index.html` and `report.json` into `directory`, and return the path of the page."""
        from seq2seq_hf.metrics.report import write_report

        return write_report(self.results, self._explain_source, Path(directory).expanduser())

    def _explain_source(self, source: str) -> list[Translation]:
        return [translator.translate_detailed(source, **options) for translator, options in self._translators]

    def _repr_html_(self) -> str:
        return self.show_sections()._repr_html_()

    def __repr__(self) -> str:
        warnings = (f"Warning: {warning}" for warning in self.warnings)
        return "\n".join([self.format_scores(), *self.data_report.details(), *warnings])

    def format_scores(self) -> str:
        """Return the scores as text, one line for each model."""
        (source, target), first = self._builder.languages, self.scores[0]
        name_width = max(len(scores["name"]) for scores in self.scores)
        has_p_values = self.scores[-1]["bleu_p_value"] is not None
        lines = [f"{source} to {target}, {first['sentences']:,} sentence{'s' * (first['sentences'] != 1)}"]
        for scores in self.scores:
            bleu, chrf = (_format_score(scores, metric, has_p_values) for metric in ("bleu", "chrf"))
            lines.append(f"{scores['name']:{name_width}}  BLEU {bleu}  chrF {chrf}  exact {scores['exact_match']:6.1%}")
        if first["bleu_ci"] is not None:
            lines.append("± is a 95% confidence interval." + f" p compares with {first['name']}." * has_p_values)
        return "\n".join([*lines, f"BLEU: {first['signature']}", f"chrF: {first['chrf_signature']}"])


def compare_translators(
    models: Model | Sequence[Model] | Mapping[str, Model],
    data: DataSource | Sequence[DataSource],
    to: str | None = None,
    *,
    dev: DataSource | Sequence[DataSource] | None = None,
    encoding: str = "utf-8",
    device: str = "cpu",
    fast: bool = True,
    **options: Any,
) -> Comparison:
    """Translate `data` with each model, and compare the translations with its references.

    Args:
        models: Names, directories, Hub ids or translators; as a mapping, by label. The first is the baseline.
        to: The target language; by default the first model's second language.
        dev: A dev set to search for near copies of test sentences, besides each model's own `dev.tsv`.
        options: Those of `Translator.translate`.
    """
    loaded_models = {name: _load_model(model, device, fast) for name, model in _name_models(models).items()}
    if not loaded_models:
        raise UserError("models is empty. Give at least one model.")
    baseline = next(iter(loaded_models.values())).translator
    languages = baseline.direction(to)
    translators: list[tuple[Translator, dict[str, Any]]] = [
        (model.translator, CORPUS_OPTIONS | options | {"to": _select_target(name, model.translator, languages, to)})
        for name, model in loaded_models.items()
    ]

    pairs, data_report = load_evaluation_set(baseline, data, to, encoding)
    dev_sets = {f"the dev set of {name}": _read_dev_sources(model, languages) for name, model in loaded_models.items()}
    if dev:
        dev_sets["the dev set"] = [pair.source for pair in load_evaluation_set(baseline, dev, to, encoding).pairs]

    outputs = []
    for (name, model), (translator, model_options) in zip(loaded_models.items(), translators, strict=True):
        facts = Facts.read(model.directory) if model.directory else Facts()
        stream = translator.translate_stream((pair.source for pair in pairs), **model_options)
        outputs.append(ModelOutput(name, list(tqdm(stream, name, len(pairs), leave=False, disable=None)), facts))
    return Comparison(data_report, ResultBuilder(languages, pairs, outputs, dev_sets), translators)


def _name_models(models: Model | Sequence[Model] | Mapping[str, Model]) -> dict[str, Model]:
    """Label each model by the last part of its path or, where that is ambiguous, by the path as given."""
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    distinct_models = list(dict.fromkeys([models] if isinstance(models, str | Path | Translator) else models))
    names = [
        f"model {rank}" if isinstance(model, Translator) else Path(model).absolute().name
        for rank, model in enumerate(distinct_models, 1)
    ]
    pairs = zip(names, distinct_models, strict=True)
    return {name if names.count(name) == 1 else str(model): model for name, model in pairs}


def _load_model(model: Model, device: str, fast: bool) -> _LoadedModel:
    if isinstance(model, Translator):
        return _LoadedModel(model, None)
    translator = Translator.from_pretrained(model, device=device, fast=fast)
    return _LoadedModel(translator, None if find_shipped_pair(model) else find_model(model))


def _select_target(name: str, translator: Translator, languages: tuple[str, str], to: str | None) -> str | None:
    """Return the value of `to` with which `translator` translates between `languages`."""
    for index, direction in enumerate(translator.directions):
        if list(map(base_language, direction)) == list(map(base_language, languages)):
            return to or (direction[1] if index else None)
    directions = " and ".join(" to ".join(direction) for direction in translator.directions)
    raise UserError(f"{name} translates {directions}, not {' to '.join(languages)}. Compare models of one direction.")


def _read_dev_sources(model: _LoadedModel, languages: tuple[str, str]) -> list[str]:
    """Return the source side of the dev set that training saved beside the model, if any."""
    if not (model.directory and (path := model.directory / DEV_SET).is_file()):
        return []
    is_forward = base_language(model.translator.direction()[0]) == base_language(languages[0])
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    return [line.partition("\t")[0 if is_forward else 2] for line in lines]


def _format_score(scores: dict[str, Any], metric: str, has_p_values: bool) -> str:
    margin, p_value = scores[f"{metric}_ci"], scores[f"{metric}_p_value"]
    text = f"{scores[metric]:5.1f}" + ("" if margin is None else f" ± {margin:<4.1f}")
    return text + ("" if p_value is None else f" p={p_value:.3f}").ljust(8 * has_p_values)
