"""The `evaluate` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seq2seq_hf.cli.data import ENCODING, ColumnsOption, corpora_from
from seq2seq_hf.cli.options import BeamsOption, DeviceOption, ExactOption, JsonOption, ToOption
from seq2seq_hf.errors import UserError

if TYPE_CHECKING:
    from seq2seq_hf.data import Corpus

_PERPLEXITY_LINE = (
    "{name}: Perplexity {perplexity:.1f} for each of {characters:,} characters ({unknown:,} unknown) in {poems:,} poems"
)


def evaluate(
    data: Annotated[list[str], typer.Option(metavar="FILE...", help="Pairs with references, or poems.")],
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL...", help="The first is the baseline.", show_default="en-fr"),
    ] = None,
    to: ToOption = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIRECTORY", help="Write an error analysis: index.html and report.json.")
    ] = None,
    dev: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="Warn of test sentences with near copies in these.")
    ] = None,
    beams: BeamsOption = None,
    columns: ColumnsOption = None,
    encoding: Annotated[str, ENCODING] = "utf-8",
    exact: ExactOption = False,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Score translators with BLEU and chrF, or poem models by their perplexity."""
    from seq2seq_hf.metrics.comparison import compare_translators
    from seq2seq_hf.store.folder import find_model
    from seq2seq_hf.store.loading import task_of_model
    from seq2seq_hf.translation.routes import find_shipped_pair

    models, corpora = models or ["en-fr"], corpora_from(data, columns)
    if not find_shipped_pair(models[0]) and task_of_model(find_model(models[0])) == "poem":
        if report or dev:
            raise UserError(f"--report and --dev apply to translators, and {models[0]} is a poem model.")
        scores = _score_poets(models, corpora, encoding, device)
        typer.echo(_format_json(scores) if as_json else "\n".join(map(_PERPLEXITY_LINE.format_map, scores)))
        return
    if report:
        from seq2seq_hf.metrics.report import validate_report_directory

        validate_report_directory(report.expanduser())  # before the time is spent on translating
    comparison = compare_translators(
        models,
        corpora,
        to,
        dev=dev and corpora_from(dev, columns),
        encoding=encoding,
        device=device,
        fast=not exact,
        num_beams=beams,
    )
    typer.echo(comparison.data_report, err=True)
    for warning in comparison.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(_format_json(comparison.scores) if as_json else comparison.format_scores())
    if report:
        typer.echo(f"The report is {comparison.write_report(report)}.", err=True)


def _score_poets(models: list[str], corpora: list["Corpus"], encoding: str, device: str) -> list[dict[str, Any]]:
    from seq2seq_hf import Poet, evaluate_poet

    poets = {name: Poet.from_pretrained(name, device=device) for name in models}
    return [{"name": name, **evaluate_poet(poet, corpora, encoding=encoding)} for name, poet in poets.items()]


def _format_json(scores: list[dict[str, Any]]) -> str:
    """Return one object, with each model's scores under `models`. Those of a single model are also at the top."""
    return json.dumps((scores[0] if len(scores) == 1 else {}) | {"models": scores})
