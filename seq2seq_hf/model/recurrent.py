"""Embeddings and recurrent layers.

No layer is fed the output of a later one, so each runs over a whole sequence in one fused library call.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .configuration import RnnConfig

State = tuple[Tensor, ...]  # each (batch, hidden): the output, and for an LSTM the memory cell too

_MODULES = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}
_STEPS: dict[str, Callable[..., State | Tensor]] = {
    "lstm": torch.lstm_cell,
    "gru": torch.gru_cell,
    "rnn": torch.rnn_tanh_cell,
}
# Embeddings enter the residual stream this small, so that the layers above them matter from the first step.
_EMBEDDING_SCALE = 0.3


def pre_norm(config: RnnConfig) -> nn.Module:
    """The norm before a layer of a residual model; a classic model has none."""
    return nn.LayerNorm(config.hidden_size) if config.residual else nn.Identity()


def dropout(hidden: Tensor, rate: float, training: bool) -> Tensor:
    """As in PyTorch, whose Bernoulli draws take a fifth of a step on a processor. Here one draw serves eight units."""
    if not (training and rate):
        return hidden
    dropped = round(256 * rate)
    draws = torch.empty(-(-hidden.numel() // 8), dtype=torch.int64, device=hidden.device).random_(-(2**63), None)
    kept = draws.view(torch.uint8)[: hidden.numel()].view(hidden.shape).ge_(min(dropped, 255))  # bytes convert fastest
    return hidden * kept.to(hidden.dtype).mul_(256 / max(256 - dropped, 1))


class Embedding(nn.Module):
    """Token ids `(batch, length)` to the first layer's input `(batch, length, width)`."""

    def __init__(self, config: RnnConfig) -> None:
        super().__init__()
        size = config.embedding_size or config.hidden_size
        self.width = config.hidden_size if config.residual else size
        self.scale = _EMBEDDING_SCALE if config.residual else 1.0
        self.tokens = nn.Embedding(config.vocab_size, size)
        self.widen = nn.Identity() if size == self.width else nn.Linear(size, self.width, bias=False)
        # The softmax wants small rows in a tied matrix, and the layers want unit-sized inputs.
        self.norm = nn.LayerNorm(self.width) if config.residual or config.tie_word_embeddings else nn.Identity()
        self.dropout = config.dropout

    def forward(self, ids: Tensor | None, embeddings: Tensor | None = None) -> Tensor:
        """`embeddings` `(batch, length, embedding)` replace the lookup of `ids`."""
        if (ids is None) == (embeddings is None):
            raise ValueError("Pass either token ids or their embeddings (inputs_embeds).")
        embeddings = self.tokens(ids) if embeddings is None else embeddings
        return dropout(self.norm(self.widen(embeddings)) * self.scale, self.dropout, self.training)


class Recurrence(nn.Module):
    """One direction of one layer, with the same interface for every kind of cell."""

    def __init__(self, cell: str, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.cell = cell
        self.rnn = _MODULES[cell](input_size, hidden_size, batch_first=True)

    def forward(
        self, inputs: Tensor, state: State | None = None, lengths: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Run over `inputs` `(batch, length, input)`; return `(batch, length, hidden)` and the last state.

        With `lengths` the state is taken after each row's own last token. That is slower, so give them only if the
        state of a padded batch is needed.
        """
        if inputs.shape[1] == 1 and not self.training:
            state = self.step(inputs[:, 0], state or self.zero_state(inputs))
            return state[0][:, None], state
        start = None if state is None else self._for_torch(tuple(part[None].contiguous() for part in state))
        if lengths is None:
            outputs, last = self.rnn(inputs, start)
        else:
            packed = pack_padded_sequence(inputs, lengths.cpu(), batch_first=True, enforce_sorted=False)
            packed, last = self.rnn(packed, start)
            outputs, _ = pad_packed_sequence(packed, batch_first=True, total_length=inputs.shape[1])
        return outputs, tuple(part[0] for part in self._from_torch(last))

    def step(self, inputs: Tensor, state: State) -> State:
        """Advance by one token `(batch, input)`: several times faster than the whole-sequence call."""
        return self._from_torch(_STEPS[self.cell](inputs, self._for_torch(state), *self.rnn.all_weights[0]))

    def zero_state(self, inputs: Tensor) -> State:
        return (inputs.new_zeros(len(inputs), self.rnn.hidden_size),) * (2 if self.cell == "lstm" else 1)

    def _for_torch(self, state: State) -> State | Tensor:
        return state if self.cell == "lstm" else state[0]

    @staticmethod
    def _from_torch(state: State | Tensor) -> State:
        return (state,) if isinstance(state, Tensor) else tuple(state)


class RecurrentLayer(nn.Module):
    """A recurrence, one-way or two-way, with its norm, dropout and residual connection."""

    def __init__(self, config: RnnConfig, input_size: int, bidirectional: bool = False) -> None:
        super().__init__()
        size = config.hidden_size // 2 if bidirectional else config.hidden_size
        self.residual = config.residual
        self.norm = pre_norm(config)
        self.forwards = Recurrence(config.cell, input_size, size)
        self.backwards = Recurrence(config.cell, input_size, size) if bidirectional else None
        self.dropout = config.dropout

    def forward(
        self, hidden: Tensor, state: State | None = None, lengths: Tensor | None = None, mirror: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Transform `hidden` `(batch, length, hidden)`. A two-way layer needs `mirror`, from `mirror_positions`."""
        inputs = self.norm(hidden)
        outputs, last = self.forwards(inputs, state, lengths)
        if self.backwards is not None and mirror is not None:
            mirrored, first = self.backwards(_take(inputs, mirror), None, lengths)
            outputs = torch.cat([outputs, _take(mirrored, mirror)], dim=-1)
            last = tuple(torch.cat(halves, dim=-1) for halves in zip(last, first, strict=True))
        outputs = dropout(outputs, self.dropout, self.training)
        return (hidden + outputs if self.residual else outputs), last


def recurrent_layers(config: RnnConfig, depth: int, input_size: int, bidirectional: bool = False) -> nn.ModuleList:
    sizes = [input_size] + [config.hidden_size] * (depth - 1)
    return nn.ModuleList(RecurrentLayer(config, size, bidirectional) for size in sizes)


def mirror_positions(lengths: Tensor, width: int) -> Tensor:
    """Flat indices `(batch * width,)` that reverse each row within its own length and leave its padding last.

    A backward pass over rows turned this way never reads padding before a token, without packed sequences.
    """
    positions = torch.arange(width, device=lengths.device)
    mirrored = torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)
    return (mirrored + width * torch.arange(len(lengths), device=lengths.device)[:, None]).flatten()


def _take(hidden: Tensor, positions: Tensor) -> Tensor:
    return hidden.flatten(0, 1).index_select(0, positions).view(hidden.shape)
