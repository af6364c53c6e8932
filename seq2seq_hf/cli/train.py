"""The `train` command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from seq2seq_hf.cli.data import ENCODING, ColumnsOption, MaxPairsOption, NoCleanOption, corpora_from
from seq2seq_hf.errors import UserError


def train(
    recipe: Annotated[str | None, typer.Argument(help="A YAML file, or a built-in recipe's name.")] = None,
    data: Annotated[list[str] | None, typer.Option(metavar="FILE...", help="Files, URLs or Hub ids.")] = None,
    dev: Annotated[list[str] | None, typer.Option(metavar="FILE...", help="A dev set; else one is cut.")] = None,
    test: Annotated[list[str] | None, typer.Option(metavar="FILE...", help="A test set, scored at the end.")] = None,
    source: Annotated[str | None, typer.Option(metavar="LANG", help="The source language, such as en.")] = None,
    target: Annotated[str | None, typer.Option(metavar="LANG", help="The target language, such as fr.")] = None,
    task: Annotated[Literal["translation", "poem"] | None, typer.Option(help="poem for a poem model.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIRECTORY", help="The directory that ends as the model.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="Train for this long.")] = None,
    epochs: Annotated[float | None, typer.Option(metavar="N", help="Train for this many passes.")] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Train for this many updates.")] = None,
    start_from: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="A model to fine-tune.")] = None,
    both_directions: Annotated[bool, typer.Option("--both-directions", help="Learn the way back too.")] = False,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seeds everything.", show_default="1")] = None,
    columns: ColumnsOption = None,
    encoding: Annotated[str | None, ENCODING] = None,
    max_pairs: MaxPairsOption = None,
    no_clean: NoCleanOption = False,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE...", help="Any setting, such as model.cell=gru.")
    ] = None,
) -> None:
    """Train a translator or a poem model. The same command resumes a run that was stopped."""
    from seq2seq_hf.data import Cleaning
    from seq2seq_hf.training.recipe import load_recipe

    if max_pairs and not data:
        raise UserError("--max-pairs applies to --data. In a recipe, set max_pairs on each corpus.")
    options: dict[str, Any] = {
        "data": data and corpora_from(data, columns, max_pairs),
        "dev": dev and corpora_from(dev, columns),
        "test": test and corpora_from(test, columns),
        "source": source,
        "target": target,
        "task": task,
        "out": out,
        "minutes": minutes,
        "epochs": epochs,
        "steps": steps,
        "start_from": start_from,
        "both_directions": both_directions or None,
        "seed": seed,
        "encoding": encoding,
        "cleaning": Cleaning.off() if no_clean else None,
    }
    settings = _parse_assignments(assignments or []) | {
        name: value for name, value in options.items() if value is not None
    }
    load_recipe(recipe, settings)  # report an invalid setting before the slow imports below
    from seq2seq_hf import heap
    from seq2seq_hf import train as run_training

    heap.keep_freed_memory()
    if signal := run_training(recipe, **settings).signal:
        raise typer.Exit(128 + signal)


def _parse_assignments(assignments: list[str]) -> dict[str, Any]:
    import yaml

    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        group, _, name = key.rpartition(".")
        try:
            if not equals:
                raise ValueError
            (settings.setdefault(group, {}) if group else settings)[name] = yaml.safe_load(text)
        except (ValueError, TypeError, yaml.YAMLError):
            raise UserError(f"--set takes KEY=VALUE, such as model.cell=gru, not {assignment!r}.") from None
    return settings
