"""Learning shortlists from the training pairs."""

import numpy as np
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.store.loading import Saved
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.rows import sample_rows
from seq2seq_hf.training.translation.vocabulary import encode_sides
from seq2seq_hf.training.translation.word_alignment import Rows, align_tokens, count_tokens

_MIN_VOCAB_SIZE = 3000  # a smaller softmax is fast without a shortlist
_SAMPLE_PAIRS = 300_000
_COMMON_TOKEN_COUNT = 1500
_MAX_CANDIDATES = 32


def learn_shortlists(
    train: Dataset, recipe: Recipe, tokenizer: PreTrainedTokenizerFast, base: Saved | None
) -> dict[str, Shortlist]:
    """Return a shortlist for each target language."""
    if len(tokenizer) < _MIN_VOCAB_SIZE:
        return {}
    sides = encode_sides(sample_rows(train, _SAMPLE_PAIRS), tokenizer, recipe.languages)
    ids, shortlists = dict(zip(recipe.languages, sides, strict=True)), {}
    for source, target in recipe.directions:
        base_shortlist = base.shortlists.get(target) if base else None
        # A fine-tuned model still produces the words of its base, which only the base's shortlist covers.
        if base_shortlist or not (base and target in (base.model.config.languages or ())):
            shortlists[target] = learn_shortlist(ids[source], ids[target], len(tokenizer), base_shortlist)
    return shortlists


def learn_shortlist(sources: Rows, targets: Rows, vocab_size: int, base: Shortlist | None = None) -> Shortlist:
    """The result includes every entry of `base`. `common` is in order of frequency, the base's tokens first."""
    counts = count_tokens(targets, vocab_size)
    common = np.argsort(-counts, kind="stable")[:_COMMON_TOKEN_COUNT]
    if base:
        common = np.concatenate([base.common, common[(counts[common] > 0) & ~np.isin(common, base.common)]])
    source_ids, target_ids, link_counts = align_tokens(sources, targets, common)
    order = np.lexsort((-link_counts, source_ids))
    source_ids, target_ids = source_ids[order], target_ids[order]
    ranks = np.arange(len(source_ids)) - np.searchsorted(source_ids, source_ids)
    keep_mask = ranks < _MAX_CANDIDATES
    candidates = np.zeros((vocab_size, _MAX_CANDIDATES), np.int32)
    candidates[source_ids[keep_mask], ranks[keep_mask]] = target_ids[keep_mask]
    if base is None:
        return Shortlist(common, candidates)
    base_candidates = np.pad(base.candidates, ((0, vocab_size - len(base.candidates)), (0, 0)))
    base_candidates[(base_candidates[:, :, None] == candidates[:, None]).any(axis=2)] = 0
    return Shortlist(common, np.hstack([candidates, base_candidates]))
