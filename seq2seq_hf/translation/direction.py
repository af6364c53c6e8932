"""What a model knows about translating from one of its languages into the other."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer

from seq2seq_hf.text.processing import TextRules
from seq2seq_hf.text.profile import LanguageProfile, read_profiles
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG
from seq2seq_hf.text.tokenizer import END, UNKNOWN, language_token


@dataclass(frozen=True)
class Direction:
    source: str
    target: str
    rules: TextRules
    start_id: int
    end_id: int
    unknown_id: int | None
    """None unless the model may write `<unk>`, which is then replaced by the source word that it attended to."""
    marker_ids: np.ndarray
    control_ids: np.ndarray
    """Tokens that are never written."""
    number_flag_id: int | None = None

    @cached_property
    def reserved_ids(self) -> np.ndarray:
        """The tokens that the constraints act on: the end token, the markers, then the control tokens."""
        return np.array([self.end_id, *self.marker_ids, *self.control_ids])

    @classmethod
    def all_of(cls, config: Mapping[str, Any], tokenizer: Tokenizer, tokenizer_config: Mapping[str, Any]) -> list[Self]:
        """Return the model's directions, its main one first."""
        first, second = config.get("languages") or ("source", "target")
        start_ids = {(first, second): config["decoder_start_token_id"]}
        if config["both_directions"]:
            start_ids[second, first] = tokenizer.token_to_id(language_token(first))
        profiles, vocabulary = read_profiles(tokenizer_config), tokenizer.get_vocab()
        end_id = vocabulary[END]
        unknown_id = tokenizer.token_to_id(UNKNOWN) if tokenizer.model.unk_token is not None else None
        special_ids = {token_id for token_id, token in tokenizer.get_added_tokens_decoder().items() if token.special}
        spare_ids = range(tokenizer.get_vocab_size(), config["vocab_size"])
        control_ids = np.array(sorted({*special_ids, *spare_ids} - {end_id, unknown_id}))
        marker_ids = np.array([tokenizer.token_to_id(marker) for marker in MARKERS])
        return [
            cls(
                source,
                target,
                TextRules(profiles.get(source, LanguageProfile()), profiles.get(target, LanguageProfile()), vocabulary),
                start_id,
                end_id,
                unknown_id,
                marker_ids,
                control_ids,
                tokenizer.token_to_id(NUMBER_FLAG),
            )
            for (source, target), start_id in start_ids.items()
        ]
