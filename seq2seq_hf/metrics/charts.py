"""The report's line charts, as SVG data URLs. They hold no user text: the page supplies the legend."""

import base64
import io
from collections.abc import Sequence
from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

type Points = Sequence[tuple[float | str, float]]

# Okabe and Ito's colors for color-blind readers. Each model also has a marker, as a matplotlib code and a character.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "*": "★"}
_MARKERS_PER_LINE = 10


def draw_line_chart(lines: Sequence[Points], x_label: str, y_label: str) -> str:
    """Draw one line for each model. A string as an x value is a category."""
    figure = Figure(figsize=(4.4, 2.9))
    axes = figure.add_axes((0.13, 0.16, 0.84, 0.8), xlabel=x_label, ylabel=y_label)
    for points, color, marker in zip(lines, cycle(COLORS), cycle(MARKERS)):
        if points:
            interval = len(points) // (_MARKERS_PER_LINE + 1) + 1
            axes.plot(*zip(*points, strict=True), color=color, marker=marker, markersize=5, markevery=interval)
    if not any(isinstance(points[0][0], str) for points in lines if points):
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_ylim(0, 1.06 * max(y for points in lines for _, y in points) or 1)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
