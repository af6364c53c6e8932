"""Initializing a translator from a base model that has another vocabulary, and perhaps another language."""

import numpy as np
import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.model import RnnForSeq2SeqLM
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG
from seq2seq_hf.training.initialization import copy_weights, is_indexed_by_token
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.rows import sample_text
from seq2seq_hf.training.translation.vocabulary import SIDES, encode_sides
from seq2seq_hf.training.translation.word_alignment import align_tokens, count_tokens
from seq2seq_hf.translation import Translator

_SAMPLE_CHARACTERS = 200_000  # the base model translates these in a few seconds
_UNUSED_TOKEN_PENALTY = 5.0


@torch.no_grad()
def initialize_from_base(
    model: RnnForSeq2SeqLM, base: Saved, recipe: Recipe, tokenizer: PreTrainedTokenizerFast, train: Dataset
) -> None:
    """Copy the weights of `base` into `model`. A new token starts near the mean of the base tokens that spell it."""
    base_vocabulary, special_tokens = base.tokenizer.get_vocab(), tokenizer.all_special_tokens

    def find_base_ids(token: str) -> int | list[int]:
        if token in base_vocabulary:
            return base_vocabulary[token]
        if token in special_tokens:
            return [base.model.config.decoder_start_token_id]
        return [piece.id for piece in base.tokenizer.backend_tokenizer.model.tokenize(token)]

    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    copy_weights(model, base.model, list(map(find_base_ids, tokens)))
    _initialize_aligned_embeddings(model, base, recipe, tokenizer, train)


def _initialize_aligned_embeddings(
    model: RnnForSeq2SeqLM, base: Saved, recipe: Recipe, tokenizer: PreTrainedTokenizerFast, train: Dataset
) -> None:
    """Initialize each token of a new language from its counterparts in the language that it replaces.

    For English-German from English-French: the base translates the English into French, which is then aligned with
    the German. `Hund` starts as `chien`, so the model translates word for word from its first step.
    """
    known_sides = [side for side, code in enumerate(recipe.languages) if code in (base.model.config.languages or ())]
    if len(known_sides) != 1:
        return
    known_side, new_side = known_sides[0], 1 - known_sides[0]
    rows, translator = sample_text(train, _SAMPLE_CHARACTERS), Translator(*base)
    texts = rows[SIDES[known_side]]
    if target := dict(translator.directions).get(recipe.languages[known_side]):
        texts = translator.translate(texts, target, num_beams=1, format="lines", check_language=False)
    ids = encode_sides(rows, tokenizer, recipe.languages)
    reserved_ids = np.flatnonzero(count_tokens(ids[known_side], len(tokenizer)))  # the known language needs these
    base_ids, new_ids, link_counts = align_tokens(base.tokenizer(texts)["input_ids"], ids[new_side], reserved_ids)
    fractions = torch.tensor(link_counts**2 / np.bincount(new_ids, link_counts**2)[new_ids], dtype=torch.float32)
    for name, parameter in model.named_parameters():
        if is_indexed_by_token(name):
            base_rows = base.model.get_parameter(name)[base_ids].movedim(0, -1).mul(fractions).movedim(-1, 0)
            parameter.index_fill_(0, torch.from_numpy(new_ids), 0).index_add_(0, torch.from_numpy(new_ids), base_rows)
    if new_side == 1 and not recipe.both_directions:  # otherwise each base token ties with its new counterpart
        is_unused = count_tokens(ids[1], len(tokenizer)) == 0
        is_unused[tokenizer.convert_tokens_to_ids([*NUMBER_FLAG, *MARKERS])] = False
        model.lm_head.bias[torch.from_numpy(is_unused)] -= _UNUSED_TOKEN_PENALTY
