"""The translator: a recurrent encoder-decoder with attention, as a Hugging Face model.

Design choices, each of which the config can turn off:
- pre-norm residual layers, and a two-way encoder;
- multi-head attention after every decoder layer, with sinusoidal positions on both sides;
- one embedding matrix for source, target and softmax.
There is no input feeding: it would force training to go token by token.
The decoder's first token names the target language, so one model can translate both ways.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin
from transformers.utils import ModelOutput, can_return_tuple

from .attention import ATTENTION_CLASSES
from .configuration import RnnSeq2SeqConfig
from .decoder import Decoder, RnnCache
from .encoder import Encoder, EncoderOutput
from .pretrained import IGNORED_LABEL, RnnPreTrainedModel, token_loss

if TYPE_CHECKING:  # transformers saves and fetches every sibling that it sees imported
    from .pipeline import TranslationPipeline  # noqa: F401

_UPLOAD_OPTIONS = {"commit_message", "private", "token", "revision", "create_pr"}


@dataclass
class RnnSeq2SeqOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # (batch, target, vocabulary)
    features: Tensor | None = None  # (batch, target, embedding), in place of the logits if asked for
    cache: RnnCache | None = None
    decoder_hidden_states: tuple[Tensor, ...] | None = None
    decoder_attentions: tuple[Tensor, ...] | None = None  # generate() reads it; there is no self-attention
    cross_attentions: tuple[Tensor, ...] | None = None  # each (batch, heads, target, source)
    encoder_hidden_states: tuple[Tensor, ...] | None = None


class RnnForSeq2SeqLM(RnnPreTrainedModel, GenerationMixin):
    config: RnnSeq2SeqConfig
    save_hooks: tuple[Callable[[Path], None], ...] = ()  # the installed package adds the pipeline's modules
    _tied_weights_keys = {  # noqa: RUF012
        "decoder.embedding.tokens.weight": "encoder.embedding.tokens.weight",
        "lm_head.weight": "encoder.embedding.tokens.weight",
    }

    def __init__(self, config: RnnSeq2SeqConfig) -> None:
        super().__init__(config)
        attention = ATTENTION_CLASSES.get(config.attention)
        self.encoder = Encoder(config)
        self.decoder = Decoder(config, [attention(config) for _ in range(config.decoder_layers)] if attention else [])
        self.lm_head = nn.Linear(self.decoder.feature_size, config.vocab_size)
        self.generation_config.max_length = 256  # generate() would otherwise stop at 20 tokens
        self.post_init()

    def save_pretrained(self, save_directory: Any, *args: Any, push_to_hub: bool = False, **kwargs: Any) -> None:  # type: ignore[override]
        """As usual, and so that `pipeline("translation", ...)` works on the result."""
        task = {"impl": "pipeline.TranslationPipeline", "pt": ["AutoModelForSeq2SeqLM"], "type": "text"}
        self.config.custom_pipelines = {"translation": task}
        super().save_pretrained(save_directory, *args, **kwargs)
        for hook in self.save_hooks:
            hook(Path(save_directory))
        if push_to_hub:  # the base class would upload before the hooks
            options = {name: kwargs[name] for name in kwargs.keys() & _UPLOAD_OPTIONS}
            self.push_to_hub(kwargs.get("repo_id") or Path(save_directory).name, **options)

    def generate(self, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """As usual. `encoder_outputs` may be a tuple, and `decoder_start_token_id` the tokenizer's tensor."""
        if kwargs.get("encoder_outputs") is not None:
            kwargs["encoder_outputs"] = self._complete_encoder_outputs(
                kwargs["encoder_outputs"], kwargs.get("attention_mask")
            )
        if isinstance(start_ids := kwargs.get("decoder_start_token_id"), Tensor):
            kwargs["decoder_start_token_id"] = start_ids.tolist()
        return super().generate(*args, **kwargs)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embedding.tokens

    def set_input_embeddings(self, value: Any) -> None:
        """Used when the vocabulary is resized. An untied decoder keeps its own rows."""
        self.encoder.embedding.tokens = value
        self.decoder.embedding.tokens = self._get_resized_embeddings(
            self.decoder.embedding.tokens, value.num_embeddings, mean_resizing=False
        )

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        """The labels one step later, after the start token."""
        ids = nn.functional.pad(labels[:, :-1], (1, 0), value=self.config.decoder_start_token_id)
        return ids.masked_fill(ids == IGNORED_LABEL, self.config.pad_token_id or 0)

    def start_decoding(self, encoded: EncoderOutput) -> RnnCache:
        """The decoder's cache before its first token."""
        layers: Any = self.decoder.attentions
        memories = [layer.remember(encoded.last_hidden_state, encoded.mask) for layer in layers]
        if encoded.last_states is None:
            return RnnCache(memories=memories)
        # The stacks meet at the top; where the decoder is deeper, its lowest layers share the encoder's first.
        depths = range(self.config.encoder_layers - self.config.decoder_layers, self.config.encoder_layers)
        return RnnCache([encoded.last_states[:, max(depth, 0)].unbind(dim=1) for depth in depths], memories)

    def _complete_encoder_outputs(self, outputs: Any, attention_mask: Tensor | None) -> EncoderOutput:
        """Convert a tuple or a `BaseModelOutput`, which may hold only the last hidden state."""
        hidden, *others = outputs.to_tuple() if isinstance(outputs, ModelOutput) else outputs
        tensors = {part.ndim: part for part in others if isinstance(part, Tensor)}
        mask = tensors.get(2, hidden.new_ones(hidden.shape[:2]) if attention_mask is None else attention_mask).bool()
        if self.config.start_from_encoder and 4 not in tensors:
            raise ValueError(
                "With start_from_encoder, encoder_outputs needs last_states. Pass the encoder's whole output."
            )
        return EncoderOutput(
            hidden, mask, tensors.get(4), next((part for part in others if isinstance(part, tuple)), None)
        )

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: Any = None,
        cache: RnnCache | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_features: bool = False,
        num_items_in_batch: torch.Tensor | int | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        decoder_start_token_id: Tensor | int | None = None,
        **kwargs: Any,
    ) -> RnnSeq2SeqOutput:
        """Score the next token at each position of `decoder_input_ids` `(batch, target)`.

        With `return_features` the softmax layer is left to the caller, who may need only a part of it.
        `decoder_start_token_id`, one or `(batch,)`, replaces the first decoder input and so selects the direction.
        """
        if decoder_input_ids is None and decoder_inputs_embeds is None:
            if labels is None:
                raise ValueError("Pass decoder_input_ids or labels. To translate, call generate().")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if not isinstance(cache, RnnCache):  # on its first step generate() passes an empty key-value cache
            if decoder_start_token_id is not None and decoder_input_ids is not None:
                decoder_input_ids = decoder_input_ids.clone()
                decoder_input_ids[:, 0] = decoder_start_token_id
            if encoder_outputs is None:
                encoder_outputs = self.encoder(
                    input_ids, attention_mask, output_hidden_states, inputs_embeds, return_dict=True
                )
            encoder_outputs = self._complete_encoder_outputs(encoder_outputs, attention_mask)
            cache = self.start_decoding(encoder_outputs)
        decoded = self.decoder(decoder_input_ids, cache, decoder_inputs_embeds)
        if return_features:
            return RnnSeq2SeqOutput(features=decoded.features)
        logits = self.lm_head(decoded.features)
        return RnnSeq2SeqOutput(
            loss=None if labels is None else token_loss(logits, labels, num_items_in_batch),
            logits=logits,
            cache=decoded.cache if (labels is None if use_cache is None else use_cache) else None,
            decoder_hidden_states=decoded.hidden_states if output_hidden_states else None,
            cross_attentions=decoded.attentions if output_attentions else None,
            encoder_hidden_states=getattr(encoder_outputs, "hidden_states", None),
        )
