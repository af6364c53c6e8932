"""Attention to the source: by dot products (Vaswani et al., 2017) or additively (Bahdanau et al., 2015)."""

import functools
import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .configuration import RnnSeq2SeqConfig
from .recurrent import dropout, pre_norm


class Memory(NamedTuple):
    """The source as one attention layer sees it, computed once for each sentence."""

    keys: Tensor  # (batch, heads, size, source)
    values: Tensor  # (batch, heads, source, size)
    padding: Tensor  # (batch, heads, 1, source): zero at tokens, hugely negative at padding


class Attention(nn.Module):
    """Adds to each target position a weighted mean of the source. A subclass says how the weights are scored."""

    def __init__(self, config: RnnSeq2SeqConfig, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.uses_positions = config.residual
        self.norm = pre_norm(config)
        self.query = nn.Linear(config.hidden_size, config.hidden_size)
        self.key_value = nn.Linear(config.hidden_size, 2 * config.hidden_size)
        self.output = nn.Linear(config.hidden_size, config.hidden_size)
        self.dropout = config.dropout

    def score(self, queries: Tensor, memory: Memory) -> Tensor:
        """From `(batch * heads, target, size)` to `(batch * heads, target, source)`, with padding ruled out."""
        raise NotImplementedError

    def remember(self, source: Tensor, mask: Tensor) -> Memory:
        """Project the encoder's output `(batch, source, hidden)`; `mask` `(batch, source)` is true at tokens."""
        keys, values = self.key_value(source).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        padding = keys.new_zeros(mask.shape).masked_fill(~mask, torch.finfo(keys.dtype).min / 2)
        return Memory(keys.mT.contiguous(), values.contiguous(), padding[:, None, None].repeat(1, self.heads, 1, 1))

    def forward(self, hidden: Tensor, memory: Memory, offset: int) -> tuple[Tensor, Tensor]:
        """Update `hidden` `(batch, target, hidden)`, which starts at position `offset`; also return the weights."""
        inputs = self.norm(hidden)
        if self.uses_positions:
            inputs = add_positions(inputs, offset)
        (batch, target, width), heads = hidden.shape, self.heads
        # All rows that share a memory go through it in one product.
        queries = self.query(inputs).view(len(memory.keys), -1, heads, width // heads).transpose(1, 2)
        weights = self.score(queries.flatten(0, 1), memory).softmax(dim=-1)  # (batch * heads, target, source)
        context = torch.bmm(weights, memory.values.flatten(0, 1)).view(queries.shape).transpose(1, 2)
        update = self.output(context.reshape(batch, target, width))
        return hidden + dropout(update, self.dropout, self.training), weights.unflatten(0, (-1, heads))


class MultiHeadAttention(Attention):
    def __init__(self, config: RnnSeq2SeqConfig) -> None:
        super().__init__(config, config.attention_heads)

    def score(self, queries: Tensor, memory: Memory) -> Tensor:
        scale = queries.shape[-1] ** -0.5
        return torch.baddbmm(memory.padding.flatten(0, 1), queries, memory.keys.flatten(0, 1), alpha=scale)


class AdditiveAttention(Attention):
    def __init__(self, config: RnnSeq2SeqConfig) -> None:
        super().__init__(config, heads=1)
        self.energy = nn.Linear(config.hidden_size, 1, bias=False)

    def score(self, queries: Tensor, memory: Memory) -> Tensor:
        pairs = queries[:, :, None] + memory.keys.mT  # (batch, target, source, hidden)
        return self.energy(pairs.tanh()).squeeze(-1) + memory.padding[:, 0]


ATTENTION_CLASSES = {"multihead": MultiHeadAttention, "additive": AdditiveAttention}


def add_positions(hidden: Tensor, offset: int = 0) -> Tensor:
    """Add sinusoidal positions to `(batch, length, hidden)`, so that attention can move along the source."""
    end = offset + hidden.shape[1]
    return (
        hidden + _sinusoids(1 << max(end, 128).bit_length(), hidden.shape[2], hidden.dtype, hidden.device)[offset:end]
    )


@functools.lru_cache(maxsize=16)
def _sinusoids(length: int, width: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    rates = torch.exp(-math.log(500) * torch.arange(width // 2) / (width // 2))
    angles = torch.arange(length)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1).to(device, dtype)
