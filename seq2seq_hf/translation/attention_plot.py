"""A sentence's attention as an HTML heat map, for notebooks, the demo and the evaluation report.

The browser draws it, so labels in any script are readable without fonts on the server.
"""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Literal

from seq2seq_hf.errors import UserError
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG
from seq2seq_hf.text.tokenizer import END

if TYPE_CHECKING:
    from seq2seq_hf.translation.results import Sentence

type PlotUnit = Literal["word", "token"]

MAX_PLOT_COUNT = 10
_TOKEN_SPELLINGS = str.maketrans(
    {" ": "▁", NUMBER_FLAG: "<number>"} | {marker: f"<span {rank}>" for rank, marker in enumerate(MARKERS, 1)}
)

# The repeated class outranks the table styles of Jupyter and Gradio.
ATTENTION_CSS = """
.attention-plot { width: fit-content; max-width: 100%; max-height: 80vh; overflow: auto; }
.attention-plot.attention-plot {
  table { width: auto; margin: 0; border: none; border-collapse: separate; border-spacing: 0; table-layout: auto; }
  table :is(tr, tr:nth-child(n), tr:nth-child(n):hover) { border: none; background: none; }
  th, thead td { position: sticky; background: var(--attention-background, var(--jp-layout-color0, Canvas)); }
  th, td { border: none; line-height: 1.2; }
  th { font-size: 13px; font-weight: normal; white-space: nowrap; }
  th span { display: inline-block; max-inline-size: 8em; overflow: hidden; text-overflow: ellipsis; }
  thead td { top: 0; left: 0; z-index: 1; padding: 0; }
  thead th { top: 0; padding: 0 0 4px; text-align: center; vertical-align: bottom; }
  thead th span { writing-mode: vertical-rl; }
  tbody th { left: 0; padding: 0 6px 0 0; text-align: right; vertical-align: middle; }
  tbody td {
    box-sizing: border-box; width: 22px; min-width: 22px; height: 22px; padding: 1px; print-color-adjust: exact;
    background: rgb(99 102 241 / calc(0.06 + var(--weight) * 1.1)) content-box;
  }
}
"""


class Html:
    """Markup that a notebook displays. `str()` returns it."""

    def __init__(self, markup: str) -> None:
        self._markup = markup

    def __str__(self) -> str:
        return self._markup

    def _repr_html_(self) -> str:
        # Without these classes, Jupyter typesets the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self._markup}</div>'


def format_attention(sentence: "Sentence", by: PlotUnit = "word") -> str:
    """Return a table with the source as columns and the translation as rows; empty for a model without attention."""
    if by == "word":
        rows, columns, attention = [word.text for word in sentence.words], sentence.source_words, sentence.attention
    else:
        rows, columns = (
            [token.translate(_TOKEN_SPELLINGS) for token in side] for side in (sentence.tokens, sentence.source_tokens)
        )
        attention = sentence.token_attention
    if attention is None:
        return ""
    head = "".join(_format_label(label, "col") for label in columns)
    body = "".join(
        f"<tr>{_format_label(label, 'row')}"
        + "".join(f'<td style="--weight:{weight:.2f}" title="{weight:.0%}"></td>' for weight in weights)
        + "</tr>"
        for label, weights in zip(rows, attention.tolist(), strict=True)
    )
    return (
        f'<div class="attention-plot" role="group" aria-label="Attention by {by}" tabindex="0">'
        f"<table><thead><tr><td></td>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def plot_sentences(text: str, sentences: Sequence["Sentence"], by: PlotUnit) -> Html:
    """Return the translation `text` above the heat maps of its first `MAX_PLOT_COUNT` sentences."""
    if by not in ("word", "token"):
        raise UserError(f"by is {by!r}; choose 'word' or 'token'.")
    plots = "".join(format_attention(sentence, by) for sentence in sentences[:MAX_PLOT_COUNT])
    note = ""
    if sentences and not plots:
        note = "<p><small>This model has no attention to plot.</small></p>"
    elif len(sentences) > MAX_PLOT_COUNT:
        note = f"<p><small>These are the first {MAX_PLOT_COUNT} of {len(sentences):,} sentences.</small></p>"
    return Html(
        f'<style>{ATTENTION_CSS}</style><p dir="auto" style="white-space:pre-wrap">{escape(text)}</p>'
        f'<div style="display:flex;flex-wrap:wrap;gap:16px 32px;align-items:start">{plots}</div>{note}'
    )


def _format_label(label: str, scope: str) -> str:
    title = "The token that ends a sentence" if label == END else label
    return f'<th scope="{scope}" title="{escape(title)}"><span dir="auto">{escape(label)}</span></th>'
