"""The stock fast tokenizer, with private uploads and, for a translator, `src_lang` and `tgt_lang`."""

from typing import Any

import numpy as np
import transformers
from transformers import BatchEncoding


class TokenizersBackend(transformers.TokenizersBackend):
    """Creates a private repository unless `private=False`, as the model classes do.

    It has the name of its base class, since that name is saved and must load where this package is not installed.
    """

    def push_to_hub(self, *args: Any, private: bool | None = None, **kwargs: Any) -> str:
        return super().push_to_hub(*args, private=private is not False, **kwargs)

    def save_pretrained(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("push_to_hub"):
            kwargs["private"] = kwargs.get("private") is not False
        return super().save_pretrained(*args, **kwargs)


class RnnTokenizer(TokenizersBackend):
    """With `src_lang` or `tgt_lang`, each encoded source also has the target's `decoder_start_token_id`.

    The collators pass it on, and both `forward` and `generate` take it, so all of them follow the languages.
    """

    # No __init__: given one, transformers builds a tokenizer of its own from a part of tokenizer.json.

    def __call__(  # type: ignore[override]
        self, text: Any = None, *args: Any, src_lang: str | None = None, tgt_lang: str | None = None, **kwargs: Any
    ) -> BatchEncoding:
        encoded = super().__call__(text, *args, **kwargs)
        defaults = [vars(self).get(name, self.init_kwargs.get(name)) for name in ("src_lang", "tgt_lang")]
        languages = [src_lang, tgt_lang] if src_lang or tgt_lang else defaults
        if text is not None and any(languages):
            start_id, return_tensors = self._get_start_id(*languages), kwargs.get("return_tensors")
            is_batched = return_tensors or not isinstance(text, str)
            start_ids = np.full(len(encoded["input_ids"]) if is_batched else (), start_id).tolist()
            encoded |= BatchEncoding({"decoder_start_token_id": start_ids}, tensor_type=return_tensors)
        return encoded

    def _get_start_id(self, source: str | None, target: str | None) -> int:
        tokens = {token[2:-1]: token for token in self.all_special_tokens if token.startswith("<2")}
        targets = [language for language in tokens if language != source and target in (None, language)]
        if len(targets) != 1 or source not in (None, *tokens):
            raise ValueError(
                f"src_lang={source!r} and tgt_lang={target!r} select no direction of this tokenizer. "
                f"Give two of its languages: {', '.join(tokens) or 'it has none'}."
            )
        return self.get_added_vocab()[tokens[targets[0]]]
