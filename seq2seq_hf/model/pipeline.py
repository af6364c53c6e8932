"""`pipeline("translation", ...)`, which transformers no longer has.

It runs the same text path and search as `Translator(fast=False)`. When a model is saved, the modules that are imported
here are copied beside it, so that it needs only transformers and torch.
"""

from functools import partial
from typing import Any

from transformers import Pipeline

from seq2seq_hf.documents.assembly import assemble_parts
from seq2seq_hf.documents.plain import tokenize_text
from seq2seq_hf.documents.translation import translate_units
from seq2seq_hf.documents.units import iterate_units, serialize_parts
from seq2seq_hf.text.tokenizer import plain_backend
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.engine import Engine
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.texts import translate_unit_texts
from seq2seq_hf.translation.torch_backend import TorchBackend

# Texts are batched by length, and split instead of truncated.
_UNNEEDED_OPTIONS = ("batch_size", "num_workers", "truncation", "clean_up_tokenization_spaces")


class TranslationPipeline(Pipeline):
    """Translates plain texts. `src_lang` or `tgt_lang` picks the direction; the other options are `Translator`'s."""

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False
    tokenizer: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        config, tokenizer = self.model.config.to_dict(), plain_backend(self.tokenizer)
        directions = Direction.all_of(config, tokenizer, self.tokenizer.init_kwargs)
        self._engines = [Engine(lambda: TorchBackend(self.model), config, tokenizer, one) for one in directions]

    def __call__(self, inputs: Any, **options: Any) -> list[dict[str, str]]:  # type: ignore[override]
        """Return one `{"translation_text": ...}` for a text, or for each of several."""
        options = self._forward_params | self._sanitize_parameters(**options)[1]
        return self.postprocess(self._forward(self.preprocess(inputs), **options))

    def _sanitize_parameters(self, max_length: int | None = None, **options: Any) -> tuple[dict, dict, dict]:
        options = {name: value for name, value in options.items() if name not in _UNNEEDED_OPTIONS}
        return {}, ({"max_new_tokens": max_length - 1} if max_length else {}) | options, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return [assemble_parts(tokenize_text(text)) for text in ([input_] if isinstance(input_, str) else input_)]

    def _forward(  # type: ignore[override]
        self, documents: Any, src_lang: str | None = None, tgt_lang: str | None = None, **options: Any
    ) -> Any:
        decoding = Decoding.resolve(options, vars(self.model.generation_config))
        units = [unit for parts in documents for unit in iterate_units(parts)]
        list(translate_units(units, [partial(translate_unit_texts, self._select_engine(src_lang, tgt_lang), decoding)]))
        return documents

    def postprocess(self, model_outputs: Any, **_: Any) -> list[dict[str, str]]:
        return [{"translation_text": serialize_parts(parts)} for parts in model_outputs]

    def _select_engine(self, source: str | None, target: str | None) -> Engine:
        directions = [(engine.direction.source, engine.direction.target) for engine in self._engines]
        for engine, direction in zip(self._engines, directions, strict=True):
            if (source or direction[0], target or direction[1]) == direction:
                return engine
        raise ValueError(f"This model translates only {' and '.join(map(' to '.join, directions))}.")
