"""What the Translate tab shows beside a translation: word links, alternatives, confidence and attention."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from seq2seq_hf.translation import Sentence, Translation
from seq2seq_hf.translation.attention_plot import MAX_PLOT_COUNT, format_attention
from seq2seq_hf.ui.markup import format_note

type Span = tuple[int, int]

_MAX_WORD_GAP = 200  # characters of markup or whitespace between two words of a sentence
_MIN_RELATIVE_WEIGHT = 0.5  # of a word's largest attention weight, for a source word to be linked
_SCORE_LEGEND = "Score is the log-probability per token: the closer to 0, the likelier."
_CONFIDENCE_LEGEND = "The darker a word's shade, the less sure the model was of it."
_ATTENTION_LEGEND = "Each row shows where the model looked as it wrote that word. </s> marks the end of the sentence."


class WordLink(NamedTuple):
    """A word of the translation and the words that it came from, as offsets in code points."""

    target: Span
    sources: list[Span]


def link_words(text: str, translation: Translation) -> list[list[WordLink]]:
    """Return the links of each sentence of `translation`, into `text` and `translation.text`."""
    sentences = translation.sentences
    sources = _locate_words(text, [(sentence.source, sentence.source_spans) for sentence in sentences])
    targets = _locate_words(translation.text, [(sentence.text, sentence.word_spans) for sentence in sentences])
    links = []
    for sentence, source_spans, target_spans in zip(sentences, sources, targets, strict=True):
        max_weights = sentence.alignment.max(axis=1, keepdims=True, initial=0)
        # Without attention, the alignment is only a diagonal prior.
        is_linked = (sentence.alignment >= _MIN_RELATIVE_WEIGHT * max_weights) & (sentence.attention is not None)
        links.append(
            [
                WordLink(target, [span for span, flag in zip(source_spans, row, strict=True) if span and flag])
                for target, row in zip(target_spans, is_linked, strict=True)
                if target
            ]
        )
    return links


def compose_links(first: Sequence[list[WordLink]], second: Sequence[list[WordLink]]) -> list[list[WordLink]]:
    """Return `second`, whose sources are words of the pivot text, with the sources that `first` gives those words."""
    sources = {offset: link.sources for links in first for link in links for offset in range(*link.target)}
    return [
        [
            WordLink(link.target, sorted({span for start, _ in link.sources for span in sources.get(start, ())}))
            for link in links
        ]
        for links in second
    ]


def _locate_words(text: str, sentences: Sequence[tuple[str, list[Span]]]) -> Iterator[list[Span | None]]:
    """Yield the offsets in `text` of each sentence's words. Line wrapping and markup may lie between them."""
    offset = 0
    for sentence, word_spans in sentences:
        offset = max(offset, text.find(sentence, offset))
        spans: list[Span | None] = []
        for word in (sentence[start:end] for start, end in word_spans):
            start = text.find(word, offset, offset + _MAX_WORD_GAP + len(word))
            spans.append((start, offset := start + len(word)) if start >= 0 else None)
        yield spans


def format_explanation(translation: Translation, links: Sequence[list[WordLink]] | None = None) -> str:
    """Return a section for each sentence. With `links`, an alternative that can replace its sentence is a button."""
    sections = []
    for index, sentence in enumerate(translation.sentences):
        words = links[index] if links else []
        displayed_text = translation.text[words[0].target[0] : words[-1].target[1]] if words else ""
        is_replaceable = displayed_text.split() == sentence.text.split()
        reading = _format_alternatives(sentence, is_replaceable) + _format_confidence(sentence)
        sections.append(f'<section class="sentence"><div>{reading}</div>{_format_plot(sentence, index)}</section>')
    seed = "" if translation.seed is None else format_note(f"Seed {translation.seed} gives this result again.")
    return seed + "".join(sections)


def _format_alternatives(sentence: Sentence, is_replaceable: bool) -> str:
    if len(sentence.alternatives) < 2:
        return ""
    items = "".join(
        f'<button type="button" class="alternative"{"" if is_replaceable else " disabled"}>'
        f'<span dir="auto">{escape(text)}</span> <span class="score">{score:.2f}</span></button>'
        for text, score in sentence.alternatives
    )
    return f"<h2>Alternatives</h2>{items}{format_note(_SCORE_LEGEND)}"


def _format_confidence(sentence: Sentence) -> str:
    words = " ".join(
        f'<span style="--doubt:{1 - word.confidence:.2f}" title="{word.confidence:.0%} sure">{escape(word.text)}</span>'
        for word in sentence.words
    )
    return f'<h2>Confidence</h2><p class="words" dir="auto">{words}</p>{format_note(_CONFIDENCE_LEGEND)}'


def _format_plot(sentence: Sentence, index: int) -> str:
    if sentence.attention is None:
        content = format_note("This model has no attention: it reads the whole sentence into one vector.")
    elif index >= MAX_PLOT_COUNT:
        content = format_note(f"Only the first {MAX_PLOT_COUNT} sentences get a grid.")
    else:
        content = format_attention(sentence) + format_note(_ATTENTION_LEGEND)
    return f"<div><h2>Attention</h2>{content}</div>"
