"""Translating the units of parsed documents with any function from texts to aligned texts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from seq2seq_hf.documents.projection import AlignedText, project_spans
from seq2seq_hf.documents.units import Unit

if TYPE_CHECKING:  # an exported pipeline carries this module, and has no glossary
    from seq2seq_hf.documents.glossary import Glossary

BATCH_CHARACTERS = 100_000  # enough to fill the model's batches with sentences of similar length

type TextTranslator = Callable[[list[Unit]], list[AlignedText]]
"""Translates each unit's text, copying each placeholder exactly once, and aligns the sentences that have spans."""


def translate_units(
    units: Sequence[Unit],
    stages: Sequence[TextTranslator],
    glossary: Glossary | None = None,
) -> Iterator[float]:
    """Translate `units` in place, and yield the finished fraction of their text after each batch.

    Each of `stages` is applied in turn, so two stages pivot through a third language.
    """
    total_count = sum(len(unit.text) for unit in units)
    translated_count = 0
    for batch in batch_by_size(units, lambda unit: len(unit.text)):
        translated_count += sum(len(unit.text) for unit in batch)
        if glossary is not None:
            for unit in batch:
                glossary.mask_terms(unit)
        for translate_texts in stages:
            for unit, translation in zip(batch, translate_texts(batch), strict=True):
                if translation.text != unit.text:
                    unit.spans = project_spans(unit.text, unit.spans, translation) if unit.spans else []
                    unit.text, unit.is_modified = translation.text, True
        yield translated_count / total_count


def batch_by_size[Item](items: Iterable[Item], get_size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Yield consecutive `items` in batches of about `BATCH_CHARACTERS`."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += get_size(item) + 1
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
