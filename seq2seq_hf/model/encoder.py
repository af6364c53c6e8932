"""The stack that reads the source sentence."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput, can_return_tuple

from .attention import add_positions
from .configuration import RnnSeq2SeqConfig
from .recurrent import Embedding, mirror_positions, pre_norm, recurrent_layers


@dataclass
class EncoderOutput(ModelOutput):
    """Every tensor is batch first, because generate() repeats them along that dimension for beams."""

    last_hidden_state: Tensor | None = None  # (batch, source, hidden)
    mask: Tensor | None = None  # (batch, source), true at tokens
    last_states: Tensor | None = None  # (batch, layers, parts of the state, hidden)
    hidden_states: tuple[Tensor, ...] | None = None


class Encoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: RnnSeq2SeqConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(config)
        self.layers = recurrent_layers(config, config.encoder_layers, self.embedding.width, config.bidirectional)
        self.norm = pre_norm(config)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        output_hidden_states: bool | None = None,
        inputs_embeds: Tensor | None = None,
        **kwargs: Any,
    ) -> EncoderOutput:
        """Encode `input_ids` `(batch, source)` or their `inputs_embeds`, padded on the right."""
        embedded = self.embedding(input_ids, inputs_embeds)
        if attention_mask is None and input_ids is not None:
            attention_mask = input_ids.ne(self.config.pad_token_id or 0)
        mask = (embedded.new_ones(embedded.shape[:2]) if attention_mask is None else attention_mask).bool()
        if not mask[:, 0].all():
            raise ValueError("Each source needs at least one token, and padding on the right (padding_side='right').")
        lengths = mask.sum(dim=1)
        mirror = mirror_positions(lengths, mask.shape[1]) if self.config.bidirectional else None
        keeps_state = self.config.start_from_encoder
        hidden_states, states = [embedded], []
        for layer in self.layers:
            hidden, state = layer(hidden_states[-1], None, lengths if keeps_state else None, mirror)
            hidden_states.append(hidden)
            states.append(state)
        output = self.norm(hidden_states[-1])
        return EncoderOutput(
            last_hidden_state=add_positions(output) if self.config.residual else output,
            mask=mask,
            last_states=torch.stack([torch.stack(state, dim=1) for state in states], dim=1) if keeps_state else None,
            hidden_states=tuple(hidden_states) if output_hidden_states else None,
        )
