"""The stack that writes text, one token after another, and the state that it carries between tokens."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from torch import Tensor, nn

from .attention import Attention, Memory
from .configuration import RnnConfig
from .recurrent import Embedding, State, dropout, pre_norm, recurrent_layers


@dataclass
class RnnCache:
    """All that the decoder remembers. The states do not grow with the text written so far."""

    states: list[State] = field(default_factory=list)  # one for each layer; empty means zeros
    memories: list[Memory] = field(default_factory=list)  # one for each attention layer
    length: int = 0

    def reorder_cache(self, beam_idx: Tensor) -> None:
        """Follow the surviving beams. The beams of one sentence have equal memories, so those can stay."""
        self.states = [tuple(part.index_select(0, beam_idx) for part in state) for state in self.states]

    def select(self, rows: Tensor) -> None:
        """Keep only `rows`, in that order; a row may be named more than once."""
        self.reorder_cache(rows)
        if self.memories and len(self.memories[0].keys) > 1:  # one sentence's memory serves any number of rows
            self.memories = [Memory(*(part.index_select(0, rows) for part in memory)) for memory in self.memories]

    def get_seq_length(self) -> int:
        return self.length


class Decoded(NamedTuple):
    features: Tensor  # (batch, target, embedding): what the softmax layer reads
    cache: RnnCache
    hidden_states: tuple[Tensor, ...]  # the embeddings, then each layer's output
    attentions: tuple[Tensor, ...]  # each (batch, heads, target, source)


class FeedForward(nn.Module):
    """Mixes what attention fetched with the decoder's state, for less than another recurrent layer costs."""

    def __init__(self, config: RnnConfig) -> None:
        super().__init__()
        self.norm = pre_norm(config)
        self.widen = nn.Linear(config.hidden_size, config.feed_forward_ratio * config.hidden_size)
        self.narrow = nn.Linear(self.widen.out_features, config.hidden_size)
        self.dropout = config.dropout

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + dropout(self.narrow(self.widen(self.norm(hidden)).relu_()), self.dropout, self.training)


class Decoder(nn.Module):
    """Recurrent layers, each followed by attention if there is a source to attend to."""

    def __init__(self, config: RnnConfig, attentions: list[Attention] | None = None) -> None:
        super().__init__()
        self.embedding = Embedding(config)
        self.layers = recurrent_layers(config, config.decoder_layers, self.embedding.width)
        self.attentions = nn.ModuleList(attentions)
        self.feed_forward = FeedForward(config) if config.feed_forward_ratio else nn.Identity()
        self.norm = pre_norm(config)
        # A tied softmax needs a map of its own into the embeddings' space, or it keeps predicting its input.
        projected = config.tie_word_embeddings
        self.feature_size = self.embedding.tokens.embedding_dim if projected else config.hidden_size
        self.output = nn.Linear(config.hidden_size, self.feature_size) if projected else nn.Identity()

    def forward(self, ids: Tensor | None, cache: RnnCache, embeddings: Tensor | None = None) -> Decoded:
        """Read `ids` `(batch, target)` or their `embeddings`, carrying on from `cache`, which is left as it was."""
        hidden = self.embedding(ids, embeddings)
        states, hidden_states, attentions = [], [hidden], []
        attention_layers = iter(zip(self.attentions, cache.memories, strict=True))
        for depth, layer in enumerate(self.layers):
            hidden, state = layer(hidden, cache.states[depth] if cache.states else None)
            if cache.memories:
                attention, memory = next(attention_layers)
                hidden, weights = attention(hidden, memory, cache.length)
                attentions.append(weights)
            states.append(state)
            hidden_states.append(hidden)
        advanced = replace(cache, states=states, length=cache.length + hidden.shape[1])
        features = self.output(self.norm(self.feed_forward(hidden)))
        return Decoded(features, advanced, tuple(hidden_states), tuple(attentions))
