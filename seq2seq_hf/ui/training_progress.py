"""A job's progress as HTML. The charts scale with the page while their text keeps its size."""

import math
import statistics
from collections.abc import Sequence
from html import escape

from seq2seq_hf.ui.catalog import RUNS_DIRECTORY
from seq2seq_hf.ui.markup import format_message, format_note, format_table
from seq2seq_hf.ui.training_job import Job, Run

_SAMPLE_SEPARATOR = "  →  "
_SMOOTHING_RADIUS = 2
_MAX_SAMPLE_ROWS, _SAMPLE_SENTENCE_COUNT = 5, 2


def format_progress(job: Job) -> str:
    charts = [_format_chart(job.runs, "Training loss", "loss"), _format_chart(job.runs, "Dev BLEU", "eval_bleu")]
    legend = "".join(
        f'<span class="series-{index}">{escape(run.label)}</span>' for index, run in enumerate(job.runs) if run.label
    )
    explanation = format_note(
        "Loss falls as the model learns. BLEU, from 0 to 100, scores sentences that it has not trained on."
    )
    figures = f'<p class="legend">{legend}</p><div class="columns">{"".join(charts)}</div>{explanation}'
    samples = "".join(table for run in job.runs for table in _format_samples(run, len(job.runs)))
    return f'{_format_status(job)}{figures if any(charts) else ""}<div class="columns samples">{samples}</div>'


def _format_status(job: Job) -> str:
    if job.error:
        return format_message(job.error)
    if not job.is_running:
        names = " and ".join(f"{RUNS_DIRECTORY}/{run.directory.name}" for run in job.runs if run.is_saved)
        return f'<p class="status">{"Stopped early" if job.is_stopping else "Done"}. Saved as {escape(names)}.</p>'
    run = next((run for run in job.runs if not run.is_saved), job.runs[-1])
    if job.is_stopping or run.progress >= 1:
        status = "Scoring and saving…"
    elif run.history:
        status = f"Training {run.directory.name}: update {run.history[-1]['step']:,}, {run.progress:.0%} done"
    else:
        status = "Reading the data and learning a vocabulary…"
    progress = sum(run.progress for run in job.runs) / len(job.runs)
    return f'<progress aria-label="Training" value="{progress:.3f}"></progress><p class="status">{escape(status)}</p>'


def _format_chart(runs: Sequence[Run], title: str, key: str) -> str:
    series = [[(entry["step"], entry[key]) for entry in run.history if key in entry] for run in runs]
    if not any(series):
        return ""
    if key == "loss":
        series = list(map(_smooth_points, series))
    max_step = max(run.settings.get("steps") or (run.history[-1]["step"] if run.history else 1) for run in runs)
    peak = max(value for points in series for _, value in points)
    max_value = 10 * math.ceil(peak / 10) if peak > 10 else max(math.ceil(peak), 1)
    lines = "".join(
        f'<polyline class="series-{index}" points="'
        + " ".join(
            f"{100 * step / max_step:.1f},{100 - 100 * value / max_value:.1f}" for step, value in points[:1] + points
        )
        + '"/>'
        for index, points in enumerate(series)
    )
    last_values = " and ".join(f"{points[-1][1]:.1f}" for points in series if points)
    return (
        f'<figure class="chart"><figcaption>{title}: {last_values}</figcaption>'
        f'<div class="y-axis"><span>{max_value}</span><span>{max_value / 2:g}</span><span>0</span></div>'
        '<svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">'
        f'<path d="M0 0H100M0 50H100M0 100H100"/>{lines}</svg>'
        f'<div class="x-axis"><span>0</span><span>updates</span><span>{max_step:,}</span></div></figure>'
    )


def _smooth_points(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return a running median, since the loss of a single batch is noisy."""
    return [
        (
            step,
            statistics.median(
                value for _, value in points[max(index - _SMOOTHING_RADIUS, 0) : index + _SMOOTHING_RADIUS + 1]
            ),
        )
        for index, (step, _) in enumerate(points)
    ]


def _format_samples(run: Run, run_count: int) -> list[str]:
    """Return a table for each sample sentence, with a row for each evaluation that changed its translation."""
    rows_by_source: dict[str, list[tuple[int, str]]] = {}
    for step, samples in run.samples:
        for source, _, translation in (sample.partition(_SAMPLE_SEPARATOR) for sample in samples):
            rows = rows_by_source.setdefault(source, [])
            if not rows or rows[-1][1] != translation:
                rows.append((step, translation))
    sources = sorted(list(rows_by_source)[:_SAMPLE_SENTENCE_COUNT], key=len, reverse=True)
    tables = []
    for source in sources[: _SAMPLE_SENTENCE_COUNT // run_count]:
        rows = rows_by_source[source]
        rows = rows if len(rows) <= _MAX_SAMPLE_ROWS else rows[:2] + rows[2 - _MAX_SAMPLE_ROWS :]
        tables.append(format_table(["Update", f"{run.label}: {source}" if run.label else source], rows))
    return tables
