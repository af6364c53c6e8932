"""Adapting a translator to a domain without catastrophic forgetting.

Three safeguards: a low learning rate; replay of general sentences, translated by the base model; and interpolation
with the base weights (Wortsman et al., 2022), whose coefficient is chosen on in-domain and general dev sets.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset, concatenate_datasets

from seq2seq_hf.data import Corpus, Splits
from seq2seq_hf.store.folder import DEV_SET, find_model
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.text.languages import base_language
from seq2seq_hf.training.plan import DEFAULT_MINUTES, Plan
from seq2seq_hf.training.progress import log_message
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.task import DevResult, DevSet
from seq2seq_hf.training.translation.dev_set import PairDevSet
from seq2seq_hf.training.translation.vocabulary import SIDES
from seq2seq_hf.translation import Translator

_GENERAL_DEV_SET = Path(__file__).with_name("general_dev.tsv")
_REPLAY_SENTENCES = Path(__file__).with_name("replay.en.txt")
_FINE_TUNED_WEIGHTS = (1, 0.7, 0.5, 0.3, 0.15)


def apply_fine_tuning_defaults(recipe: Recipe, pair_count: int) -> Recipe:
    """Return `recipe` with conservative values for the settings that it leaves open."""
    defaults: dict[str, Any] = {
        "learning_rate": 0.0005,
        "embedding_rate_factor": 1,
        "weight_decay": 0,
        "reverse_weight": 0.3,
    }
    if not recipe.patience:  # the final selection replaces intermediate evaluations, which use up a short budget
        defaults["evaluations"] = 1
    if not recipe.has_budget:
        defaults |= {"minutes": DEFAULT_MINUTES, "epochs": 10 if pair_count >= 200 else 30}
    # A dictionary induced from a few domain sentences is mostly wrong.
    augmentation = recipe.augmentation.model_validate(
        {"lone_words": 0} | recipe.augmentation.model_dump(exclude_unset=True)
    )
    changes = {"model": {"dropout": 0.1} | recipe.model, "augmentation": augmentation}
    return recipe.with_defaults(defaults).model_copy(update=changes)


def add_replay(splits: Splits, plan: Plan, base: Saved) -> Splits:
    """Return `splits` with a corpus of general pairs that makes up `plan.replay` of each epoch.

    The general sentences are English, so a base that does not translate from English gets no replay.
    """
    translator = Translator(*base)
    directions = [direction for direction in translator.directions if base_language(direction[0]) == "en"]
    if not (plan.replay and directions):
        return splits
    (english, other), sentences = directions[0], _REPLAY_SENTENCES.read_text(encoding="utf-8").splitlines()
    texts = {english: sentences}
    texts[other] = translator.translate(sentences, other, num_beams=1, format="lines", check_language=False)
    columns = {side: texts[code] for side, code in zip(SIDES, plan.languages, strict=True)}
    replay = Dataset.from_dict(columns | {"corpus": [len(splits.corpora)] * len(sentences)}, splits.train.features)
    epoch_size = np.array([corpus.weight for corpus in splits.corpora])[splits.train.data["corpus"].to_numpy()].sum()
    corpus = Corpus(path="replay", weight=plan.replay / (1 - plan.replay) * epoch_size / len(replay))
    return replace(splits, train=concatenate_datasets([splits.train, replay]), corpora=[*splits.corpora, corpus])


def select_fine_tuned_model(
    tuned: Saved, base: Saved, plan: Plan, dev_set: DevSet | None
) -> tuple[Saved, dict[str, Any]]:
    """Return the best mix of `tuned` and `base` within `plan.max_general_loss`, and its scores as fields of `Facts`.

    That is `base` itself if no mix beats it on `dev_set`. The weights of `tuned` are overwritten.
    """
    dev_sets = {"general": _load_general_dev_set(plan), "in_domain": dev_set}
    before = {name: data.score(base, final=True) for name, data in dev_sets.items() if data}
    tuned_parameters = [parameter.detach().clone() for parameter in tuned.model.parameters()]
    best_weight, after = 0.0, before
    for weight in _FINE_TUNED_WEIGHTS:
        _interpolate(tuned.model, tuned_parameters, base.model, weight)
        results = {}
        if general_set := dev_sets["general"]:
            results["general"] = general_set.score(tuned, final=True)
            if _compute_bleu_loss(before["general"], results["general"]) > plan.max_general_loss:
                continue
        if not dev_set:
            best_weight, after = weight, results
            break
        results["in_domain"] = dev_set.score(tuned, final=True)
        if results["in_domain"].selection_score > after["in_domain"].selection_score:
            best_weight, after = weight, results
        elif best_weight:  # past the maximum
            break
    _interpolate(tuned.model, tuned_parameters, base.model, best_weight)
    log_message(_describe_selection(best_weight, before, after))
    comparison = {name: {"before": before[name].scores, "after": after[name].scores} for name in before}
    facts = {"fine_tuning": comparison | {"fine_tuned_weight": best_weight}}
    return tuned if best_weight else base, facts | ({"dev": after["in_domain"].scores} if dev_set else {})


def _load_general_dev_set(plan: Plan) -> PairDevSet | None:
    """Return the bundled general text if it has both languages, or else the dev set that the base model saved."""
    header, *rows = (line.split("\t") for line in _GENERAL_DEV_SET.read_text(encoding="utf-8").splitlines())
    codes = list(map(base_language, plan.languages))
    if codes[0] == codes[1] or not set(codes) <= set(header):
        base_directory = find_model(plan.start_from or "")
        if not (base_directory / DEV_SET).is_file():
            return None
        rows = [line.split("\t") for line in (base_directory / DEV_SET).read_text(encoding="utf-8").splitlines()]
        header, codes = list(Translator.from_pretrained(base_directory).direction()), list(plan.languages)
    columns = {side: [row[header.index(code)] for row in rows] for side, code in zip(SIDES, codes, strict=True)}
    return PairDevSet(Dataset.from_dict(columns), plan)


@torch.no_grad()
def _interpolate(model: Any, tuned_parameters: list[torch.Tensor], base_model: Any, weight: float) -> None:
    """Set `model` to `weight * tuned + (1 - weight) * base`. Rows of tokens that the base lacks stay as tuned."""
    for (name, parameter), tuned_parameter in zip(model.named_parameters(), tuned_parameters, strict=True):
        base_parameter = base_model.get_parameter(name).to(parameter)
        parameter.copy_(tuned_parameter)[: len(base_parameter)].lerp_(base_parameter, 1 - weight)


def _compute_bleu_loss(before: DevResult, after: DevResult) -> float:
    """Return the largest loss in any direction."""
    return max(scores["bleu"] - after.scores[direction]["bleu"] for direction, scores in before.scores.items())


def _describe_selection(weight: float, before: dict[str, DevResult], after: dict[str, DevResult]) -> str:
    lines = []
    for name, label, remedy in (
        ("in_domain", "Your dev set", "Give --dev to measure the gain"),
        ("general", "General text", "There is none for these languages, so forgetting is not measured"),
    ):
        changes = [
            f"{direction} BLEU {scores['bleu']:.1f} → {after[name].scores[direction]['bleu']:.1f}"
            for direction, scores in (before[name].scores if name in before else {}).items()
        ]
        lines.append(f"{label}, before and after: {'; '.join(changes) or f'not scored. {remedy}'}.")
    if not weight:
        lines.append(
            "Keeping the base model: no fine-tuned weights both gained on your dev set and stayed within "
            "max_general_loss on general text. More or cleaner pairs may help."
        )
    elif weight < 1:
        lines.append(f"The saved weights are {weight:.0%} fine-tuned and {1 - weight:.0%} the base model's.")
    return "\n".join(lines)
