"""The backend for a GPU, and for the exported pipeline: the transformers model itself."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from seq2seq_hf.translation.backend import Sources, Step, pad_sources
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.options import Decoding

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 2048, 32768


class TorchBackend:
    """Runs an `RnnForSeq2SeqLM` where it is, with its current weights, over the whole vocabulary."""

    is_single_threaded = False

    def __init__(self, model: Any) -> None:
        self._model = model
        self.batch_token_count = _CPU_BATCH_TOKENS if model.device.type == "cpu" else _GPU_BATCH_TOKENS

    def encode_source(self, sources: Sources, direction: Direction, decoding: Decoding) -> TorchDecoder:
        return TorchDecoder(self._model, sources, direction, decoding)


class TorchDecoder:
    """One batch. Unless the search needs every score, only the reserved and the best tokens leave the device."""

    def __init__(self, model: Any, sources: Sources, direction: Direction, decoding: Decoding) -> None:
        self._model, self._reserved_ids = model, torch.tensor(direction.reserved_ids, device=model.device).long()
        needs_all_scores = decoding.do_sample or decoding.repetition_penalty != 1 or decoding.no_repeat_ngram_size
        max_count = model.config.vocab_size - len(self._reserved_ids)
        self._top_count = 0 if needs_all_scores else min(decoding.num_beams + 1, max_count)
        self.reserved_columns = np.arange(len(self._reserved_ids)) if self._top_count else direction.reserved_ids
        source_ids, lengths = pad_sources(sources, model.config.pad_token_id)
        mask = np.arange(source_ids.shape[1]) < lengths[:, None]
        with _inference_mode(model):
            self._cache = model.start_decoding(model.encoder(self._to_device(source_ids), self._to_device(mask)))

    def decode_step(
        self, token_ids: np.ndarray, parents: np.ndarray, sentences: np.ndarray, with_attention: bool
    ) -> Step:
        with _inference_mode(self._model):
            self._cache.select(self._to_device(parents))
            decoded = self._model.decoder(self._to_device(token_ids)[:, None], self._cache)
            self._cache, attention = decoded.cache, None
            if with_attention and decoded.attentions:
                attention = torch.cat(decoded.attentions, dim=1).mean(dim=1).flatten(0, 1).float().cpu().numpy()
            logits = self._model.lm_head(decoded.features[:, 0]).float()
            log_probs = logits.log_softmax(dim=-1)
            if not self._top_count:
                all_ids = np.broadcast_to(np.arange(logits.shape[1]), logits.shape)
                return Step(logits.cpu().numpy(), log_probs.cpu().numpy(), all_ids, attention)
            best_ids = logits.index_fill(1, self._reserved_ids, -math.inf).topk(self._top_count).indices
            ids = torch.cat([self._reserved_ids.expand(len(logits), -1), best_ids], dim=1)
            parts = (part.cpu().numpy() for part in (logits.gather(1, ids), log_probs.gather(1, ids), ids))
            return Step(*parts, attention=attention)  # type: ignore[misc]

    def _to_device(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.long, device=self._model.device)


@contextmanager
def _inference_mode(model: Any) -> Iterator[None]:
    """Turn off gradients and dropout. A model that is being trained goes back to training."""
    if was_training := model.training:
        model.eval()
    try:
        with torch.inference_mode():
            yield
    finally:
        if was_training:
            model.train()
