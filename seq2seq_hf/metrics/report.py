"""The evaluation report: one self-contained HTML page without scripts, and its JSON."""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rapidfuzz.distance import LCSseq

from seq2seq_hf.atomic import replace_atomically
from seq2seq_hf.errors import UserError
from seq2seq_hf.metrics.analysis import split_words
from seq2seq_hf.metrics.charts import COLORS, MARKERS, Points, draw_line_chart
from seq2seq_hf.metrics.results import GENERATOR
from seq2seq_hf.metrics.sentence_statistics import MIN_BOOTSTRAP_SENTENCES
from seq2seq_hf.text.languages import language_name
from seq2seq_hf.translation import Translation
from seq2seq_hf.translation.attention_plot import ATTENTION_CSS, format_attention
from seq2seq_hf.translation.segments import UNSPACED

type Explainer = Callable[[str], list[Translation]]
"""Returns each model's detailed translation of a source."""

PAGE, DATA = "index.html", "report.json"
SECTIONS = ("scores", "length", "frequency", "errors", "examples", "attention", "curves", "near_copies")
_GENERATOR_MARKS = {PAGE: f'<meta name="generator" content="{GENERATOR}">', DATA: f'"generator": "{GENERATOR}"'}
_DIFF_TOKEN = regex.compile(rf"(\s*+)([\w--{UNSPACED.pattern}]+|\X)", regex.V1)
_MAX_SHOWN_CHARACTERS = 2000
_MAX_PLOTTED_WORDS = 16
_MAX_PLOTTED_CHARACTERS = 200


def validate_report_directory(directory: Path) -> None:
    """Raise a `UserError` if `directory` is not writable, or has a file of the report's name that is no report."""
    try:
        existing_parent = next(path for path in (directory, *directory.absolute().parents) if path.exists())
        if not (existing_parent.is_dir() and os.access(existing_parent, os.W_OK)):
            raise UserError(f"Cannot write the report in {directory}: {existing_parent} is not a writable directory.")
        for name, mark in _GENERATOR_MARKS.items():
            if (path := directory / name).exists():
                with path.open("rb") as file:
                    if mark.encode() not in file.read(1000):
                        raise UserError(f"{path} exists and is not an evaluation report. Give another directory.")
    except OSError as error:
        raise UserError(f"Cannot write the report in {directory}: {error.strerror}.") from error


def write_report(results: dict[str, Any], explain_source: Explainer, directory: Path) -> Path:
    validate_report_directory(directory)
    contents = {
        DATA: json.dumps(results, ensure_ascii=False, indent=1) + "\n",
        PAGE: _render_template("page.html", results, explain_source, SECTIONS),
    }
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            with replace_atomically(directory / name) as staging_path:
                staging_path.write_text(content, encoding="utf-8", errors="replace")  # a file name can have surrogates
    except OSError as error:
        raise UserError(f"Cannot write the report in {directory}: {error.strerror}.") from error
    return directory / PAGE


def render_sections(results: dict[str, Any], explain_source: Explainer, sections: Sequence[str]) -> str:
    """Return an HTML fragment with its styles. Without `sections`, it has all of them."""
    if unknown_sections := [name for name in sections if name not in SECTIONS]:
        raise UserError(f"There is no section {unknown_sections[0]!r}. Choose from {', '.join(SECTIONS)}.")
    return _render_template("sections.html", results, explain_source, sections or SECTIONS)


def highlight_differences(text: str, other: str) -> Markup:
    """Return `text` as HTML, with a mark on each word that is not in its longest common subsequence with `other`."""
    tokens, other_tokens = (_DIFF_TOKEN.findall(side[:_MAX_SHOWN_CHARACTERS].rstrip()) for side in (text, other))
    html = Markup()
    for operation in LCSseq.opcodes([word for _, word in tokens], [word for _, word in other_tokens]):
        if run := tokens[operation.src_start : operation.src_end]:
            space, words = run[0][0], "".join(map("".join, run)).removeprefix(run[0][0])
            html += Markup("{}{}" if operation.tag == "equal" else "{}<mark>{}</mark>").format(space, words)
    return html + "…" * (len(text) > _MAX_SHOWN_CHARACTERS)


def _render_template(name: str, results: dict[str, Any], explain_source: Explainer, sections: Sequence[str]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    models = results["models"]
    return environment.get_template(name).render(
        results,
        sections=sections,
        source_name=language_name(results["source"]),
        target_name=language_name(results["target"]),
        colors=COLORS,
        markers=list(MARKERS.values()),
        attention_css=Markup(ATTENTION_CSS),
        min_bootstrap_sentences=MIN_BOOTSTRAP_SENTENCES,
        max_shown_characters=_MAX_SHOWN_CHARACTERS,
        highlight_differences=highlight_differences,
        draw_bucket_chart=partial(_draw_bucket_chart, models),
        draw_learning_curves=partial(_draw_learning_curves, models),
        plot_attention=partial(_plot_attention, results["rows"], explain_source),
    )


def _draw_bucket_chart(models: list[dict[str, Any]], table: str, metric: str, x_label: str, y_label: str) -> str:
    lines = [[(bucket["bucket"], bucket[metric]) for bucket in model[table]] for model in models]
    return draw_line_chart(lines, x_label, y_label)


def _draw_learning_curves(models: list[dict[str, Any]]) -> dict[str, str]:
    """Return the charts of dev score and training loss, by step and by time, by their descriptions."""
    histories = [model["training"]["history"] for model in models]
    has_bleu = any(entry.get("eval_bleu") for history in histories for entry in history)  # zero for single words
    y_labels = ({"eval_bleu": "Dev BLEU"} if has_bleu else {"eval_chrf": "Dev chrF"}) | {"loss": "Training loss"}
    charts = {}
    for y_key, y_label in y_labels.items():
        for x_key, x_label, divisor in (("step", "Steps", 1), ("seconds", "Minutes", 60)):
            lines: list[Points] = [
                [(entry[x_key] / divisor, entry[y_key]) for entry in history if {x_key, y_key} <= entry.keys()]
                for history in histories
            ]
            if any(lines):
                charts[f"{y_label} by {x_label.lower()}"] = draw_line_chart(lines, x_label, y_label)
    return charts


def _plot_attention(rows: list[dict[str, Any]], explain_source: Explainer) -> list[dict[str, Any]]:
    """Return each model's heat maps for the best, the median and the worst of the rows that are short enough."""
    rows = [row for row in rows if row["reference"].strip() and len(row["source"]) <= _MAX_PLOTTED_CHARACTERS]
    lengths = [len(split_words(row["source"])) for row in rows]
    max_length = max(_MAX_PLOTTED_WORDS, min(filter(None, lengths), default=0))
    candidates = [(row, length) for row, length in zip(rows, lengths, strict=True) if 0 < length <= max_length]
    candidates.sort(key=lambda candidate: (-sum(candidate[0]["chrf"]), -candidate[1]))
    examples = []
    for index in sorted({0, len(candidates) // 2, len(candidates) - 1}) if candidates else ():
        row, length = candidates[index]
        plots = [
            Markup("".join(format_attention(sentence, "word" if length > 2 else "token") for sentence in sentences))
            for sentences in (translation.sentences for translation in explain_source(row["source"]))
        ]
        if any(plots):
            examples.append({"row": row, "plots": plots})
    return examples
