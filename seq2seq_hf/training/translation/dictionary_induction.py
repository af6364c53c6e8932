"""Inducing a bilingual dictionary from the corpus.

A corpus of sentences has few single words, and a model that has never seen one pads it out or repeats it.
"""

from collections.abc import Sequence

import numpy as np
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.text.profile_learning import get_profiles
from seq2seq_hf.text.spans import WORD
from seq2seq_hf.text.tokenizer import plain_backend, tokens_of
from seq2seq_hf.text.typography import normalize_apostrophes
from seq2seq_hf.training.rows import sample_rows
from seq2seq_hf.training.translation.vocabulary import SIDES, encode_texts
from seq2seq_hf.training.translation.word_alignment import align_tokens, count_tokens

_SAMPLE_PAIRS = 50_000
_MAX_SENTENCE_WORDS = 15  # alignment is quadratic in this
_MIN_LINK_COUNT, _MIN_DICE = 2, 0.25


def induce_dictionary(
    train: Dataset, tokenizer: PreTrainedTokenizerFast, languages: tuple[str, str]
) -> list[tuple[str, str]]:
    """Return source words with their translations. In a script without capitals, a token serves as a word."""
    sample, sides = sample_rows(train, _SAMPLE_PAIRS), []
    for side, code in zip(SIDES, languages, strict=True):
        profile = get_profiles(tokenizer.init_kwargs)[code]
        texts = [normalize_apostrophes(text, profile.typography.apostrophe) for text in sample[side]]
        if 2 * sum(text[:1].isupper() for text in texts) > len(texts):
            usual_forms = profile.masking.usual_forms
            sides.append([[usual_forms.get(word, word) for word in WORD.findall(text.lower())] for text in texts])
        else:
            backend = plain_backend(tokenizer)
            rows = (tokens_of(ids, backend) for ids in encode_texts(texts, backend))
            sides.append([[token.strip() for token in row if token.strip().isalpha()] for row in rows])
    return match_words(*sides)


def match_words(sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """Return the word pairs that are mutual best matches by the Dice coefficient of their alignment counts."""
    word_ids: dict[str, int] = {}
    pairs = [
        [[word_ids.setdefault(word, len(word_ids)) for word in words] for words in pair]
        for pair in zip(sources, targets, strict=True)
        if 0 < min(map(len, pair)) <= max(map(len, pair)) <= _MAX_SENTENCE_WORDS
    ]
    if not pairs:
        return []
    words, (source_rows, target_rows) = list(word_ids), zip(*pairs, strict=True)
    source_ids, target_ids, link_counts = align_tokens(source_rows, target_rows, np.array([]))
    totals = count_tokens(source_rows, len(words))[source_ids] + count_tokens(target_rows, len(words))[target_ids]
    dice = 2 * link_counts / totals
    keep_mask = (link_counts >= _MIN_LINK_COUNT) & (dice >= _MIN_DICE)
    for ids in (source_ids, target_ids):
        best_dice = np.zeros(len(words))
        np.maximum.at(best_dice, ids, dice)
        keep_mask &= dice == best_dice[ids]
    matches = zip(source_ids[keep_mask], target_ids[keep_mask], strict=True)
    return [(words[source_id], words[target_id]) for source_id, target_id in matches]
