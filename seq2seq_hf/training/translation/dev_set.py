"""Scoring a translator during training, through `Translator`, as users will translate."""

import numpy as np
import torch
from accelerate.utils import gather_object
from datasets import Dataset

from seq2seq_hf.metrics import score_translations
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.training.hardware import get_process_shard
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.task import DevResult, Example
from seq2seq_hf.training.translation.examples import MAX_TOKENS, collate_pairs
from seq2seq_hf.training.translation.vocabulary import SIDES, encode_sides
from seq2seq_hf.translation import Translator

_LOSS_BATCH_SIZE = 64
_TOLERANCE_FOR_ONE_PAIR = 50  # about two standard errors of a difference in BLEU plus chrF


class PairDevSet:
    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        self._rows, self._recipe = {side: dataset[side][:] for side in SIDES}, recipe

    def score(self, saved: Saved, final: bool) -> DevResult:
        translator, num_beams = Translator(*saved), self._recipe.num_beams if final else 1
        texts = dict(zip(self._recipe.languages, self._rows.values(), strict=True))
        scores, samples = {}, []
        for source, target in self._recipe.directions:
            shard = get_process_shard(texts[source])
            outputs = gather_object(
                translator.translate(shard, target, num_beams=num_beams, format="lines", check_language=False)
            )
            scores[f"{source}-{target}"] = score_translations(outputs, texts[target], target)
            indices = range(len(outputs) // 4, len(outputs), len(outputs) // 2 + 1)
            samples += [f"{texts[source][index]}  →  {outputs[index]}" for index in indices]
        bleu, chrf = np.mean([(score["bleu"], score["chrf"]) for score in scores.values()], axis=0).tolist()
        parts = (f"{name} BLEU {score['bleu']:.1f}, chrF {score['chrf']:.1f}" for name, score in scores.items())
        return DevResult(
            metrics={} if final else {"eval_loss": self._compute_loss(saved), "eval_bleu": bleu, "eval_chrf": chrf},
            selection_score=bleu + chrf,  # less noisy than BLEU alone, which is zero for single words
            scores=scores,
            summary=f"{'; '.join(parts)} ({'greedy' if num_beams == 1 else f'beam {num_beams}'})",
            samples=samples,
            score_tolerance=_TOLERANCE_FOR_ONE_PAIR / len(self._rows["source"]) ** 0.5,
        )

    @torch.inference_mode()
    def _compute_loss(self, saved: Saved) -> float:
        """Return the mean loss of a target token, from source to target."""
        model, config = saved.model, saved.model.config
        shard = {side: get_process_shard(texts) for side, texts in self._rows.items()}
        sources, targets = encode_sides(shard, saved.tokenizer, self._recipe.languages)
        examples = [
            Example(source, target, config.decoder_start_token_id)
            for source, target in zip(sources, targets, strict=True)
            if max(len(source), len(target)) <= MAX_TOKENS
        ]
        examples.sort(key=lambda example: len(example.target))
        loss = 0.0
        for start in range(0, len(examples), _LOSS_BATCH_SIZE):
            batch = collate_pairs(examples[start : start + _LOSS_BATCH_SIZE], config.pad_token_id)
            loss += float(
                model(**{name: ids.to(model.device) for name, ids in batch.items()}, num_items_in_batch=1).loss
            )
        loss, token_count = np.sum(gather_object([(loss, sum(len(example.target) for example in examples))]), axis=0)
        return float(loss / max(token_count, 1))
