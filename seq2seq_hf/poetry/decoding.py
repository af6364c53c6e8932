"""Sample a batch of poems under constraints."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from seq2seq_hf.poetry.backends import Backend
from seq2seq_hf.poetry.constraints import FormLogitsProcessor
from seq2seq_hf.poetry.request import Request
from seq2seq_hf.sampling import draw

type Prompts = list[list[list[int]]]
"""The prompts that a batch's rows take in turn; then, for guidance, the same prompts without the title."""


class Sample(NamedTuple):
    ids: list[int]
    """Without the end token."""
    log_probability: float
    """The mean over the characters that the model chose."""
    title_gain: float
    """By how much the title raises that mean; 0 without guidance."""


@torch.inference_mode()
def sample_poems(
    backend: Backend,
    prompts: Prompts,
    form: FormLogitsProcessor,
    penalties: Sequence[LogitsProcessor],
    request: Request,
    generators: Sequence[np.random.Generator],
) -> list[Sample]:
    """Sample one poem for each generator. The processors see no prompt, so their `prompt_length` must be 0.

    With guidance, the model reads each poem after both prompts, and what the title makes likelier is made likelier
    still (classifier-free guidance, Sanchez et al., 2023). Unlike `generate()`, this needs no global seed.
    """
    model, row_count = backend.model, len(generators)
    end, pad = form.alphabet.tokens.end, form.alphabet.tokens.pad
    forced_ids = map(form.get_forced_token, itertools.count())
    opening = list(itertools.takewhile(lambda token: token not in (None, end), forced_ids))
    distinct = [ids for variants in prompts for ids in variants]
    length = max(map(len, distinct))
    inputs = torch.tensor([[pad] * (length - len(ids)) + [*ids, *opening] for ids in distinct], device=model.device)
    output = model(inputs, inputs != pad, return_features=True, use_cache=True)  # once for all rows
    pass_count, variant_count = len(prompts), len(prompts[0])
    indices = torch.arange(len(distinct), device=inputs.device).view(pass_count, variant_count)
    copies = indices[:, torch.arange(row_count) % variant_count].flatten()
    log_probabilities = model.lm_head(output.features[:, -1]).log_softmax(dim=-1)[copies]
    cache, ids = output.cache, inputs[:1, length:].expand(row_count, -1)
    cache.reorder_cache(copies)
    totals, counts = np.zeros((pass_count, row_count)), np.zeros(row_count)
    for step in itertools.count(len(opening)):
        if (forced := form.get_forced_token(step)) is None:
            log_probabilities = log_probabilities.unflatten(0, (pass_count, row_count))
            scores: Tensor = log_probabilities[-1].lerp(log_probabilities[0], request.topic_strength)
            for processor in (form, *penalties):
                scores = processor(ids, scores)  # type: ignore[arg-type]
            uniforms = np.array([generator.random() for generator in generators])
            tokens = draw(scores.cpu().numpy(), uniforms, request.temperature, request.top_k, request.top_p)
            is_character = form.alphabet.is_character[tokens]
            totals += log_probabilities.cpu().numpy()[:, np.arange(row_count), tokens] * is_character
            counts += is_character
            next_ids = torch.from_numpy(tokens).to(ids.device)[:, None]
        else:
            next_ids = ids.new_full((row_count, 1), forced)
        if next_ids.eq(end).all():
            break
        ids = torch.cat([ids, next_ids], dim=1)
        if form.get_forced_token(step + 2) != end:  # else only the last stop and the end token remain
            log_probabilities, cache = backend.decode_step(next_ids.repeat(pass_count, 1), cache)
    means = totals / np.maximum(counts, 1)
    return [
        Sample([token for token in row if token != end], float(conditional), float(conditional - unconditional))
        for row, conditional, unconditional in zip(ids.tolist(), means[0], means[-1], strict=True)
    ]
