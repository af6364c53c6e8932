"""What a detailed translation holds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seq2seq_hf.translation.attention_plot import Html, PlotUnit, plot_sentences


class Alternative(NamedTuple):
    text: str
    score: float
    """The log-probability, divided by the length in tokens to the power of the length penalty."""


class Word(NamedTuple):
    text: str
    confidence: float
    """The probability of the word, given the source and the words before it."""


@dataclass(frozen=True)
class Sentence:
    """One sentence, or one clause of a very long one."""

    source: str
    text: str
    alternatives: list[Alternative]
    """Best first; the first is `text`."""
    words: list[Word]
    source_words: list[str]
    """The words of `source`, then the end token `</s>`."""
    attention: np.ndarray | None
    """`(words, source_words)`, each row summing to one; None for a model without attention."""
    word_spans: list[tuple[int, int]]
    """The start and end of each of `words` in `text`. Only whitespace lies between them."""
    source_spans: list[tuple[int, int]]
    """The same for `source`, without the end token."""
    alignment: np.ndarray
    """`(words, source_spans)`: `attention` without the end token or, without attention, a diagonal prior."""
    tokens: list[str]
    """The tokens that the model wrote, then the end token. A copied span is one marker."""
    source_tokens: list[str]
    """The tokens that it read, likewise."""
    token_attention: np.ndarray | None
    """`(tokens, source_tokens)`, each row summing to one; None for a model without attention."""

    def plot_attention(self, by: PlotUnit = "word") -> Html:
        """Return the attention heat map, by `word` or by `token`, for a notebook."""
        return plot_sentences(self.text, [self], by)

    def _repr_html_(self) -> str:
        return self.plot_attention()._repr_html_()


@dataclass(frozen=True)
class Translation:
    text: str
    sentences: list[Sentence]
    seed: int | None
    """The seed that repeats a sampled translation."""

    def __str__(self) -> str:
        return self.text

    def plot_attention(self, by: PlotUnit = "word") -> Html:
        """Return the attention heat map of each sentence, by `word` or by `token`, for a notebook."""
        return plot_sentences(self.text, self.sentences, by)

    def _repr_html_(self) -> str:
        return self.plot_attention()._repr_html_()
