"""The training log as text, as data for `metrics.json` and as a plot. This module does not import PyTorch."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_LOSS_POINTS = 200
_SAVED_KEYS = ("step", "seconds", "loss", "eval_loss", "eval_bleu", "eval_chrf", "eval_perplexity")


def format_log_entry(entry: dict[str, float]) -> str:
    return f"epoch {entry['epoch']:.1f}, loss {entry['loss']:.2f}, {entry['tokens'] / entry['seconds']:,.0f} tokens/s"


def downsample_history(history: list[dict[str, float]]) -> list[dict[str, float]]:
    """Return every evaluation, and at most 200 points of the training loss."""
    losses = [entry for entry in history if "loss" in entry]
    evaluations = [entry for entry in history if "eval_loss" in entry]
    entries = losses[:: len(losses) // (_MAX_LOSS_POINTS + 1) + 1] + evaluations
    return [{key: round(entry[key], 3) for key in _SAVED_KEYS if key in entry} for entry in entries]


def draw_curves(history: list[dict[str, float]]) -> "Figure":
    from matplotlib.figure import Figure

    panels = {"Loss for each token": {"loss": "training", "eval_loss": "dev"}}
    if any("eval_bleu" in entry for entry in history):
        panels["Dev score, greedy"] = {"eval_bleu": "BLEU", "eval_chrf": "chrF"}
    if any("eval_perplexity" in entry for entry in history):
        panels["Dev score"] = {"eval_perplexity": "perplexity for each character"}
    figure = Figure(figsize=(4.6 * len(panels), 3.3), layout="constrained")
    for axes, (title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for key, label in curves.items():
            if points := [(entry["seconds"] / 60, entry[key]) for entry in history if key in entry]:
                axes.plot(*zip(*points, strict=True), label=label, marker="" if key == "loss" else "o")
        axes.set(title=title, xlabel="minutes", xlim=(0, None), ylim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False)
    return figure
