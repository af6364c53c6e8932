"""The Poet."""

from pathlib import Path
from typing import Any, Self

import torch
from transformers import PreTrainedTokenizerFast

from seq2seq_hf.errors import validated
from seq2seq_hf.model import RnnForCausalLM
from seq2seq_hf.poetry.alphabet import Alphabet
from seq2seq_hf.poetry.backends import Backend, OnnxBackend, TorchBackend
from seq2seq_hf.poetry.composition import Composition
from seq2seq_hf.poetry.poem import Poem
from seq2seq_hf.poetry.request import Request
from seq2seq_hf.poetry.tokens import PoemTokens
from seq2seq_hf.store.loading import load_model


class Poet:
    """Writes classical Chinese poems that keep their form, rhyme and tones. One instance can serve several threads."""

    def __init__(self, model: RnnForCausalLM, tokenizer: PreTrainedTokenizerFast) -> None:
        self.model, self.tokenizer = model.eval(), tokenizer
        self._alphabet = Alphabet(PoemTokens(tokenizer), model.config.vocab_size)
        self._onnx_backend: tuple[object, Backend] | None = None  # with the version of the weights that it copied

    def __reduce__(self) -> tuple[type[Self], tuple[RnnForCausalLM, PreTrainedTokenizerFast]]:
        return type(self), (self.model, self.tokenizer)

    @classmethod
    def from_pretrained(
        cls,
        name: str | Path = "poems-zh",
        *,
        device: str | torch.device = "cpu",
        revision: str | None = None,
        token: str | bool | None = None,
    ) -> Self:
        """Load the shipped `poems-zh`, a directory, or a Hub id."""
        return cls(*load_model(name, "poem", device=device, revision=revision, token=token)[:2])

    def compose(self, form: str | None = None, **options: Any) -> Poem:
        """Write the best of several candidates; a larger `count` adds more.

        Args:
            form: `wujue`, `qijue`, `wulv`, `qilv` or `free`. By default qijue, or the first form that the rest fits.
            options: `start`, `acrostic`, `keep` (lines by number, from 1), `topic`, `keywords`, `topic_strength`,
                `rhyme`, `script`; and `temperature`, `top_k`, `top_p`, `repetition_penalty`, `seed`.
        """
        return self.compose_many(form=form, **{"count": 1} | options)[0]

    def compose_many(self, count: int = 4, **options: Any) -> list[Poem]:
        """Write `count` poems at once, the best first. `options` are those of `compose`."""
        given = {name: value for name, value in (options | {"count": count}).items() if value is not None}
        return Composition(self._get_backend(), self._alphabet, validated(Request, given)).compose_poems()

    def _get_backend(self) -> Backend:
        """Return the backend for the model's device. A CPU's is rebuilt if the model has been trained further."""
        if self.model.device.type != "cpu" or self.model.dtype != torch.float32:
            return TorchBackend(self.model)
        version = [(weight.data_ptr(), weight.is_inference() or weight._version) for weight in self.model.parameters()]
        if not self._onnx_backend or self._onnx_backend[0] != version:
            self._onnx_backend = version, OnnxBackend(self.model, self.tokenizer)
        return self._onnx_backend[1]
