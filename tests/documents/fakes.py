"""Fake translators with exact word alignments."""

import numpy as np
import regex

from seq2seq_hf.documents import Glossary, parse_document
from seq2seq_hf.documents.projection import AlignedText, SentenceAlignment
from seq2seq_hf.documents.translation import translate_units
from seq2seq_hf.documents.units import iterate_units

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{N}]--\p{Han}]+|\S", regex.V1)


def find_words(text):
    return [match.span() for match in _WORD.finditer(text)]


def align_texts(source, target, source_indices=None):
    """Align target word i with source word `source_indices[i]`; by default, with the word at the same fraction."""
    source_words, target_words = find_words(source), find_words(target)
    if source_indices is None:
        source_indices = [index * len(source_words) // len(target_words) for index in range(len(target_words))]
    weights = np.eye(len(source_words))[source_indices]
    return AlignedText(target, [SentenceAlignment(source_words, target_words, weights)])


def copy_text(text):
    return align_texts(text, text)


def swap_case(text):
    return align_texts(text, text.swapcase())


def reverse_words(text):
    words = [text[start:end] for start, end in find_words(text)]
    return align_texts(text, " ".join(reversed(words)), list(reversed(range(len(words)))))


def return_constant(target):
    return lambda text: align_texts(text, target + "".join(regex.findall(r"\p{Co}", text)))


def translate_document(source, format, translate_text=swap_case, glossary=None, language="fr"):
    document = parse_document(source, format, language)
    stages = [lambda units: [translate_text(unit.text) for unit in units]]
    glossary = Glossary(glossary) if isinstance(glossary, dict) else glossary
    list(translate_units(list(iterate_units(document.parts)), stages, glossary))
    return document.serialize()


def get_unit_texts(source, format):
    """Return what the model would read, with `X` for each placeholder."""
    units = iterate_units(parse_document(source, format, "fr").parts)
    return [regex.sub(r"\p{Co}", "X", unit.text) for unit in units]
