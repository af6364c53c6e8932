"""The files that a run saves beside its model: its recipe, metrics, curves and dev set."""

import shutil
from pathlib import Path
from typing import Any

from seq2seq_hf.data import Splits
from seq2seq_hf.store.facts import CorpusFacts, Facts
from seq2seq_hf.store.folder import CONFIG, CURVES, DEV_SET, RECIPE, placeholder_path
from seq2seq_hf.store.recipe_file import read_recipe, write_recipe
from seq2seq_hf.training.hardware import describe_hardware
from seq2seq_hf.training.history import downsample_history, draw_curves
from seq2seq_hf.training.output_directory import OutputDirectory
from seq2seq_hf.training.plan import Plan
from seq2seq_hf.training.recipe import CARD_SETTINGS, Recipe
from seq2seq_hf.training.trainer import Run

_MACHINE_SETTINGS = {"bf16", "use_cpu"}  # a saved value could fail, or idle a GPU, on another machine


def create_initial_facts(recipe: Recipe, splits: Splits) -> Facts:
    """Return what is known before the first step. Each checkpoint saves it, so the data's terms follow the weights."""
    return Facts(
        **{name: getattr(recipe, name) for name in CARD_SETTINGS if name != "corpora"},
        **Facts.inherited_from(recipe.start_from),
        finished=False,
        pairs=len(splits.train),
        corpora=[CorpusFacts.model_validate(corpus, from_attributes=True) for corpus in splits.corpora],
    )


def create_final_facts(run: Run, scores: dict[str, Any], history: list[dict[str, float]]) -> Facts:
    """`scores` has the fields of `Facts` that final scoring produced."""
    state = run.schedule.state
    measurements = {
        "finished": run.schedule.is_finished,
        "hardware": describe_hardware(run.plan.use_cpu),
        "parameters": run.model.num_parameters(),
        "steps": state.steps,
        "epochs": round(state.epochs_done, 2),
        "seconds": round(state.seconds, 1),
        "tokens_per_second": round(state.tokens / state.seconds),
        "bf16": run.plan.bf16,
        "history": downsample_history(history),
    }
    return run.facts.model_copy(update=measurements | scores)


def write_report(directory: Path, plan: Plan, splits: Splits, facts: Facts) -> None:
    base = facts.fine_tuned_from
    if base and (base != str(plan.start_from) or Path(base).exists()):
        base = placeholder_path(base)
    settings = plan.dump_settings(exclude=_MACHINE_SETTINGS) | {"from": base}
    if not plan.dev:
        settings["dev_size"] = len(splits.dev or ())
        if splits.dev:
            rows = zip(*(splits.dev[column] for column in splits.dev.column_names[:2]), strict=True)
            lines = ("\t".join(" ".join(cell.replace("\t", " ").splitlines()) for cell in row) for row in rows)
            (directory / DEV_SET).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    _write_recipe_and_facts(directory, settings, facts)
    draw_curves(facts.history).savefig(directory / CURVES, dpi=110)


def update_card_settings(directory: OutputDirectory, recipe: Recipe, splits: Splits) -> Facts | None:
    """Apply the card settings of `recipe` to a finished run. Return its new facts, or None if nothing changes."""
    saved_facts, requested_facts = directory.read_facts(), create_initial_facts(recipe, splits)
    changes = {name: getattr(requested_facts, name) for name in CARD_SETTINGS if getattr(recipe, name)}
    if (facts := saved_facts.model_copy(update=changes)) == saved_facts:
        return None
    with directory.stage_files("the card's settings") as staging_directory:
        shutil.copyfile(directory.path / CONFIG, staging_directory / CONFIG)
        settings = read_recipe(directory.path) if (directory.path / RECIPE).is_file() else None
        _write_recipe_and_facts(staging_directory, settings, facts)
    return facts


def _write_recipe_and_facts(directory: Path, settings: dict[str, Any] | None, facts: Facts) -> None:
    facts.write(directory)
    if settings is not None:
        settings = settings | facts.model_dump(include=set(CARD_SETTINGS), exclude_defaults=True)
        write_recipe(directory, {name: value for name, value in settings.items() if value is not None})
