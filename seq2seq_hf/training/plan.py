"""Resolving a `Recipe` into a `Plan`: every open setting is derived from the corpus, the budget and the hardware."""

import bisect
import math
from typing import Any

from accelerate import PartialState
from pydantic import PositiveFloat

from seq2seq_hf.errors import validated
from seq2seq_hf.training.hardware import broadcast_object, measure_throughput, select_bf16, select_device
from seq2seq_hf.training.initialization import create_model, resolve_model_settings
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.task import CorpusSize, Task

DEFAULT_MINUTES = 10
_POEM_VOCAB_SIZE = 6500
_MIN_STEP_COUNT = 300  # a short time budget gets smaller batches, to make at least about this many updates
# The tables below count tokens at the speed of this shape, with a softmax the size of a sampled one.
_REFERENCE_SHAPES = {
    "translation": {"hidden_size": 256, "encoder_layers": 3, "decoder_layers": 1},
    "poem": {"hidden_size": 256, "decoder_layers": 2, "self_attention_heads": 4},
}
_REFERENCE_VOCAB_SIZE = 1000


class Plan(Recipe):
    """A recipe with no setting left open. `model` has every field of the model's config."""

    both_directions: bool = False
    vocab_size: int
    learning_rate: PositiveFloat
    weight_decay: float
    label_smoothing: float
    sampled_softmax: int
    bf16: bool
    use_cpu: bool


def resolve_plan(recipe: Recipe, task: Task, size: CorpusSize) -> Plan:
    """Fill in each setting that is None. All processes must call this, and get the same plan."""
    device, process_count = select_device(recipe.use_cpu), PartialState().num_processes
    is_poem, on_cpu = recipe.task == "poem", device.type == "cpu"
    base_shape = resolve_model_settings(recipe.task, {}, task.base) if task.base else None

    batch_tokens = recipe.batch_tokens or int(
        min(max(size.tokens / 60, 250), process_count * (1500 if on_cpu else 6000))
    )
    minutes, epochs = recipe.minutes, recipe.epochs
    if not recipe.has_budget:
        minutes, epochs = DEFAULT_MINUTES, round(max(30, 300 * min(batch_tokens / size.tokens, 1)))
    token_budget = min((epochs or math.inf) * size.tokens, (recipe.steps or math.inf) * batch_tokens)
    if minutes:
        shape = base_shape or _REFERENCE_SHAPES[recipe.task]
        reference_model = create_model(recipe.task, shape | {"vocab_size": _REFERENCE_VOCAB_SIZE})
        tokens_per_second = broadcast_object(measure_throughput(reference_model, batch_tokens // process_count, device))
        token_budget = min(token_budget, 60 * minutes * process_count * tokens_per_second)
        batch_tokens = min(batch_tokens, max(int(token_budget / _MIN_STEP_COUNT), 500))
    epoch_count = token_budget / size.tokens

    shape = _select_poem_shape(size, token_budget) if is_poem else _select_translator_shape(recipe, size, token_budget)
    dropout = _look_up(epoch_count, {0: 0.0, 4: 0.05, 8: 0.1, 16: 0.2, 28: 0.3})
    model = resolve_model_settings(recipe.task, (base_shape or shape) | {"dropout": dropout} | recipe.model)
    subword_count = _look_up(size.pairs, {0: 1000, 3000: 2000, 20_000: 4000, 100_000: 8000, 1_000_000: 16_000})
    vocab_sizes = {"subword": subword_count + size.characters, "character": 10_000, "word": 30_000}
    defaults: dict[str, Any] = {
        "vocab_size": _POEM_VOCAB_SIZE if is_poem else vocab_sizes[recipe.level],
        "learning_rate": 0.002 if task.base else round(0.75 / max(model["hidden_size"], 192), 4),
        "weight_decay": 0.01 if epoch_count < 8 else 0.05,
        "label_smoothing": 0.0 if is_poem else 0.1,  # poems are sampled, so their probabilities must be calibrated
        "sampled_softmax": (512 if is_poem else 256) if on_cpu else 0,
        "batch_tokens": None if recipe.batch_size else batch_tokens,
    }
    settings = defaults | {name: value for name, value in recipe.dump_settings().items() if value is not None}
    bf16 = broadcast_object(select_bf16(recipe, settings["batch_tokens"], model["hidden_size"], device))
    resolved = {"minutes": minutes, "epochs": epochs, "model": model, "bf16": bf16, "use_cpu": on_cpu}
    return validated(Plan, settings | resolved | recipe.get_paths())


def _select_translator_shape(recipe: Recipe, size: CorpusSize, token_budget: float) -> dict[str, Any]:
    """Return the largest shape that both the corpus and `token_budget` can train."""
    width = min(
        _look_up(size.pairs, {0: 128, 20_000: 192, 50_000: 256, 300_000: 384, 2_000_000: 512}),
        _look_up(token_budget, {0: 128, 1e6: 192, 12e6: 256, 100e6: 384, 500e6: 512}),
    )
    shape = {"hidden_size": width, "encoder_layers": 2 if width < 256 else 3, "decoder_layers": 1 if width < 384 else 2}
    return shape | ({"start_from_encoder": True} if recipe.model.get("attention") == "none" else {})


def _select_poem_shape(size: CorpusSize, token_budget: float) -> dict[str, Any]:
    width = min(
        _look_up(size.tokens, {0: 128, 500_000: 192, 2e6: 256, 8e6: 384}),
        _look_up(token_budget, {0: 128, 3e6: 192, 12e6: 256, 30e6: 320, 100e6: 384}),
    )
    return {"hidden_size": width, "decoder_layers": 1 if width < 256 else 2, "self_attention_heads": 4}


def _look_up[Value](amount: float, table: dict[float, Value]) -> Value:
    """Return the value of the largest threshold in `table` that `amount` reaches."""
    return list(table.values())[bisect.bisect_right(list(table), amount) - 1]
