"""The settings that shape a model, saved beside its weights as `config.json`."""

from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

FORMAT_VERSION = 2
CELLS = ("lstm", "gru", "rnn")
ATTENTIONS = ("multihead", "additive", "none")


@strict
class RnnConfig(PreTrainedConfig):
    """What every model here has: embeddings, a stack of recurrent layers and a softmax.

    Args:
        cell: `lstm`, `gru` or `rnn` (plain tanh).
        embedding_size: Width of the token embeddings; `hidden_size` if not given.
        decoder_layers: Depth of the stack that writes text.
        feed_forward_ratio: How much wider than `hidden_size` the decoder's last, feed-forward layer is; 0 for none.
        residual: Pre-norm residual layers. Without it layers are simply stacked, as in the classic tutorials.
        tie_word_embeddings: One matrix for all embeddings and the softmax.
        int8_storage: Whether the saved matrices are int8 with a scale for each row. They load as floats.
        format_version: The layout of the saved files. A release refuses one that it does not know.
    """

    keys_to_ignore_at_inference = ["cache"]  # noqa: RUF012
    # generate() asks for this when it builds a cache of its own, which these models ignore.
    attribute_map = {"num_hidden_layers": "decoder_layers"}  # noqa: RUF012

    vocab_size: int = 4000
    cell: str = "lstm"
    hidden_size: int = 256
    embedding_size: int | None = None
    decoder_layers: int = 1
    feed_forward_ratio: int = 2
    residual: bool = True
    dropout: float | int = 0.1
    tie_word_embeddings: bool = True
    pad_token_id: int | None = 1
    bos_token_id: int | None = None
    eos_token_id: int | list[int] | None = 2
    use_cache: bool = True
    int8_storage: bool = False
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(
                f"This model was saved in format {self.format_version}, and this release of seq2seq-hf reads "
                f"formats up to {FORMAT_VERSION}. Upgrade seq2seq-hf to open it."
            )
        self.format_version = FORMAT_VERSION  # which the next save writes
        self.embedding_size = self.embedding_size or self.hidden_size
        self._require_choice("cell", CELLS)
        self._require_positive("vocab_size", "hidden_size", "embedding_size", "decoder_layers")
        if self.feed_forward_ratio < 0:
            raise ValueError(f"feed_forward_ratio is {self.feed_forward_ratio}; it must be at least 0.")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout is {self.dropout}; it must be at least 0 and below 1.")
        super().__post_init__(**kwargs)

    def _require_choice(self, name: str, choices: tuple[str, ...]) -> None:
        if getattr(self, name) not in choices:
            raise ValueError(f"{name} is {getattr(self, name)!r}; choose one of {', '.join(choices)}.")

    def _require_positive(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) < 1:
                raise ValueError(f"{name} is {getattr(self, name)}; it must be at least 1.")


@strict
class RnnSeq2SeqConfig(RnnConfig):
    """A recurrent encoder-decoder. See `RnnConfig` for the settings that it shares.

    Args:
        attention: `multihead` (scaled dot product), `additive` (Bahdanau et al., 2015) or `none`.
        bidirectional: Read the source both ways, each direction with half of `hidden_size`.
        start_from_encoder: Start the decoder from the encoder's last state instead of zeros.
        languages: The source and the target language.
        both_directions: Whether the model also learned to translate from the second language to the first.
    """

    model_type = "rnn_seq2seq"

    attention: str = "multihead"
    attention_heads: int = 4
    encoder_layers: int = 2
    bidirectional: bool = True
    start_from_encoder: bool = False
    languages: list[str] | None = None
    both_directions: bool = False
    decoder_start_token_id: int = 3
    is_encoder_decoder: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self._require_choice("attention", ATTENTIONS)
        self._require_positive("attention_heads", "encoder_layers")
        if self.attention == "none" and not self.start_from_encoder:
            raise ValueError("With attention 'none' the decoder would never see the source. Set start_from_encoder.")
        if self.hidden_size % 2:
            raise ValueError(f"hidden_size is {self.hidden_size}; it must be even.")
        if self.attention == "multihead" and self.hidden_size % self.attention_heads:
            raise ValueError(
                f"hidden_size is {self.hidden_size}; it must be a multiple of attention_heads ({self.attention_heads})."
            )


@strict
class RnnLMConfig(RnnConfig):
    """A recurrent language model. See `RnnConfig` for the settings that it shares.

    Args:
        reads_line_above: Show each step the tokens in the same place of the line before.
        line_break_ids: The tokens after which a line begins.
        self_attention_heads: Heads of the attention over earlier tokens that follows each layer; 0 for none.
        line_filter_bytes: Size of the Bloom filter of training lines that is stored with the weights; 0 for none.
    """

    model_type = "rnn_lm"

    decoder_layers: int = 2
    reads_line_above: bool = True
    line_break_ids: list[int] | None = None
    self_attention_heads: int = 0
    line_filter_bytes: int = 0
    bos_token_id: int | None = 3

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.self_attention_heads < 0 or self.hidden_size % (self.self_attention_heads or 1):
            raise ValueError(
                f"self_attention_heads is {self.self_attention_heads}; "
                f"it must be 0 or a divisor of hidden_size ({self.hidden_size})."
            )
