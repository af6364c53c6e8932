"""The poem model: the translator's decoder on its own, as a Hugging Face causal language model.

A recurrent state retains little of the prompt or of the previous line, so the model has two more inputs:

- Each recurrent layer is followed by attention over all earlier tokens. It copies keywords from the prompt and
  tracks which of them the poem already contains.
- Each step reads the tokens in the same column of the previous line, which verse parallels in sense and tone.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin
from transformers.utils import ModelOutput, can_return_tuple

from .configuration import RnnLMConfig
from .decoder import Decoder, RnnCache
from .pretrained import RnnPreTrainedModel, token_loss
from .recurrent import dropout, pre_norm

_TOKENS_ABOVE = 2  # most words have one or two characters
_PLAIN_HEAD_STD = 0.3


@dataclass
class TextCache(RnnCache):
    input_ids: Tensor | None = None  # (batch, length): the tokens so far, in which the previous line is looked up
    keys_values: list[Tensor] = field(default_factory=list)  # for each layer (batch, 2, heads, length, head size)
    key_mask: Tensor | None = None  # (batch, length): false at padding

    def reorder_cache(self, beam_idx: Tensor) -> None:
        super().reorder_cache(beam_idx)
        self.keys_values = [tensor.index_select(0, beam_idx) for tensor in self.keys_values]
        if self.input_ids is not None and self.key_mask is not None:
            self.input_ids, self.key_mask = self.input_ids[beam_idx], self.key_mask[beam_idx]


@dataclass
class RnnLMOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # (batch, length, vocabulary)
    features: Tensor | None = None  # (batch, length, embedding), in place of the logits if asked for
    cache: RnnCache | None = None
    hidden_states: tuple[Tensor, ...] | None = None


class SelfAttention(nn.Module):
    """Causal multi-head attention. It has no position encoding, because the recurrent layer below supplies order."""

    def __init__(self, config: RnnLMConfig) -> None:
        super().__init__()
        self.heads, self.dropout = config.self_attention_heads, config.dropout
        self.norm = pre_norm(config)
        self.query_key_value = nn.Linear(config.hidden_size, 3 * config.hidden_size)
        self.output = nn.Linear(config.hidden_size, config.hidden_size)

    def forward(self, hidden: Tensor, past: Tensor | None, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Update `hidden` `(batch, length, hidden)`, and append its keys and values to `past`."""
        projected = self.query_key_value(self.norm(hidden)).unflatten(-1, (3, self.heads, -1)).permute(0, 2, 3, 1, 4)
        keys_values = projected[:, 1:] if past is None else torch.cat([past, projected[:, 1:]], dim=3)
        keys, values = keys_values.unbind(1)
        context = nn.functional.scaled_dot_product_attention(projected[:, 0], keys, values, mask)
        update = self.output(context.transpose(1, 2).flatten(2))
        return hidden + dropout(update, self.dropout, self.training), keys_values


class RnnForCausalLM(RnnPreTrainedModel, GenerationMixin):
    config: RnnLMConfig
    _tied_weights_keys = {"lm_head.weight": "decoder.embedding.tokens.weight"}  # noqa: RUF012

    def __init__(self, config: RnnLMConfig) -> None:
        super().__init__(config)
        self.decoder = Decoder(config)
        width = self.decoder.embedding.width
        self.above = nn.Linear(_TOKENS_ABOVE * width, width, bias=False) if config.reads_line_above else None
        attention_count = config.decoder_layers if config.self_attention_heads else 0
        self.self_attentions = nn.ModuleList(SelfAttention(config) for _ in range(attention_count))
        self.lm_head = nn.Linear(self.decoder.feature_size, config.vocab_size)
        if config.line_filter_bytes:  # a buffer, so that every way of saving the model includes it
            self.register_buffer("line_filter", torch.zeros(config.line_filter_bytes, dtype=torch.uint8))
        self.generation_config.max_length = 256  # generate() would otherwise stop at 20 tokens
        self.post_init()

    def _head_std(self) -> float:
        """Without a norm the features start small, and under a small softmax the states saturate to make up for it."""
        return super()._head_std() if self.config.residual or self.config.tie_word_embeddings else _PLAIN_HEAD_STD

    def get_input_embeddings(self) -> nn.Embedding:
        return self.decoder.embedding.tokens

    def set_input_embeddings(self, value: Any) -> None:
        self.decoder.embedding.tokens = value

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        cache: RnnCache | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        output_hidden_states: bool | None = None,
        return_features: bool = False,
        num_items_in_batch: torch.Tensor | int | None = None,
        **kwargs: Any,
    ) -> RnnLMOutput:
        """Score the next token at each position of `input_ids` `(batch, length)`, which may be padded on either side.

        With `return_features` the softmax layer is left to the caller, who may need only a part of it.
        """
        cache = cache if isinstance(cache, TextCache) else TextCache()  # generate() starts with a key-value cache
        length = input_ids.shape[1]
        mask = torch.ones_like(input_ids).bool() if attention_mask is None else attention_mask[:, -length:].bool()
        input_ids = input_ids.masked_fill(~mask, self.config.pad_token_id or 0)
        all_ids = input_ids if cache.input_ids is None else torch.cat([cache.input_ids, input_ids], dim=1)
        hidden = self.decoder.embedding(input_ids)
        if self.above is not None:
            hidden = hidden + self.above(self.decoder.embedding(self.get_tokens_above(all_ids, length)).flatten(2))
        if mask.all():
            hidden_states, cache = self._run_layers(hidden, cache, mask, None)
        else:  # padding would change the recurrent state, so it is moved behind each row's tokens and back again
            order = mask.logical_not().argsort(dim=1, stable=True)
            lengths = mask.sum(dim=1).clamp(min=1)
            hidden_states, cache = self._run_layers(_reorder(hidden, order), cache, mask.gather(1, order), lengths)
            hidden_states = tuple(_reorder(hidden, order.argsort()) for hidden in hidden_states)
        cache.input_ids = all_ids
        features = self.decoder.output(self.decoder.norm(self.decoder.feed_forward(hidden_states[-1])))
        if return_features:
            return RnnLMOutput(features=features, cache=cache if use_cache else None)
        logits = self.lm_head(features)
        return RnnLMOutput(
            loss=None if labels is None else token_loss(logits[:, :-1], labels[:, 1:], num_items_in_batch),
            logits=logits,
            cache=cache if (labels is None if use_cache is None else use_cache) else None,
            hidden_states=hidden_states if output_hidden_states else None,
        )

    def _run_layers(
        self, hidden: Tensor, cache: TextCache, mask: Tensor, lengths: Tensor | None
    ) -> tuple[tuple[Tensor, ...], TextCache]:
        """Return the input and each layer's output, and a new cache. `mask` `(batch, length)` is false at padding."""
        key_mask = mask if cache.key_mask is None else torch.cat([cache.key_mask, mask], dim=1)
        positions = torch.arange(key_mask.shape[1], device=mask.device)
        visible = key_mask[:, None, None] & (positions <= positions[cache.length :, None])  # (batch, 1, length, keys)
        hidden_states, next_cache = [hidden], TextCache(length=len(positions), key_mask=key_mask)
        for depth, layer in enumerate(self.decoder.layers):
            hidden, state = layer(hidden, cache.states[depth] if cache.states else None, lengths)
            next_cache.states.append(state)
            if self.self_attentions:
                past = cache.keys_values[depth] if cache.keys_values else None
                hidden, keys_values = self.self_attentions[depth](hidden, past, visible)
                next_cache.keys_values.append(keys_values)
            hidden_states.append(hidden)
        return tuple(hidden_states), next_cache

    def get_tokens_above(self, ids: Tensor, length: int) -> Tensor:
        """For the token after each of the last `length`, return two from its column on in the previous line.

        The result is `(batch, length, 2)`. Past the end of the previous line it repeats that line's terminator.
        """
        positions = torch.arange(ids.shape[1], device=ids.device)
        is_break = (ids[:, :, None] == ids.new_tensor(self.config.line_break_ids or [])).any(dim=-1)
        breaks = (positions * is_break).cummax(dim=1).values  # the latest at or before each position
        latest = breaks[:, -length:]
        earlier = breaks.gather(1, (latest - 1).clamp(min=0))
        first = earlier + 1 + positions[-length:] - latest
        above = torch.stack([(first + step).minimum(latest) for step in range(_TOKENS_ABOVE)], dim=-1)
        return ids.gather(1, above.flatten(1)).view(above.shape)


def _reorder(hidden: Tensor, order: Tensor) -> Tensor:
    return hidden.take_along_dim(order[:, :, None], dim=1)
